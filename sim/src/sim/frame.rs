//! Copies out what clients can see.

use rayon::prelude::*;
use throng_protocol::internal::degrees_of;
use throng_protocol::{Entity, EntityKind, Frame, Pilot, Tick, Watch};

use super::{Sim, State};
use crate::crowd::Zones;
use crate::enemy::{BLOCK, Body, Life, Memory, Mind, Pace, pick};
use crate::hazard::Projectile;

/// Rows in one unit of parallel work.
const SHARD: usize = 8 * BLOCK;

impl Sim {
    /// What can be seen in some places at the end of the last tick.
    pub fn frame(&self, watches: &[Watch]) -> Frame {
        let State { stage, enemies, .. } = &self.state;
        let mut frame = Frame::new(
            Tick(stage.tick.0.saturating_sub(1)),
            self.rules.names.clone(),
            stage.map.terrain().clone(),
        );
        frame.enemies = enemies.count();
        frame.pilots.extend(stage.pilots.iter().map(|pilot| {
            let mut seat = Pilot::new(pilot.id, pilot.at);
            (seat.last_input, seat.alive) = (pilot.last_input(), pilot.is_alive());
            seat
        }));
        if !watches.is_empty() {
            let watched = self.watched_zones(watches);
            let others = self
                .other_entities()
                .filter(|entity| watched.contains(watched.zone(entity.at.truncate())));
            let rows = self.rows_in(&watched);
            frame.entities.reserve(rows.len() + stage.pilots.count() + stage.projectiles.len());
            self.show_enemies(&rows, &mut frame.entities);
            frame.entities.extend(others);
        }
        frame
    }

    fn watched_zones(&self, watches: &[Watch]) -> Zones {
        let stage = &self.state.stage;
        let mut watched = Zones::new(stage.tiling);
        for watch in watches {
            match *watch {
                Watch::Around(id, radius) => stage
                    .pilots
                    .get(id)
                    .into_iter()
                    .for_each(|pilot| watched.mark(pilot.at.truncate(), radius)),
                Watch::At(centre, radius) => watched.mark(centre, radius),
                _ => watched.mark(stage.map.bounds().centre(), stage.map.size().length()),
            }
        }
        watched
    }

    fn rows_in(&self, watched: &Zones) -> Vec<u32> {
        let enemies = &self.state.enemies;
        let (bodies, paces) = (&*enemies.column::<Body>(), &*enemies.column::<Pace>());
        // Where only the waking are watched, the dozing need not even be looked at.
        let (lod, stepping) = (&self.state.lod, &self.state.stage.grid.stepping);
        let stepping = (self.settings.lod && lod.awake.covers(watched)).then_some(stepping);
        let shards = bodies.par_chunks(SHARD).zip(paces.par_chunks(SHARD)).enumerate();
        let found = shards.map(|(shard, (bodies, paces))| {
            let (mut rows, mut places) = (Vec::with_capacity(BLOCK), Vec::with_capacity(BLOCK));
            for ((bodies, paces), first) in
                bodies.chunks(BLOCK).zip(paces.chunks(BLOCK)).zip((shard * SHARD..).step_by(BLOCK))
            {
                // Only one that was roused can have left the zone that its pace names.
                let may_show = |pace: &Pace| watched.contains(pace.zone) | (pace.roused > 0);
                match stepping.and_then(|stepping| stepping.get(first / BLOCK)) {
                    Some(stepped) => places.extend(
                        stepped.iter().filter(|&&place| may_show(&paces[usize::from(place)])),
                    ),
                    None => pick(paces, may_show, &mut places),
                }
                let is_shown = |body: &Body| {
                    body.life != Life::Gone && watched.contains(watched.zone(body.at))
                };
                let shown = places
                    .drain(..)
                    .map(usize::from)
                    .filter(|&place| paces[place].roused == 0 || is_shown(&bodies[place]));
                rows.extend(shown.map(|place| (first + place) as u32));
            }
            rows
        });
        found.collect::<Vec<_>>().concat()
    }

    fn show_enemies(&self, rows: &[u32], entities: &mut Vec<Entity>) {
        let (enemies, rules) = (&self.state.enemies, &*self.rules);
        let (bodies, minds, memories) =
            (&*enemies.column::<Body>(), &*enemies.column::<Mind>(), &*enemies.column::<Memory>());
        entities.par_extend(rows.par_iter().with_min_len(BLOCK).with_max_len(SHARD).map(|&row| {
            let (body, row) = (&bodies[row as usize], row as usize);
            let (traits, brain) =
                (&rules.traits[body.archetype.index()], &rules.brains[body.archetype.index()]);
            let mut entity = Entity::new(body.id, EntityKind::Enemy, body.position());
            (entity.archetype, entity.state) =
                (traits.name, brain.machine.state(minds[row].state).path);
            (entity.facing_deg, entity.pitch_deg) =
                (degrees_of(body.facing), pitch_deg(body.climb));
            (entity.health, entity.max_health) = (body.health, traits.max_health);
            (entity.speed, entity.radius, entity.target) =
                (body.speed, traits.radius, memories[row].target);
            entity
        }));
    }

    fn other_entities(&self) -> impl Iterator<Item = Entity> {
        let (stage, looks) = (&self.state.stage, self.rules.looks);
        let pilots = stage.pilots.iter().map(move |pilot| {
            let kind = if pilot.is_player() { EntityKind::Player } else { EntityKind::Target };
            let mut entity = Entity::new(pilot.id, kind, pilot.at);
            entity.state = match (pilot.is_alive(), pilot.crouching) {
                (false, _) => looks.dead,
                (true, true) => looks.crouching,
                (true, false) => looks.standing,
            };
            (entity.facing_deg, entity.speed, entity.radius) =
                (pilot.facing_deg, pilot.speed, stage.player.gait.radius);
            (entity.health, entity.max_health) =
                pilot.health.map_or((0.0, 0.0), |health| (health.now, health.max));
            entity
        });
        let shots = stage.projectiles.iter().map(|(id, shot)| {
            let mut entity = Entity::new(*id, EntityKind::Projectile, shot.at);
            (entity.facing_deg, entity.pitch_deg) =
                (degrees_of(shot.direction.truncate()), pitch_deg(shot.direction.z));
            (entity.speed, entity.radius, entity.target) =
                (shot.speed, Projectile::RADIUS, shot.mark);
            entity
        });
        let props = stage.props.iter().map(move |(id, patch, prop)| {
            let mut entity = Entity::new(id, EntityKind::Prop, prop.at.extend(0.0));
            entity.radius = prop.size / 2.0;
            if patch.cells().any(|cell| stage.map.tile(cell).burning) {
                entity.state = looks.burning;
            }
            entity
        });
        let wards = stage.wards.iter().map(|(id, ward)| {
            let mut entity = Entity::new(id, EntityKind::Ward, ward.centre);
            entity.radius = ward.radius;
            entity
        });
        pilots.chain(shots).chain(props).chain(wards)
    }
}

#[inline]
pub(super) fn pitch_deg(sine: f32) -> f32 {
    if sine == 0.0 { 0.0 } else { libm::asinf(sine.clamp(-1.0, 1.0)).to_degrees() }
}
