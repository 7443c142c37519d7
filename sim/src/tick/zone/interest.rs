//! A path may lead through any zone, so a zone takes an *interest* in each far *plot* that its
//! enemies' paths cross. The owner then tells it of the obstacles there, and of each change to them.
//! They are ghosts, which navigation treats as it does any other.

use std::collections::BTreeSet;

use glam::Vec2;
use throng_protocol::{Area, Cell, EntityId, Tick};

use super::parcel::Contents;
use super::report::{FactionMap, Scenery};
use crate::base::hash::StateHasher;
use crate::space::chunks::Window;
use crate::space::map::Map;
use crate::state::hazard::{CellRect, Fire, Props, Ward};
use crate::state::world::{Interest, Subscription, Zone};
use crate::tick::{Sim, SimState};

/// In cells. A path is sampled at each `STRIDE`, so a plot's obstacles are those within that of it.
const PLOT_SIDE: i32 = 32;
const STRIDE: f32 = 8.0;
/// Each path is looked at once in this time, and so is each plot for changes.
const SURVEY_S: f32 = 1.0;
const REVIEW_S: f32 = 0.2;
/// An interest lasts this long after a path last renewed it, or at least half as long.
const KEPT_S: f32 = 600.0;
/// Past either of these, a zone takes no new interest until an old one ends.
const MAX_INTERESTS: usize = 16_384;
const MAX_OBSTACLES: usize = Props::MAX / 4;
/// Of props, of wards and of fires, in one plot.
const MAX_OF_A_KIND: usize = 1024;
/// Changes wait while so many parcels do, so that a zone which is down is told only of the last.
const MAX_WAITING: usize = 256;
/// So many props that touch one another are followed beyond a plot.
const MAX_JOINED: usize = 4096;
const PINNED: Tick = Tick(u64::MAX);

/// A square of the map, and a zone that may own something in it.
pub type Plot = (u32, Cell);

fn plots_of(map: &Map) -> Window {
    let last = |cells: u32| (cells as i32 - 1) / PLOT_SIDE;
    Window::between(Cell::new(0, 0), Cell::new(last(map.width()), last(map.height())))
}

fn plot_at(map: &Map, point: Vec2) -> Cell {
    let column = map.column_at(point);
    Cell::new(column.x / PLOT_SIDE, column.y / PLOT_SIDE)
}

fn area_of(map: &Map, plot: Cell) -> Area {
    let corner = |plot: Vec2| map.in_metres(plot * PLOT_SIDE as f32);
    Area::new(corner(plot.corner()), corner(plot.corner() + 1.0)).grown(STRIDE * map.cell_size())
}

impl Sim {
    /// The plots that some lines cross, beyond the ground of which its neighbours tell it anyway.
    pub(super) fn plots_under(
        &self,
        zone: &Zone,
        lines: impl Iterator<Item = [Vec2; 2]>,
    ) -> BTreeSet<Plot> {
        let (map, grid) = (self.map(), zone.grid);
        let known = grid.area(zone.index).grown(self.view_m().min(grid.size().min_element()) / 2.0);
        let (all, mut plots) = (plots_of(map), BTreeSet::new());
        let mut is_crossed = vec![false; all.count()];
        for [from, to] in lines.filter(|ends| !ends.iter().all(|&end| known.contains(end))) {
            let steps = (from.distance(to) / (STRIDE * map.cell_size())) as u32 + 1;
            let points = (0..=steps).map(|step| from.lerp(to, step as f32 / steps as f32));
            for point in points.filter(|&point| !known.contains(point)) {
                let plot = plot_at(map, point);
                if all
                    .place(plot)
                    .is_some_and(|place| !std::mem::replace(&mut is_crossed[place], true))
                {
                    let reach = area_of(map, plot).grown(Props::MAX_SIDE / 2.0 * map.cell_size());
                    let owners = grid.zones_in(reach).filter(|&owner| owner != zone.index);
                    plots.extend(owners.map(|owner| (owner, plot)));
                }
            }
        }
        plots
    }

    /// Looks at this tick's share of the paths.
    pub(super) fn take_interests(&mut self) {
        let SimState { world, enemies, .. } = &self.state;
        let Some(zone) = &world.zone else { return };
        let (turns, columns) = (world.rate.ticks(SURVEY_S).0.max(1) as usize, &enemies.columns);
        let bound = |turn: usize| enemies.rows() * turn / turns;
        let turn = (world.tick.0 % turns as u64) as usize;
        let lines = (bound(turn)..bound(turn + 1)).flat_map(|row| {
            columns.routes[row].lines(&world.nav, &world.map, columns.bodies[row].at)
        });
        let mut plots = self.plots_under(zone, lines);

        let (now, renewal) = (world.tick, world.rate.ticks(KEPT_S / 2.0).0);
        let is_full = || {
            let obstacles = zone.interests.values().map(|interest| interest.things.len());
            zone.interests.len() >= MAX_INTERESTS || obstacles.sum::<usize>() >= MAX_OBSTACLES
        };
        let is_full = plots.iter().any(|plot| !zone.interests.contains_key(plot)) && is_full();
        plots.retain(|plot| {
            zone.interests.get(plot).map_or(!is_full, |it| it.asked + renewal <= now)
        });
        // A ghost can be lost to an edit, a limit or a neighbour's report, and its owner cannot tell.
        let is_lost = |interest: &Interest| {
            interest.things.iter().any(|&id| !world.is_ghost(id))
                || interest.fires.iter().any(|key| !zone.ghost_fires.contains_key(key))
        };
        let checked = zone.interests.iter().skip(turn).step_by(turns);
        plots.extend(checked.filter(|(_, interest)| is_lost(interest)).map(|(plot, _)| *plot));
        plots.retain(|plot| !self.has_backlog_for(plot.0));
        for plots in Vec::from_iter(plots).chunk_by(|a, b| a.0 == b.0) {
            self.post(
                plots[0].0,
                Contents::Interest(plots.iter().map(|plot| plot.1).collect()),
                [],
            );
            let Some(zone) = &mut self.state.world.zone else { return };
            plots.iter().for_each(|&plot| zone.interests.entry(plot).or_default().asked = now);
        }
    }

    fn has_backlog_for(&self, other: u32) -> bool {
        let channel = self.state.world.zone.as_ref().and_then(|zone| zone.channels.get(&other));
        channel.is_some_and(|channel| channel.outbox.len() >= MAX_WAITING)
    }

    /// A path is otherwise checked for fire only as its walker draws near.
    pub(super) fn avoid_the_unforeseen(&mut self) {
        let SimState { world, enemies, .. } = &mut self.state;
        let fires = world.zone.as_mut().map(|zone| std::mem::take(&mut zone.unforeseen));
        let Some(fires) = fires.filter(|fires| !fires.is_empty()) else { return };
        let burns =
            |[from, to]: [Vec2; 2]| fires.iter().any(|fire| fire.meets(Area::new(from, to)));
        for row in 0..enemies.rows() {
            let columns = &mut enemies.columns;
            if columns.routes[row].lines(&world.nav, &world.map, columns.bodies[row].at).any(burns)
            {
                columns.routes[row].plan_again(world.tick);
                columns.stir(row);
            }
        }
    }

    pub(super) fn subscribe(&mut self, reader: u32, mut plots: Vec<Cell>) {
        plots.retain(|&plot| plots_of(self.map()).place(plot).is_some());
        let (joined, world) = (self.plots_joined_to(&plots), &mut self.state.world);
        let Some(zone) = &mut world.zone else { return };
        let (until, told) =
            (world.tick + world.rate.ticks(KEPT_S).0, Some(StateHasher::of(&Scenery::default())));
        for plot in &plots {
            zone.subscriptions.entry((reader, *plot)).and_modify(|known| known.told = None);
        }
        for plot in plots.into_iter().chain(joined) {
            zone.subscriptions
                .entry((reader, plot))
                .or_insert(Subscription { until, told })
                .until = until;
        }
    }

    /// Those into which a wall of props runs on, since a path round it would try each in turn.
    fn plots_joined_to(&self, plots: &[Cell]) -> BTreeSet<Cell> {
        let (world, map) = (&self.state.world, self.map());
        let own_in = |area| {
            let all = world.props.over(CellRect::of_area(map, area));
            first_few(all.filter(|(id, _)| !world.is_ghost(*id)))
        };
        let mut open = Vec::from_iter(plots.iter().flat_map(|&plot| own_in(area_of(map, plot))));
        let mut seen = BTreeSet::from_iter(open.iter().map(|(id, _)| *id));
        let (most, mut joined) = (seen.len() + MAX_JOINED, BTreeSet::new());
        while let Some((_, prop)) = open.pop().filter(|_| seen.len() < most) {
            let touching = own_in(prop.patch(map).area(map).grown(map.cell_size()));
            for (id, other) in touching.into_iter().filter(|(id, _)| seen.insert(*id)) {
                joined.insert(plot_at(map, other.at));
                open.push((id, other));
            }
        }
        joined
    }

    /// From now on a neighbour's reports say how long these last.
    pub(super) fn unpin(&mut self, owner: u32, things: &[EntityId]) {
        let Some(zone) = &mut self.state.world.zone else { return };
        if zone.grid.neighbours(zone.index).any(|near| near == owner) {
            for id in things {
                let pinned = zone.ghosts.get_mut(id).filter(|ghost| ghost.kept_until == PINNED);
                pinned.into_iter().for_each(|ghost| ghost.kept_until = Tick(0));
            }
        }
    }

    /// Tells of each change in this tick's share of the plots that others have an interest in.
    pub(super) fn publish_obstacles(&mut self) {
        let world = &self.state.world;
        let Some(zone) = &world.zone else { return };
        let (now, turns) = (world.tick, u64::from(world.rate.ticks(REVIEW_S).0.max(1)));
        let has_turn =
            |plot: Cell| now.0.wrapping_add((plot.x + plot.y) as u64).is_multiple_of(turns);
        let due = zone.subscriptions.iter().filter(|((_, plot), _)| has_turn(*plot));
        for ((reader, plot), was) in Vec::from_iter(due.map(|(key, one)| (*key, *one))) {
            let obstacles = (now < was.until).then(|| self.obstacles_in(plot));
            let told = obstacles.as_ref().map(StateHasher::of);
            if (told.is_some() && told == was.told) || self.has_backlog_for(reader) {
                continue;
            }
            self.post(reader, Contents::Obstacles(plot, obstacles), []);
            let Some(zone) = &mut self.state.world.zone else { return };
            match told {
                Some(_) => zone.subscriptions.insert((reader, plot), Subscription { told, ..was }),
                None => zone.subscriptions.remove(&(reader, plot)),
            };
        }
    }

    /// Its own, without the fires that will soon have moved on or burnt out by themselves.
    pub(super) fn obstacles_in(&self, plot: Cell) -> Scenery {
        let world = &self.state.world;
        let Some(zone) = &world.zone else { return Scenery::default() };
        let patch = CellRect::of_area(&world.map, area_of(&world.map, plot));
        let props = world.props.over(patch).filter(|(id, _)| !world.is_ghost(*id));
        let wards = world.wards.over(patch).filter(|(id, _)| !world.is_ghost(*id));
        let fires = (world.fires.over(patch))
            .filter(|(key, fire)| fire.wander.is_none() && !zone.ghost_fires.contains_key(key));
        let inert = |fire: &Fire| Fire { left: None, spreads: false, ..fire.clone() };
        Scenery {
            props: first_few(props.map(|(id, prop)| (id, *prop))),
            wards: first_few(wards.map(|(id, ward)| (id, Ward { left: None, ..*ward }))),
            fires: first_few(fires.map(|(key, fire)| (key, inert(fire)))),
            embers: Vec::new(),
        }
    }

    /// Shows what a plot now holds. `None` ends the interest.
    pub(super) fn learn_obstacles(
        &mut self,
        plot: Plot,
        told: Option<Scenery>,
        factions: &FactionMap,
    ) {
        let (owner, has_ended, scenery) = (plot.0, told.is_none(), told.unwrap_or_default());
        let (things, fires) = (scenery.things().collect(), scenery.fire_keys().collect());
        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return };
        let is_first = zone
            .interests
            .get(&plot)
            .is_some_and(|known| world.tick <= known.asked + world.rate.ticks(SURVEY_S).0);
        let new =
            scenery.fires.iter().filter(|(key, _)| is_first && !zone.ghost_fires.contains_key(key));
        zone.unforeseen.extend(new.map(|(_, fire)| fire.area));
        self.show_scenery(owner, scenery, factions);

        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return };
        let was = zone.interests.remove(&plot).unwrap_or_default();
        let interest = Interest { things, fires, ..was };
        let keep = |zone: &mut Zone, id: EntityId, until| {
            zone.ghosts.entry(id).and_modify(|ghost| ghost.kept_until = until);
        };
        interest.things.iter().for_each(|&id| keep(zone, id, PINNED));
        let gone = Vec::from_iter(was.things.difference(&interest.things).copied());
        zone.interests.extend((!has_ended).then_some((plot, interest)));
        for id in gone {
            if zone.interests.values().all(|other| !other.things.contains(&id)) {
                keep(zone, id, Tick(0));
            }
        }
        // A neighbour's next report does the same.
        if !was.fires.is_empty() && zone.grid.neighbours(zone.index).all(|near| near != owner) {
            self.put_out_fires_of(owner, |key| !was.fires.contains(key));
        }
    }
}

fn first_few<K: Ord + Copy, T>(all: impl Iterator<Item = (K, T)>) -> Vec<(K, T)> {
    let mut all = Vec::from_iter(all);
    all.sort_unstable_by_key(|(key, _)| *key);
    all.truncate(MAX_OF_A_KIND);
    all
}
