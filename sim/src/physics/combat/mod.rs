//! Blows, shots, healing and death: all that one creature does to another, one at a time.

mod player;
mod shot;

use glam::Vec3;
use throng_protocol::command::DamageKind;
use throng_protocol::{EntityId, Event, EventKind};

pub(crate) use player::Attack;

use crate::behaviour::ruleset::Ruleset;
use crate::behaviour::sense::{can_touch, stir};
use crate::rules::archetype::Temperament;
use crate::rules::machine::Signals;
use crate::state::enemy::{Columns, Creature, RowIndex};
use crate::state::world::{Blow, WorldState, WorldView};

/// The whole world, borrowed for writing.
pub(crate) struct Combat<'a> {
    pub world: &'a mut WorldState,
    pub columns: &'a mut Columns,
    pub row_index: &'a RowIndex,
    pub rules: &'a Ruleset,
    pub events: &'a mut Vec<Event>,
    /// Whether blows are only reported, and the host's `damage` commands do the harm.
    pub host_decides: bool,
}

/// Who hurt someone, and from where the victim thinks that it came.
#[derive(Clone, Copy)]
pub(crate) struct DamageSource {
    pub id: EntityId,
    pub at: Vec3,
}

impl From<&Creature> for DamageSource {
    fn from(creature: &Creature) -> DamageSource {
        DamageSource { id: creature.id, at: creature.footing() }
    }
}

impl Combat<'_> {
    pub fn view(&self) -> WorldView<'_> {
        let Ruleset { stats, factions, .. } = self.rules;
        WorldView {
            world: self.world,
            bodies: &self.columns.bodies,
            row_index: self.row_index,
            stats,
            factions,
        }
    }

    pub fn tell(&mut self, who: EntityId, at: Vec3, kind: EventKind) {
        self.events.push(self.world.event(who, at, kind));
    }

    /// Judges the blow of the enemy in a row against where its target truly is.
    pub fn strike(&mut self, row: usize, blow: &Blow) {
        let (view, body) = (self.view(), &self.columns.bodies[row]);
        let Some(target) = view.creature(blow.target).filter(|target| target.alive) else {
            return;
        };
        if !can_touch(
            &self.world.map,
            body,
            view.stats_of(body),
            blow.reach,
            Some(blow.cone),
            &target,
        ) {
            return;
        }
        let (source, foes) = (
            DamageSource { id: body.id, at: body.position() },
            self.rules.factions.foes(body.faction),
        );
        let mut splashed = Vec::new();
        if blow.splash > 0.0 {
            view.for_each_creature(target.at.truncate(), blow.splash, |other| {
                let near = other.at.distance(target.at) <= blow.splash && other.id != target.id;
                if near
                    && foes.contains(other.faction)
                    && view.world.map.ray(target.aim(), other.aim()).is_none()
                {
                    splashed.push(other.id);
                }
            });
            splashed.sort_unstable();
        }
        for victim in [target.id].into_iter().chain(splashed) {
            self.land(source, victim, blow.damage, blow.kind);
        }
    }

    /// A blow or a shot has struck home.
    fn land(&mut self, by: DamageSource, victim: EntityId, amount: f32, kind: DamageKind) {
        self.tell(by.id, by.at, EventKind::Hit { target: victim, amount });
        if let Some(row) = self.row_index.row(by.id) {
            let points = self.rules.stats[self.columns.bodies[row].archetype.index()]
                .temper
                .aggression_per_hit;
            stir(&mut self.columns.memories[row], Temperament::AGGRESSION, points);
            self.columns.lod_states[row].nap.end();
        }
        if !self.host_decides {
            self.hurt(victim, amount, Some(by), Some(kind));
        }
    }

    /// Takes health from a living creature. An enemy dies when it next decides.
    pub fn hurt(
        &mut self,
        victim: EntityId,
        amount: f32,
        by: Option<DamageSource>,
        kind: Option<DamageKind>,
    ) {
        if let Some(avatar) = self.world.avatars.get_mut(victim) {
            if let Some(death) = avatar.hurt(amount, by.map(|by| by.id)) {
                let at = avatar.at;
                self.tell(victim, at, death);
            }
            return;
        }
        let Some(row) =
            self.row_index.row(victim).filter(|&row| self.columns.bodies[row].is_alive())
        else {
            return;
        };
        self.columns.rouse(row);
        let Columns { bodies, memories, characters, .. } = self.columns;
        let (body, memory, character) =
            (&mut bodies[row], &mut memories[row], &mut characters[row]);
        let stats = &self.rules.stats[body.archetype.index()];
        let lost = amount.min(body.health);
        body.health -= lost;

        memory.signals.raise(Signals::HURT);
        match kind {
            Some(DamageKind::Melee) => memory.signals.raise(Signals::MELEE_HIT),
            Some(DamageKind::Projectile) => memory.signals.raise(Signals::PROJECTILE_HIT),
            _ => {}
        }
        let fright = lost * 100.0 / stats.max_health * stats.temper.fear_per_damage_percent;
        stir(memory, Temperament::FEAR, fright);
        if let Some(by) = by {
            character.extras().threat_table.add(by.id, lost, !body.is_alive());
            memory.aggrieved = true;
            if kind != Some(DamageKind::Fire) && by.id != victim {
                memory.suspect(by.at, stats.suspicion);
            }
        }
    }

    /// Gives health to a living creature, and says how much it took.
    pub fn heal(&mut self, patient: EntityId, amount: f32) -> f32 {
        let (health, max) = if let Some(row) = self.row_index.row(patient) {
            self.columns.rouse(row);
            let body = &mut self.columns.bodies[row];
            (&mut body.health, self.rules.stats[body.archetype.index()].max_health)
        } else if let Some(health) =
            self.world.avatars.get_mut(patient).and_then(|avatar| avatar.health.as_mut())
        {
            (&mut health.now, health.max)
        } else {
            return 0.0;
        };
        let before = *health;
        if before > 0.0 {
            *health = (before + amount).min(max);
        }
        *health - before
    }

    /// Judges the healing of the enemy in a row.
    pub fn tend(&mut self, row: usize, target: EntityId, range: f32, amount: f32) {
        let (view, body) = (self.view(), self.columns.bodies[row]);
        let in_reach = |patient: Creature| {
            patient.alive
                && can_touch(&view.world.map, &body, view.stats_of(&body), range, None, &patient)
        };
        if view.creature(target).is_some_and(in_reach) {
            let amount = if self.host_decides { amount } else { self.heal(target, amount) };
            self.tell(body.id, body.position(), EventKind::heal(target, amount));
        }
    }
}
