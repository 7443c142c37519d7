//! Blows, shots, healing and death: all that one creature does to another, one at a time.

mod player;
mod shot;

use glam::Vec2;
use throng_protocol::command::DamageKind;
use throng_protocol::{EntityId, Event, EventKind};

pub(crate) use player::Attack;

use crate::enemy::{Columns, Creature, Roster, Temper};
use crate::machine::Signals;
use crate::rules::Rules;
use crate::sense::{can_touch, stir};
use crate::stage::{Blow, Scene, Stage};

/// The whole world, borrowed for writing.
pub(crate) struct Battle<'a> {
    pub stage: &'a mut Stage,
    pub columns: Columns<'a>,
    pub roster: &'a Roster,
    pub rules: &'a Rules,
    pub events: &'a mut Vec<Event>,
    /// Whether blows are only reported, and the host's `damage` commands do the harm.
    pub host_decides: bool,
}

/// Who hurt someone, and from where the victim thinks that it came.
#[derive(Clone, Copy)]
pub(crate) struct Culprit {
    pub id: EntityId,
    pub at: Vec2,
}

impl From<&Creature> for Culprit {
    fn from(creature: &Creature) -> Culprit {
        Culprit { id: creature.id, at: creature.at.truncate() }
    }
}

impl Battle<'_> {
    pub fn scene(&self) -> Scene<'_> {
        let Rules { traits, factions, .. } = self.rules;
        Scene {
            stage: self.stage,
            bodies: &self.columns.bodies,
            roster: self.roster,
            traits,
            factions,
        }
    }

    pub fn tell(&mut self, who: EntityId, at: Vec2, kind: EventKind) {
        self.events.push(self.stage.event(who, at, kind));
    }

    /// Judges the blow of the enemy in a row against where its target truly is.
    pub fn strike(&mut self, row: usize, blow: &Blow) {
        let (scene, body) = (self.scene(), &self.columns.bodies[row]);
        let Some(target) = scene.creature(blow.target).filter(|target| target.alive) else {
            return;
        };
        if !can_touch(
            &self.stage.map,
            body,
            scene.traits_of(body),
            blow.reach,
            Some(blow.cone),
            &target,
        ) {
            return;
        }
        let (culprit, foes) =
            (Culprit { id: body.id, at: body.at }, self.rules.factions.foes(body.faction));
        let mut splashed = Vec::new();
        if blow.splash > 0.0 {
            scene.for_each_creature(target.at.truncate(), blow.splash, |other| {
                let near = other.at.distance(target.at) <= blow.splash && other.id != target.id;
                if near
                    && foes.contains(other.faction)
                    && scene.stage.map.ray(target.aim(), other.aim()).is_none()
                {
                    splashed.push(other.id);
                }
            });
            splashed.sort_unstable();
        }
        for victim in [target.id].into_iter().chain(splashed) {
            self.land(culprit, victim, blow.damage, blow.kind);
        }
    }

    /// A blow or a shot has struck home.
    fn land(&mut self, by: Culprit, victim: EntityId, amount: f32, kind: DamageKind) {
        self.tell(by.id, by.at, EventKind::Hit { target: victim, amount });
        if let Some(row) = self.roster.row(by.id) {
            let points = self.rules.traits[self.columns.bodies[row].archetype.index()]
                .temper
                .aggression_per_hit;
            stir(&mut self.columns.memories[row], Temper::AGGRESSION, points);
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
        by: Option<Culprit>,
        kind: Option<DamageKind>,
    ) {
        if let Some(pilot) = self.stage.pilots.get_mut(victim) {
            if let Some(death) = pilot.hurt(amount, by.map(|by| by.id)) {
                let at = pilot.at.truncate();
                self.tell(victim, at, death);
            }
            return;
        }
        let Some(row) = self.roster.row(victim).filter(|&row| self.columns.bodies[row].is_alive())
        else {
            return;
        };
        let Columns { bodies, memories, characters, paces, .. } = &mut self.columns;
        let (body, memory, character) =
            (&mut bodies[row], &mut memories[row], &mut characters[row]);
        let traits = &self.rules.traits[body.archetype.index()];
        let lost = amount.min(body.health);
        body.health -= lost;
        paces[row].rouse();

        memory.signals.raise(Signals::HURT);
        match kind {
            Some(DamageKind::Melee) => memory.signals.raise(Signals::MELEE_HIT),
            Some(DamageKind::Projectile) => memory.signals.raise(Signals::PROJECTILE_HIT),
            _ => {}
        }
        let fright = lost * 100.0 / traits.max_health * traits.temper.fear_per_damage_percent;
        stir(memory, Temper::FEAR, fright);
        if let Some(by) = by {
            character.extras().ledger.add(by.id, lost, !body.is_alive());
            memory.aggrieved = true;
            if kind != Some(DamageKind::Fire) && by.id != victim {
                memory.suspect(by.at, traits.suspicion);
            }
        }
    }

    /// Gives health to a living creature, and says how much it took.
    pub fn heal(&mut self, patient: EntityId, amount: f32) -> f32 {
        let (health, max) = if let Some(row) = self.roster.row(patient) {
            self.columns.paces[row].rouse();
            let body = &mut self.columns.bodies[row];
            (&mut body.health, self.rules.traits[body.archetype.index()].max_health)
        } else if let Some(health) =
            self.stage.pilots.get_mut(patient).and_then(|pilot| pilot.health.as_mut())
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
        let (scene, body) = (self.scene(), self.columns.bodies[row]);
        let in_reach = |patient: Creature| {
            patient.alive
                && can_touch(&scene.stage.map, &body, scene.traits_of(&body), range, None, &patient)
        };
        if scene.creature(target).is_some_and(in_reach) {
            let amount = if self.host_decides { amount } else { self.heal(target, amount) };
            self.tell(body.id, body.at, EventKind::Heal { target, amount });
        }
    }
}
