//! Launches projectiles and flies them.

use glam::Vec3;
use throng_protocol::EntityId;
use throng_protocol::command::DamageKind;

use super::{Battle, Culprit};
use crate::enemy::Creature;
use crate::hazard::Projectile;
use crate::stage::Stimulus;

impl Battle<'_> {
    /// Puts a shot in flight, and warns the enemies along its line.
    pub fn launch(&mut self, shot: Projectile) -> Option<EntityId> {
        if self.stage.projectiles.len() >= Projectile::MAX || !shot.direction.is_normalized() {
            return None;
        }
        let range = shot.free_flight(&self.stage.map, shot.range);
        self.stage.stimuli.push(Stimulus::Shot(Projectile { range, ..shot }));
        let id = self.stage.directory.issue(None);
        self.stage.projectiles.push((id, shot));
        Some(id)
    }

    /// The shot of a player or a target, by the `[player]` table.
    pub fn pilot_shot(
        &self,
        shooter: EntityId,
        aim: impl FnOnce(Vec3) -> Vec3,
    ) -> Option<Projectile> {
        let pilot = self.stage.pilots.get(shooter).filter(|pilot| pilot.is_alive())?;
        let (at, rules) = (pilot.muzzle(&self.stage.map), self.stage.player.shot);
        let facing = throng_protocol::internal::direction_of(pilot.facing_deg).extend(0.0);
        Some(Projectile {
            shooter,
            faction: pilot.faction,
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
        let mut flying = std::mem::take(&mut self.stage.projectiles);
        flying.retain_mut(|(_, shot)| self.fly(shot));
        self.stage.projectiles = flying;
    }

    /// Says whether it flies on.
    fn fly(&mut self, shot: &mut Projectile) -> bool {
        let stride = (shot.speed * self.stage.rate.tick_s).min(shot.range);
        let length = shot.free_flight(&self.stage.map, stride);
        if let Some(victim) = self.first_victim(shot, length) {
            let by = Culprit { id: shot.shooter, at: shot.origin.truncate() };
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
        let widest = self.stage.grid.widest.max(self.stage.player.gait.radius) + Projectile::RADIUS;
        let middle = (shot.at + shot.direction * length / 2.0).truncate();
        let mut first: Option<(f32, EntityId)> = None;
        self.scene().for_each_creature(middle, length / 2.0 + widest, |creature| {
            let along =
                shot.meets(&creature, length, Projectile::RADIUS).filter(|_| is_prey(&creature));
            if let Some(along) =
                along.filter(|&along| first.is_none_or(|first| (along, creature.id) < first))
                && self.stage.map.ray(shot.at + shot.direction * along, creature.aim()).is_none()
            {
                first = Some((along, creature.id));
            }
        });
        first.map(|(_, id)| id)
    }
}
