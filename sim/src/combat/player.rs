//! The attacks of players.

use glam::Vec3;
use throng_protocol::EntityId;
use throng_protocol::command::DamageKind;
use throng_protocol::internal::{direction_of, overhang};

use super::{Battle, Culprit};
use crate::enemy::{Cone, Creature};

/// What a player's input unleashed in this tick.
#[derive(Clone, Debug)]
pub(crate) enum Attack {
    /// With whom the server judged it to reach, if it did.
    Strike(Option<Vec<EntityId>>),
    Shoot,
}

impl Battle<'_> {
    pub fn player_attack(&mut self, player: EntityId, attack: Attack) {
        match attack {
            Attack::Strike(judged) => self.player_strike(player, judged),
            Attack::Shoot => {
                _ = self.pilot_shot(player, |_| Vec3::ZERO).and_then(|shot| self.launch(shot))
            }
        }
    }

    fn player_strike(&mut self, player: EntityId, judged: Option<Vec<EntityId>>) {
        let (scene, rules) = (self.scene(), self.stage.player.strike);
        let Some(pilot) = self.stage.pilots.get(player) else { return };
        let mut victims: Vec<Creature> =
            judged.iter().flatten().filter_map(|&id| scene.creature(id)).collect();
        if judged.is_none() {
            let (cone, facing) =
                (Cone::new(rules.cone_deg), direction_of(pilot.facing_deg).extend(0.0));
            let own = self.stage.player.gait.radius;
            let range = |radius| rules.range + overhang(rules.range, own + radius);
            let furthest = range(self.stage.grid.widest.max(own));
            scene.for_each_creature(pilot.at.truncate(), furthest, |creature| {
                let offset = creature.at - pilot.at;
                if offset.length() <= range(creature.radius)
                    && cone.holds(facing, offset.with_z(0.0))
                {
                    victims.push(creature);
                }
            });
        }
        let (allies, muzzle) =
            (self.rules.factions.allies(pilot.faction), pilot.muzzle(&self.stage.map));
        victims.retain(|victim| {
            victim.alive
                && !allies.contains(victim.faction)
                && self.stage.map.ray(muzzle, victim.aim()).is_none()
        });
        let distance = |victim: &Creature| victim.at.distance(pilot.at);
        victims.sort_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.id.cmp(&b.id)));
        victims.dedup_by_key(|victim| victim.id);

        let by = Culprit { id: player, at: pilot.at.truncate() };
        for victim in victims.iter().take(rules.victims as usize) {
            self.land(by, victim.id, rules.damage, DamageKind::Melee);
        }
    }
}
