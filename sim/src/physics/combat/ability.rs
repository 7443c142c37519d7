//! The abilities of players.

use glam::{Vec2, Vec3};
use throng_protocol::internal::direction_of;
use throng_protocol::{EntityId, EventKind, NameId, Telegraph};

use super::blow::Payload;
use super::{Combat, DamageSource};
use crate::rules::key::Key;
use crate::state::avatar::{Ability, Act};
use crate::state::hazard::Projectile;

/// How far a player has got with an ability.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stage {
    Pressed,
    Released,
    Broken,
}

impl Combat<'_> {
    pub fn use_ability(&mut self, player: EntityId, key: Key, stage: Stage) -> Option<()> {
        let ability = self.world.player.abilities.iter().find(|one| one.key() == key)?.clone();
        let (by, facing_deg) = (self.source(player)?, self.world.avatars.get(player)?.facing_deg);
        let slot = Some(ability.name.clone());
        match stage {
            Stage::Pressed => {
                self.tell(player, by.at, EventKind::button(ability.name.clone()));
                self.fire(by.firing(ability.on_use));
                if !ability.windup.is_zero() {
                    let telegraph = self.telegraph(&ability, by, facing_deg);
                    self.tell_of(slot, by, EventKind::telegraphed(player, Some(telegraph)));
                }
            }
            Stage::Released => self.release(&ability, by, direction_of(facing_deg))?,
            Stage::Broken => self.tell_of(slot, by, EventKind::Cancel),
        }
        Some(())
    }

    fn telegraph(&self, ability: &Ability, by: DamageSource, facing_deg: f32) -> Telegraph {
        let mut telegraph =
            Telegraph::new(self.world.rate.seconds(ability.windup), by.at, facing_deg);
        if let Act::Blow { ahead, impact, .. } = ability.act {
            (telegraph.point, telegraph.shape) =
                (self.ahead_of(by, direction_of(facing_deg), ahead), impact.shape);
        }
        telegraph
    }

    /// On the ground, and short of any wall.
    fn ahead_of(&self, by: DamageSource, way: Vec2, metres: f32) -> Vec3 {
        let flight = self.avatar_shot(by.id, |_| Vec3::ZERO).filter(|_| metres > 0.0);
        flight.map_or(by.at, |flight| {
            let end = flight.at
                + way.extend(0.0) * (flight.free_flight(&self.world.map, metres) - 0.05).max(0.0);
            end.with_z(self.world.map.ground(end))
        })
    }

    fn release(&mut self, ability: &Ability, by: DamageSource, way: Vec2) -> Option<()> {
        let slot = self.rules.names.find(&ability.name).map_or(NameId::default(), |name| name.id());
        match ability.act {
            Act::Blow { ahead, damage, impact } => {
                let (payload, point) =
                    (Payload { by, damage, impact, slot }, self.ahead_of(by, way, ahead));
                let has_hit = self.sweep(&payload, impact.shape?, (point, way), None);
                self.conclude(&payload, point, has_hit);
            }
            Act::Shot { range, speed, damage, impact } => {
                let run = range.max(0.1);
                let shot = self.avatar_shot(by.id, |_| (way * run).extend(4.0 * impact.arc))?;
                let bend = 8.0 * impact.arc / (run * run);
                self.launch(Projectile { range, speed, damage, impact, slot, bend, ..shot });
            }
            _ => return None,
        }
        self.end_statuses(by.id, |status| status.ends_on_attack);
        Some(())
    }
}
