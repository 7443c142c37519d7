//! Launches projectiles and flies them.

use glam::Vec3;
use throng_protocol::{EntityId, EventKind};

use super::blow::Payload;
use super::{Combat, DamageSource};
use crate::rules::encounter::Impact;
use crate::state::enemy::Creature;
use crate::state::hazard::Projectile;
use crate::state::world::{Launch, Stimulus};

impl Combat<'_> {
    /// Puts a shot in flight, and warns the enemies along its line.
    pub fn launch(&mut self, shot: Projectile) -> Option<EntityId> {
        if self.world.components.count::<Projectile>() >= Projectile::MAX
            || !shot.direction.is_normalized()
        {
            return None;
        }
        let range = shot.free_flight(&self.world.map, shot.range);
        self.world.stimuli.push(Stimulus::Shot(Projectile { range, ..shot }));
        let id = self.world.directory.issue(None);
        self.world.components.insert(id, shot);
        self.tell_of(self.slot(shot.slot), self.payload(&shot).by, EventKind::launch(id));
        Some(id)
    }

    /// The shot of the enemy in a row.
    pub fn shoot(
        &mut self,
        row: usize,
        Launch { toward, mark, speed, range, damage, impact, slot }: Launch,
    ) {
        let (body, impact) = (&self.columns.bodies[row], self.world.catalog.impact(impact));
        let origin = self.stats_in(row).eye(&self.world.map, body);
        let (mut offset, run) = (toward - origin, (toward - origin).truncate().length().max(0.1));
        // A parabola of this height starts as if it were aimed four times as high.
        offset.z += 4.0 * impact.arc;
        let shooter = self.view().enemy(row);
        let plain = Projectile::new(
            &shooter,
            origin,
            offset.normalize_or(body.heading()),
            [speed, range, damage],
        );
        let shot = Projectile {
            mark: Some(mark),
            impact,
            slot,
            bend: 8.0 * impact.arc / (run * run),
            ..plain
        };
        if self.launch(shot).is_none() {
            self.conclude(&self.payload(&shot), shooter.at, false);
        }
        self.end_statuses(shooter.id, |status| status.ends_on_attack);
    }

    /// The shot of a player or a target, by the `[player]` table.
    pub fn avatar_shot(
        &self,
        shooter: EntityId,
        aim: impl FnOnce(Vec3) -> Vec3,
    ) -> Option<Projectile> {
        let avatar = self.world.avatars.get(shooter).filter(|avatar| avatar.is_alive())?;
        let (at, rules) = (avatar.muzzle(&self.world.map), self.world.player.shot);
        let facing = throng_protocol::internal::direction_of(avatar.facing_deg).extend(0.0);
        let shooter = avatar.as_creature(&self.world.map, self.world.player.gait.radius);
        Some(Projectile::new(
            &shooter,
            at,
            aim(at).normalize_or(facing),
            [rules.speed, rules.range, rules.damage],
        ))
    }

    pub fn fly_projectiles(&mut self) {
        for (id, mut shot) in self.world.components.all::<Projectile>() {
            match self.fly(&mut shot) {
                true => self.world.components.insert(id, shot),
                false => self.world.components.clear(id),
            }
        }
    }

    pub(super) fn payload(&self, shot: &Projectile) -> Payload {
        let at = shot.origin.with_z(self.world.map.ground(shot.origin));
        let (by, impact) = (
            DamageSource { id: shot.shooter, at, faction: shot.faction },
            Impact { is_ranged: true, ..shot.impact },
        );
        Payload { by, damage: shot.damage, impact, slot: shot.slot }
    }

    /// Says whether it flies on.
    fn fly(&mut self, shot: &mut Projectile) -> bool {
        let (payload, progress) =
            (self.payload(shot), (shot.speed * self.world.rate.tick_s).min(shot.range));
        let stride = self.steer(shot, progress);
        let length = shot.free_flight(&self.world.map, stride);
        while let Some((along, victim)) = self.first_victim(shot, length) {
            let is_spent = shot.impact.pierce == 0;
            if !is_spent || shot.impact.shape.is_none() {
                self.land(&payload, victim, payload.by.at);
                shot.pierced.rotate_right(1);
                shot.pierced[0] = Some(victim);
            }
            if is_spent {
                return self.stop(shot, along);
            }
            shot.impact.pierce -= 1;
        }
        if length < stride {
            self.strike_obstacle(shot, &payload, stride);
            return self.stop(shot, length);
        }
        shot.range -= progress;
        if shot.range <= 0.0 {
            return self.stop(shot, length);
        }
        shot.at += shot.direction * length;
        steepen(shot, progress / 2.0);
        true
    }

    /// Sets its direction for the next metres of its range, and gives how far it flies in them.
    fn steer(&self, shot: &mut Projectile, progress: f32) -> f32 {
        let homes = |mark: &EntityId| {
            shot.impact.homing > 0.0 && *mark != shot.shooter && shot.pierced[0].is_none()
        };
        if let Some(mark) = shot
            .mark
            .filter(homes)
            .and_then(|id| self.view().creature(id))
            .filter(|mark| mark.alive)
        {
            let wanted = (mark.aim() - shot.at).normalize_or(shot.direction);
            let turned =
                shot.direction.move_towards(wanted, shot.impact.homing * self.world.rate.tick_s);
            shot.direction = turned.normalize_or(wanted);
        }
        steepen(shot, progress / 2.0);
        if shot.bend == 0.0 {
            progress
        } else {
            progress / shot.direction.truncate().length().max(0.01)
        }
    }

    fn strike_obstacle(&mut self, shot: &mut Projectile, payload: &Payload, stride: f32) {
        let map = &self.world.map;
        let column = map
            .ray(shot.at, shot.at + shot.direction * stride)
            .filter(|_| shot.impact.shape.is_none());
        let prop = column.and_then(|column| {
            self.world.props.barrier_in(map, map.floor_at(shot.at).cell(column))
        });
        if let Some((id, _)) = prop.filter(|(_, prop)| self.may_break(payload.by, prop)) {
            self.land(payload, id, shot.at);
            shot.pierced[0] = Some(id);
        }
    }

    /// It ends so many metres on, and bursts there if it has a shape. Always false.
    fn stop(&mut self, shot: &Projectile, along: f32) -> bool {
        let (payload, map) = (self.payload(shot), &self.world.map);
        // A little short, so that it is on this side of whatever stopped it.
        let end = Some(shot.at + shot.direction * (along - 0.05).max(0.0))
            .filter(|end| map.contains(end.truncate()));
        let end = end.unwrap_or(shot.origin);
        let (point, way) =
            (end.with_z(map.ground(end)), shot.direction.truncate().normalize_or_zero());
        let has_burst =
            shot.impact.shape.is_some_and(|shape| self.sweep(&payload, shape, (point, way), None));
        // Only an enemy's shot has a windup to end.
        self.conclude(
            &payload,
            point,
            has_burst || shot.pierced[0].is_some() || shot.mark.is_none(),
        );
        false
    }

    fn first_victim(&self, shot: &Projectile, length: f32) -> Option<(f32, EntityId)> {
        let factions = &self.rules.factions;
        let is_prey = |creature: &Creature| match shot.mark {
            _ if creature.id == shot.shooter || shot.pierced.contains(&Some(creature.id)) => false,
            Some(mark) => {
                creature.id == mark || factions.foes(shot.faction).contains(creature.faction)
            }
            None => !factions.allies(shot.faction).contains(creature.faction),
        };
        let widest = self.world.grid.widest.max(self.world.player.gait.radius) + Projectile::RADIUS;
        let middle = (shot.at + shot.direction * length / 2.0).truncate();
        let mut first: Option<(f32, EntityId)> = None;
        self.view().for_each_creature(middle, length / 2.0 + widest, |creature| {
            let along =
                shot.meets(&creature, length, Projectile::RADIUS).filter(|_| is_prey(&creature));
            if let Some(along) =
                along.filter(|&along| first.is_none_or(|first| (along, creature.id) < first))
                && self.world.map.ray(shot.at + shot.direction * along, creature.aim()).is_none()
            {
                first = Some((along, creature.id));
            }
        });
        first
    }
}

/// Bends the course of one that arcs, over so many metres.
fn steepen(shot: &mut Projectile, metres: f32) {
    if shot.bend != 0.0 {
        let fall = shot.bend * metres * shot.direction.truncate().length();
        shot.direction = (shot.direction - Vec3::Z * fall).normalize_or(Vec3::NEG_Z);
    }
}
