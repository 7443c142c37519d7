//! Joins an archetype to its machine: fills the slots, and folds its numbers into the guards.

use std::sync::Arc;

use throng_protocol::NameId;

use super::archetype::Breed;
use crate::action::{Configured, Dead, Needs, Ordered};
use crate::actor::Role;
use crate::authoring::{Complaint, Located, Reader, Span, quoted};
use crate::decide::{Brain, Duty, Facts, Reasons};
use crate::enemy::Traits;
use crate::machine::{Chart, Doing, Fact, Guard, Machine, Speed, StateId};

/// How far past its own body one with no attack must get, in metres.
const ARM: f32 = 1.0;

pub(super) struct Binder<'a> {
    pub name: &'a Located<String>,
    pub breed: &'a Breed,
    pub chart: &'a Chart<Configured>,
    pub reader: &'a Reader,
}

impl Binder<'_> {
    pub fn bind(
        &self,
        facts: &Arc<Facts>,
        intern: &mut dyn FnMut(&str) -> NameId,
    ) -> (Traits, Brain) {
        let mut compile = |condition: &_| {
            Guard::new(condition, &mut |operand, unit| {
                let threshold = operand.resolve(unit, &self.breed.values);
                threshold.unwrap_or_else(|(span, complaint)| {
                    if !operand
                        .value
                        .as_ref()
                        .is_some_and(|name| self.is_told_elsewhere(&name.value))
                    {
                        self.complain(span, complaint);
                    }
                    0.0
                })
            })
        };
        let machine = Machine::new(self.chart, &mut compile, intern);
        let duties: Vec<_> = self.chart.ids().map(|id| self.duty(id, intern)).collect();

        let mut traits = self.breed.traits.clone();
        let slotted = self.breed.slots.get("attack").and_then(|slot| slot.as_ref()?.range);
        let attacks = duties
            .iter()
            .filter_map(|duty| duty.action.as_ref().filter(|doing| doing.name != "heal")?.range);
        let shortest = attacks.reduce(f32::min);
        traits.attack_range = slotted.or(shortest).unwrap_or(traits.radius + ARM);
        traits.shortest_range = traits.attack_range.min(shortest.unwrap_or(f32::MAX));
        traits.pursues = duties.iter().any(|duty| duty.needs() == Needs::Path);
        traits.top_speed =
            duties.iter().map(|duty| duty.role.speed).fold(traits.run_speed, f32::max);
        traits.leash.watched = machine.reads(Fact::Leashed);
        let (evades, reasons) = (duties.iter().any(|duty| duty.role.evades), Reasons::new(intern));
        (traits, Brain { machine, duties, evades, facts: facts.clone(), reasons })
    }

    /// Whether a value is missing only because of a mistake that has an error of its own.
    fn is_told_elsewhere(&self, value: &str) -> bool {
        let slot = value.split('.').next().unwrap_or_default();
        let names_it =
            |doing: &Doing<_>| matches!(doing, Doing::Slot(named) if named.value == slot);
        match self.breed.slots.get(slot) {
            Some(filled) => filled.is_none(),
            None => {
                self.breed.spoilt.iter().any(|spoilt| spoilt == value)
                    || self.chart.states.iter().flat_map(|state| &state.doing).any(names_it)
            }
        }
    }

    fn duty(&self, id: StateId, intern: &mut dyn FnMut(&str) -> NameId) -> Duty {
        let state = self.chart.state(id);
        let (action, cooldown) = match (&state.doing, id) {
            (Some(Doing::Action(action)), _) => (Some(action.clone()), None),
            (Some(Doing::Slot(slot)), _) => {
                let filled = self.breed.slots.get(&slot.value);
                if filled.is_none() {
                    self.complain(
                        slot.span,
                        Complaint::unknown(
                            "slot",
                            &slot.value,
                            self.breed.slots.keys().map(|name| &**name),
                        ),
                    );
                }
                (filled.cloned().flatten(), Some(format!("slots.{}", slot.value)))
            }
            (None, StateId::DEAD) => {
                (Some(Configured { name: "dead", action: Arc::new(Dead), range: None }), None)
            }
            (None, StateId::ORDERED) => {
                (Some(Configured { name: "ordered", action: Arc::new(Ordered), range: None }), None)
            }
            (None, _) => (None, None),
        };
        let cooldown_key = intern(cooldown.as_ref().unwrap_or(&state.path.value));
        let hook = |hook: &Option<Configured>| hook.as_ref().map(|hook| hook.action.clone());
        let role =
            Role { speed: self.speed(id), once: state.once, evades: state.evade, cooldown_key };
        Duty { action, role, on_enter: hook(&state.on_enter), on_exit: hook(&state.on_exit) }
    }

    fn speed(&self, id: StateId) -> f32 {
        let lineage = self.chart.lineage(id);
        let Some(speed) = lineage.iter().rev().find_map(|&id| self.chart.state(id).speed.as_ref())
        else {
            return self.breed.traits.run_speed;
        };
        match &speed.value {
            Speed::Exactly(speed) => *speed,
            Speed::Named(name) => self.breed.speeds.get(name).copied().unwrap_or_else(|| {
                self.complain(
                    speed.span,
                    Complaint::unknown("speed", name, self.breed.speeds.keys().map(|name| &**name)),
                );
                0.0
            }),
        }
    }

    /// The place is in the machine, so the message names the archetype. A built-in machine cannot be
    /// mended, so then the archetype is marked instead.
    fn complain(&self, span: Span, mut complaint: Complaint) {
        complaint.message += &format!(" in archetype {}", quoted(&self.name.value));
        if span.is_built_in() {
            complaint.message +=
                &format!(", whose machine {} uses it", quoted(&self.chart.name.value));
            return self.reader.error(self.name.span, complaint);
        }
        self.reader.error_once(span, complaint);
    }
}
