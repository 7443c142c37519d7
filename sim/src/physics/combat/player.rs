//! The attacks of players.

use glam::Vec3;
use throng_protocol::internal::{direction_of, overhang};
use throng_protocol::{EntityId, NameId};

use super::ability::Stage;
use super::blow::Payload;
use super::{Combat, DamageSource};
use crate::rules::archetype::Cone;
use crate::rules::encounter::Impact;
use crate::rules::key::Key;
use crate::state::enemy::Creature;

/// What a player's input unleashed in this tick.
#[derive(Clone, Debug)]
pub(crate) enum Attack {
    /// With whom the server judged it to reach, if it did.
    Strike(Option<Vec<EntityId>>),
    /// With the ticks for which the server judged it to have flown, and whom it met in them.
    Shoot(Option<(u8, Option<EntityId>)>),
    Ability(Key, Stage),
}

impl Combat<'_> {
    pub fn player_attack(&mut self, player: EntityId, attack: Attack) {
        match attack {
            Attack::Strike(judged) => self.player_strike(player, judged),
            Attack::Shoot(rewound) => _ = self.player_shot(player, rewound.unwrap_or_default()),
            Attack::Ability(key, stage) => {
                return self.use_ability(player, key, stage).unwrap_or_default();
            }
        }
        self.end_statuses(player, |status| status.ends_on_attack);
    }

    fn player_shot(
        &mut self,
        player: EntityId,
        (ticks, met): (u8, Option<EntityId>),
    ) -> Option<EntityId> {
        let (mut shot, map) = (self.avatar_shot(player, |_| Vec3::ZERO)?, &self.world.map);
        let Some(met) = met else {
            let flown = shot.free_flight(
                map,
                (f32::from(ticks) * self.world.rate.tick_s * shot.speed).min(shot.range),
            );
            (shot.at, shot.range) = (shot.at + shot.direction * flown, shot.range - flown);
            return self.launch(shot);
        };
        let is_hit = self.view().creature(met).is_some_and(|victim| {
            let gap = victim.at.truncate().distance(shot.at.truncate()).min(shot.range);
            victim.alive
                && !self.rules.factions.allies(shot.faction).contains(victim.faction)
                && gap < shot.range
                && shot.free_flight(map, (gap - victim.radius).max(0.0)) >= gap - victim.radius
        });
        if !is_hit {
            return self.launch(shot);
        }
        self.land(&self.payload(&shot), met, shot.at);
        None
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
