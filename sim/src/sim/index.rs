//! The start of a tick: the map settles, and everyone learns who is near.

use rayon::prelude::*;

use super::{Sim, State};
use crate::crowd::Lod;
use crate::enemy::{BLOCK, Body};
use crate::motion::depths;
use crate::random::Dice;
use crate::sense::deliver;

/// Enough for 65,536 cells in a tick. A change to more shows over several ticks.
const PAINT_BUDGET: u64 = 66 << 15;

impl Sim {
    pub(super) fn spread_hazards(&mut self) {
        let stage = &mut self.state.stage;
        let (cells, dice) = (
            (&mut stage.map, &mut stage.stale_cells),
            Dice::new(self.settings.seed, !stage.tick.0),
        );
        stage.fires.step(cells, &stage.props, &self.settings.fire, stage.rate, stage.tick, dice);
        for ward in stage.wards.age() {
            self.despawn(ward);
        }
        self.state.stage.paint_hazards(PAINT_BUDGET);
        self.settle_map();
    }

    /// Brings the terrain and navigation up to date with the cells that have changed.
    pub(super) fn settle_map(&mut self) {
        let stage = &mut self.state.stage;
        stage.props.paint(&mut stage.map);
        let changes = stage.map.commit();
        stage.nav.update(&stage.map, &changes);
        self.state.walled_in |= changes.closed_any();
    }

    pub(super) fn index(&mut self) {
        self.state.enemies.sweep();
        if std::mem::take(&mut self.state.walled_in) {
            self.free_from_walls();
        }
        let State { stage, enemies, order, profiles, factions, .. } = &mut self.state;
        order.tidy(enemies, stage.tiling);
        let blocks = enemies.rows().div_ceil(BLOCK).max(self.scratch.outboxes.len());
        self.scratch.outboxes.resize_with(blocks, Vec::new);
        self.scratch.asking.resize_with(blocks, Vec::new);

        let present =
            self.rules.traits.iter().zip(profiles).filter(|(_, profile)| profile.is_some());
        let (sight, speed) = present.fold((0.0, 0.0), |(sight, speed), (traits, _)| {
            (traits.sight.range.max(sight), traits.top_speed.max(speed))
        });
        stage.longest_stride = speed * stage.rate.tick_s;
        let reach = Lod::reach(sight, self.settings.net.view_radius);
        stage.pilot_index.refresh(&stage.pilots, &stage.map, stage.player.gait.radius, sight);
        stage.muster.feuding = self.rules.factions.feud(*factions, *factions);
        if stage.muster.feuding {
            stage
                .muster
                .count(&enemies.column::<Body>(), if self.settings.lod { reach } else { sight });
        }
        self.sort_neighbours(reach);
    }

    /// Decides who steps in this tick, and puts them in the grid.
    fn sort_neighbours(&mut self, reach: f32) {
        if self.settings.lod {
            self.wake_zones(reach);
        }
        let State { stage, enemies, lod, .. } = &mut self.state;
        let (mut columns, _) = enemies.columns();
        let (bodies, paces, traits) = (&*columns.bodies, &mut *columns.paces, &self.rules.traits);
        stage.grid.rebuild(bodies, paces, traits, self.settings.lod.then_some(lod));
        for stimulus in &stage.stimuli {
            deliver(stimulus, stage, &mut columns, traits, &self.rules.factions);
        }
        stage.stimuli.clear();
    }

    /// Marks the zones near a player or a target, and those that anything else is about to touch.
    fn wake_zones(&mut self, reach: f32) {
        let State { stage, lod, .. } = &mut self.state;
        let awake = &mut lod.awake;
        awake.clear();
        stage.pilots.iter().for_each(|pilot| awake.mark(pilot.at.truncate(), reach));
        let stimuli = stage.stimuli.iter().map(|stimulus| stimulus.extent());
        let shots = stage
            .projectiles
            .iter()
            .map(|(_, shot)| (shot.at.truncate(), shot.speed * stage.rate.tick_s));
        let wards = stage.wards.iter().map(|(_, ward)| (ward.centre.truncate(), ward.radius));
        let fires = stage.fires.patches().map(|patch| patch.area(&stage.map));
        let fires = fires.map(|area| (area.centre(), area.centre().distance(area.max)));
        for (centre, radius) in stimuli.chain(shots).chain(wards).chain(fires) {
            awake.mark(centre, radius + Lod::MARGIN);
        }
        for tile in stage.muster.fronts(&self.rules.factions) {
            awake.mark(tile.centre(), tile.centre().distance(tile.max));
        }
        lod.schedule(stage.tick);
    }

    /// Moves whoever a wall has dropped on to the nearest free place.
    fn free_from_walls(&mut self) {
        let State { stage, enemies, .. } = &mut self.state;
        let (map, (mut columns, _)) = (&stage.map, enemies.columns());
        let rows = columns.bodies.par_iter_mut().zip(&mut *columns.paces).with_min_len(BLOCK);
        rows.for_each(|(body, pace)| {
            let traits = &self.rules.traits[body.archetype.index()];
            let free = match map.is_open(map.cell_at(body.at), traits.medium) {
                true if map.fits(traits.medium, body.at, traits.radius) => body.at,
                true => map.slide(traits.medium, body.at, glam::Vec2::ZERO, traits.radius),
                false => map.nearest_free(traits.medium, body.at, traits.radius).unwrap_or(body.at),
            };
            if free != body.at {
                pace.rouse();
            }
            let (lowest, highest) = depths(map, free, traits.radius);
            (body.at, body.z) = (free, body.z.clamp(lowest, highest));
        });
    }
}
