//! Judges blows and shapes against where their victims truly are.

use glam::{Vec2, Vec3};
use throng_protocol::{EntityId, EventKind, NameId, Shape};

use super::harm::Harm;
use super::{Combat, DamageSource};
use crate::behaviour::sense::{can_touch, stir};
use crate::rules::archetype::Temperament;
use crate::rules::encounter::{Impact, Victims};
use crate::rules::key::Key;
use crate::rules::machine::Signals;
use crate::space::map::Medium;
use crate::state::enemy::Creature;
use crate::state::world::{Blow, Firing};

/// A shape takes in those who stand up to this many metres above or below its point.
const SHAPE_HEIGHT: f32 = 2.5;
/// A body of up to this radius is in a shape if its centre is. A wider one is by its excess.
const SLIM: f32 = 0.4;

/// An attack, apart from whom it lands on.
#[derive(Clone, Copy)]
pub(super) struct Payload {
    pub by: DamageSource,
    pub damage: f32,
    pub impact: Impact,
    pub slot: NameId,
}

impl Combat<'_> {
    /// The blow of the enemy in a row.
    pub fn strike(&mut self, row: usize, blow: &Blow) {
        let (by, impact) = (self.source_in(row), self.world.catalog.impact(blow.impact));
        let payload = Payload { by, damage: blow.damage, impact, slot: blow.slot };
        let touches = |target: &Creature| {
            let (body, stats) = (&self.columns.bodies[row], self.stats_in(row));
            target.alive
                && can_touch(&self.world.map, body, stats, blow.reach, Some(blow.cone), target)
        };
        let (point, has_hit) =
            match (impact.shape, self.view().creature(blow.target).filter(touches)) {
                (Some(shape), _) => {
                    (blow.point, self.sweep(&payload, shape, (blow.point, blow.way), None))
                }
                (None, Some(target)) => {
                    self.land(&payload, target.id, by.at);
                    if impact.splash > 0.0 {
                        self.sweep(
                            &payload,
                            Shape::Circle(impact.splash),
                            (target.footing(), blow.way),
                            Some(target.id),
                        );
                    }
                    (target.footing(), true)
                }
                (None, None) => (blow.point, self.strike_prop(&payload, blow.target, blow.reach)),
            };
        self.conclude(&payload, point, has_hit);
        self.end_statuses(by.id, |status| status.ends_on_attack);
    }

    /// Says whether the target is a prop within reach.
    fn strike_prop(&mut self, payload: &Payload, target: EntityId, reach: f32) -> bool {
        let from = payload.by.at;
        let is_met = self.world.props.get(target).is_some_and(|prop| {
            prop.health.is_some()
                && prop.nearest_to(from.truncate()).distance(from.truncate()) <= reach
        });
        is_met.then(|| self.land(payload, target, from)).is_some()
    }

    /// Lands on all in a shape but one, and says whether there were any.
    pub(super) fn sweep(
        &mut self,
        payload: &Payload,
        shape: Shape,
        (point, way): (Vec3, Vec2),
        spared: Option<EntityId>,
    ) -> bool {
        let (Payload { by, impact, .. }, view) = (*payload, self.view());
        let is_wanted = |faction| match impact.victims {
            Victims::Foes => self.rules.factions.foes(by.faction).contains(faction),
            Victims::Allies => self.rules.factions.allies(by.faction).contains(faction),
            Victims::Everyone => true,
        };
        let (mut victims, map) = (Vec::new(), &self.world.map);
        view.for_each_creature(
            point.truncate(),
            shape.reach() + self.world.player.gait.radius,
            |other| {
                let offset = other.footing() - point;
                let is_struck = is_wanted(other.faction)
                    && ![Some(by.id), spared].contains(&Some(other.id))
                    && offset.z.abs() <= SHAPE_HEIGHT
                    && shape.covers(offset.truncate(), way, (other.radius - SLIM).max(0.0))
                    && map.ray(map.above(point, 1.0, Medium::Land), other.aim()).is_none();
                victims.extend(is_struck.then_some(other.id));
            },
        );
        victims.sort_unstable();
        let props = self.world.props.barriers_near(map, point, shape.reach()).into_iter().filter(
            |(_, prop)| {
                let is_covered = |at: Vec2| shape.covers(at - point.truncate(), way, 0.0);
                prop.health.is_some()
                    && prop.faction.map_or(impact.victims != Victims::Allies, is_wanted)
                    && [prop.at, prop.nearest_to(point.truncate())].into_iter().any(is_covered)
            },
        );
        victims.extend(props.map(|(id, _)| id));
        victims.iter().for_each(|&victim| self.land(payload, victim, point));
        !victims.is_empty()
    }

    /// A blow or a shot has struck home. It pushes away from `point`, or else from the attacker.
    pub(super) fn land(
        &mut self,
        &Payload { by, damage, impact, slot }: &Payload,
        victim: EntityId,
        point: Vec3,
    ) {
        let (usual, signal) = match impact.is_ranged {
            true => (Key::PROJECTILE, Signals::PROJECTILE_HIT),
            false => (Key::MELEE, Signals::MELEE_HIT),
        };
        let harm = Harm {
            amount: damage,
            kind: impact.kind.unwrap_or(usual),
            signal,
            slot: self.slot(slot),
        };
        let mut hooks = [impact.on_hit, Default::default()];
        if let Some(row) = self.row_index.row(by.id) {
            let stats = self.stats_in(row);
            stir(
                &mut self.columns.memories[row],
                Temperament::AGGRESSION,
                stats.temper.aggression_per_hit,
            );
            self.columns.lod_states[row].nap.end();
            hooks[1] = stats.traits.on_hit;
        }
        let is_ally = |one: Creature| self.rules.factions.allies(by.faction).contains(one.faction);
        if damage == 0.0 && self.view().creature(victim).is_some_and(is_ally) {
            self.tell_of(harm.slot, by, EventKind::heal(victim, 0.0));
        } else {
            self.inflict(by, victim, harm);
        }

        if impact.push != 0.0 || hooks.iter().any(|hook| !hook.is_empty()) {
            let at = self.view().member(victim).map_or(point, |victim| victim.at);
            for effects in hooks {
                self.fire(Firing { victim: Some(victim), point: at, ..by.firing(effects) });
            }
            self.knock_back(
                victim,
                if at.distance(point) > SLIM { point } else { by.at },
                impact.push,
            );
        }
    }

    /// An attack is over, at a point.
    pub(super) fn conclude(&mut self, payload: &Payload, point: Vec3, has_hit: bool) {
        if !has_hit {
            self.tell_of(self.slot(payload.slot), payload.by, EventKind::Miss);
        }
        self.fire(Firing { point, ..payload.by.firing(payload.impact.on_strike) });
    }

    /// Judges the healing of the enemy in a row.
    pub fn tend(
        &mut self,
        row: usize,
        target: EntityId,
        (range, amount): (f32, f32),
        slot: NameId,
    ) {
        let (body, by, slot) = (&self.columns.bodies[row], self.source_in(row), self.slot(slot));
        let in_reach = |patient: Creature| {
            patient.alive
                && can_touch(&self.world.map, body, self.stats_in(row), range, None, &patient)
        };
        match self.view().creature(target).is_some_and(in_reach) {
            true => self.mend(by, target, amount, slot),
            false => self.tell_of(slot, by, EventKind::Miss),
        }
    }
}
