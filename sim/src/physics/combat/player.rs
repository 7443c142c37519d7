//! The attacks of players.

use glam::Vec3;
use throng_protocol::internal::{direction_of, overhang};
use throng_protocol::{EntityId, NameId};

use super::blow::Payload;
use super::{Combat, DamageSource};
use crate::rules::archetype::Cone;
use crate::rules::encounter::Impact;
use crate::state::enemy::Creature;

/// What a player's input unleashed in this tick.
#[derive(Clone, Debug)]
pub(crate) enum Attack {
    /// With whom the server judged it to reach, if it did.
    Strike(Option<Vec<EntityId>>),
    Shoot,
}

impl Combat<'_> {
    pub fn player_attack(&mut self, player: EntityId, attack: Attack) {
        match attack {
            Attack::Strike(judged) => self.player_strike(player, judged),
            Attack::Shoot => {
                _ = self.avatar_shot(player, |_| Vec3::ZERO).and_then(|shot| self.launch(shot))
            }
        }
        self.end_statuses(player, |status| status.ends_on_attack);
    }

    fn player_strike(&mut self, player: EntityId, judged: Option<Vec<EntityId>>) {
        let (view, rules) = (self.view(), self.world.player.strike);
        let Some(avatar) = self.world.avatars.get(player) else { return };
        let mut victims: Vec<Creature> =
            judged.iter().flatten().filter_map(|&id| view.creature(id)).collect();
        if judged.is_none() {
            let (cone, facing) =
                (Cone::new(rules.cone_deg), direction_of(avatar.facing_deg).extend(0.0));
            let own = self.world.player.gait.radius;
            let range = |radius| rules.range + overhang(rules.range, own + radius);
            let furthest = range(self.world.grid.widest.max(own));
            view.for_each_creature(avatar.at.truncate(), furthest, |creature| {
                let offset = creature.at - avatar.at;
                if offset.length() <= range(creature.radius)
                    && cone.holds(facing, offset.with_z(0.0))
                {
                    victims.push(creature);
                }
            });
        }
        let (allies, muzzle) =
            (self.rules.factions.allies(avatar.faction), avatar.muzzle(&self.world.map));
        victims.retain(|victim| {
            victim.alive
                && !allies.contains(victim.faction)
                && self.world.map.ray(muzzle, victim.aim()).is_none()
        });
        let distance = |victim: &Creature| victim.at.distance(avatar.at);
        victims.sort_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.id.cmp(&b.id)));
        victims.dedup_by_key(|victim| victim.id);

        let by = DamageSource { id: player, at: avatar.at, faction: avatar.faction };
        let (cone, facing) =
            (Cone::new(rules.cone_deg), direction_of(avatar.facing_deg).extend(0.0));
        let props =
            self.world.props.barriers_near(&self.world.map, by.at, rules.range).into_iter().filter(
                |(_, prop)| {
                    let offset = (prop.nearest_to(by.at.truncate()) - by.at.truncate()).extend(0.0);
                    self.may_break(by, prop) && !prop.is_open() && cone.holds(facing, offset)
                },
            );
        let struck = victims.iter().map(|victim| victim.id).chain(props.map(|(id, _)| id));
        let payload = Payload {
            by,
            damage: rules.damage,
            impact: Impact::default(),
            slot: NameId::default(),
        };
        for victim in Vec::from_iter(struck.take(rules.victims as usize)) {
            self.land(&payload, victim, by.at);
        }
    }
}
