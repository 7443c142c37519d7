//! Launches projectiles and flies them.

use glam::Vec3;
use throng_protocol::EntityId;
use throng_protocol::command::DamageKind;

use super::{Combat, DamageSource};
use crate::state::enemy::Creature;
use crate::state::hazard::Projectile;
use crate::state::world::Stimulus;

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
        Some(id)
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
        Some(Projectile {
            shooter,
            faction: avatar.faction,
            mark: None,
            origin: at,
            at,
            direction: aim(at).normalize_or(facing),
            speed: rules.speed,
            range: rules.range,
            damage: rules.damage,
        })
    }

    pub fn fly_projectiles(&mut self) {
        for (id, mut shot) in self.world.components.all::<Projectile>() {
            match self.fly(&mut shot) {
                true => self.world.components.insert(id, shot),
                false => self.world.components.clear(id),
            }
        }
    }

    /// Says whether it flies on.
    fn fly(&mut self, shot: &mut Projectile) -> bool {
        let stride = (shot.speed * self.world.rate.tick_s).min(shot.range);
        let length = shot.free_flight(&self.world.map, stride);
        if let Some(victim) = self.first_victim(shot, length) {
            let at = shot.origin.with_z(self.world.map.ground(shot.origin));
            let by = DamageSource { id: shot.shooter, at };
            self.land(by, victim, shot.damage, DamageKind::Projectile);
            return false;
        }
        shot.at += shot.direction * length;
        shot.range -= stride;
        length == stride && shot.range > 0.0
    }

    fn first_victim(&self, shot: &Projectile, length: f32) -> Option<EntityId> {
        let factions = &self.rules.factions;
        let is_prey = |creature: &Creature| match shot.mark {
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
        first.map(|(_, id)| id)
    }
}
