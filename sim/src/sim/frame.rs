//! Copies out what clients can see.

use rayon::prelude::*;
use throng_protocol::internal::degrees_of;
use throng_protocol::{Entity, EntityKind, Frame, Pilot, Tick, Watch};

use super::{Sim, State};
use crate::crowd::TileMap;
use crate::enemy::{BLOCK, Body, Life, Memory, Mind, Pace};
use crate::hazard::Projectile;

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
        frame.pilots.extend(stage.pilots.0.iter().map(|pilot| {
            let mut seat = Pilot::new(pilot.id, pilot.at);
            (seat.last_input, seat.alive) = (pilot.last_input(), pilot.is_alive());
            seat
        }));
        if !watches.is_empty() {
            let watched = self.watched_tiles(watches);
            let others = self
                .other_entities()
                .filter(|entity| watched[stage.tiling.tile(entity.at.truncate())]);
            frame.entities = self.enemies_on(&watched, others.collect());
        }
        frame
    }

    fn watched_tiles(&self, watches: &[Watch]) -> TileMap<bool> {
        let stage = &self.state.stage;
        let mut watched = TileMap::new(stage.tiling);
        for watch in watches {
            match *watch {
                Watch::Around(id, radius) => stage
                    .pilots
                    .get(id)
                    .into_iter()
                    .for_each(|pilot| watched.mark(pilot.at.truncate(), radius)),
                Watch::At(centre, radius) => watched.mark(centre, radius),
                _ => watched.mark(stage.map.size() / 2.0, stage.map.size().length()),
            }
        }
        watched
    }

    /// Counts first, so that each block can then write its own part of one list.
    fn enemies_on(&self, watched: &TileMap<bool>, mut entities: Vec<Entity>) -> Vec<Entity> {
        let enemies = &self.state.enemies;
        let (bodies, paces) = (&*enemies.column::<Body>(), &*enemies.column::<Pace>());
        let (minds, memories) = (&*enemies.column::<Mind>(), &*enemies.column::<Memory>());
        let shown = |&row: &usize| {
            // One that has not stirred is still in the tile that its pace names.
            let pace = paces[row];
            if pace.steps == 0 && pace.roused == 0 && !watched[pace.tile] {
                return false;
            }
            watched[watched.tiling.tile(bodies[row].at)] && bodies[row].life != Life::Gone
        };
        let blocks = (0..bodies.len())
            .into_par_iter()
            .step_by(BLOCK)
            .map(|first| first..bodies.len().min(first + BLOCK));
        let counts: Vec<usize> = blocks.clone().map(|rows| rows.filter(shown).count()).collect();

        let first = entities.len();
        let blank =
            Entity::new(throng_protocol::EntityId::FIRST, EntityKind::Enemy, glam::Vec3::ZERO);
        entities
            .par_extend(rayon::iter::repeat_n(blank, counts.iter().sum()).with_min_len(4 * BLOCK));
        let mut rest = &mut entities[first..];
        let parts: Vec<_> =
            counts.iter().map(|&count| rest.split_off_mut(..count).unwrap_or_default()).collect();
        blocks.zip(parts).filter(|(_, part)| !part.is_empty()).for_each(|(rows, part)| {
            for (row, entity) in rows.filter(shown).zip(part) {
                let (body, memory) = (&bodies[row], &memories[row]);
                let (traits, brain) = (
                    &self.rules.traits[body.archetype.index()],
                    &self.rules.brains[body.archetype.index()],
                );
                (entity.id, entity.at, entity.speed) = (body.id, body.position(), body.speed);
                (entity.archetype, entity.state) =
                    (traits.name, brain.machine.state(minds[row].state).path);
                (entity.facing_deg, entity.pitch_deg) =
                    (degrees_of(body.facing), pitch_deg(body.climb));
                (entity.health, entity.max_health) = (body.health, traits.max_health);
                (entity.radius, entity.target) = (traits.radius, memory.target);
            }
        });
        entities
    }

    fn other_entities(&self) -> impl Iterator<Item = Entity> {
        let (stage, looks) = (&self.state.stage, self.rules.looks);
        let pilots = stage.pilots.0.iter().map(move |pilot| {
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
