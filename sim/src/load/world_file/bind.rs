//! Joins an archetype to its machine: fills the slots, and folds its numbers into the guards.

use std::any::Any;
use std::sync::Arc;

use throng_protocol::NameId;

use super::archetype::UnboundArchetype;
use crate::base::keys::{Diagnostic, Located, Reader, Span, quoted};
use crate::behaviour::action::{
    Action, Alternative, Choose, ConfiguredAction, Dead, Needs, Ordered,
};
use crate::behaviour::actor::{ActionSettings, Actor};
use crate::behaviour::decide::{Brain, BuiltInReasons, Facts, Reaction, StateAction};
use crate::rules::archetype::ArchetypeStats;
use crate::rules::key::Key;
use crate::rules::machine::{Chart, Condition, Fact, Guard, LeafAction, Machine, Speed, StateId};

/// How far past its own body one with no attack must get, in metres.
const ARM: f32 = 1.0;

pub(super) struct MachineBinder<'a> {
    pub name: &'a Located<String>,
    pub unbound: &'a UnboundArchetype,
    pub chart: &'a Chart<ConfiguredAction>,
    pub reader: &'a Reader,
}

impl MachineBinder<'_> {
    pub fn bind(
        &self,
        facts: &Arc<Facts>,
        intern: &mut dyn FnMut(&str) -> NameId,
    ) -> (ArchetypeStats, Brain) {
        let machine = Machine::new(self.chart, &mut |condition| self.compile(condition), intern);
        let state_actions: Vec<_> =
            self.chart.ids().map(|id| self.state_action(id, facts, intern)).collect();

        let mut stats = self.unbound.stats.clone();
        let slotted = self.unbound.slots.get("attack").and_then(|slot| slot.as_ref()?.range);
        let attacks = state_actions.iter().filter_map(|state_action| {
            state_action.action.as_ref().filter(|doing| doing.name != "heal")?.range
        });
        let shortest = attacks.reduce(f32::min);
        stats.is_armed = slotted.or(shortest).is_some();
        stats.attack_range = slotted.or(shortest).unwrap_or(stats.radius + ARM);
        stats.shortest_range = stats.attack_range.min(shortest.unwrap_or(f32::MAX));
        stats.pursues =
            state_actions.iter().any(|state_action| state_action.needs() == Needs::Path);
        stats.top_speed = state_actions
            .iter()
            .map(|state_action| state_action.role.speed)
            .fold(stats.run_speed, f32::max);
        stats.leash.watched = machine.reads(Fact::Leashed);
        let (evades, reasons) = (
            state_actions.iter().any(|state_action| state_action.role.evades),
            BuiltInReasons::new(intern),
        );
        let (traits, mut states) = (&stats.traits, machine.states.iter().zip(&state_actions));
        let has_upkeep = states.any(|(state, own)| {
            state.has_polls || !own.reactions.is_empty() || !own.effects.every.is_empty()
        }) || !(traits.auras.is_empty()
            && traits.every.is_empty()
            && traits.lifetime.is_none())
            || traits.breaches()
            || stats.sight.knows
            || stats.threat.half_life_s.is_some();
        if !stats.has_body() {
            self.check_that_it_needs_no_body(&state_actions);
        }
        (stats, Brain { machine, state_actions, evades, has_upkeep, facts: facts.clone(), reasons })
    }

    fn check_that_it_needs_no_body(&self, state_actions: &[StateAction]) {
        for (id, own) in self.chart.ids().zip(state_actions).filter(|(id, _)| !id.is_built_in()) {
            if let Some(doing) =
                own.action.as_ref().filter(|doing| doing.is_built_in && doing.name != "wait")
            {
                let cause =
                    Diagnostic::new(format!("`{}` needs a body, and there is none", doing.name));
                self.complain(
                    self.chart.state(id).path.span,
                    cause.help("use `wait`, and effects"),
                );
            }
        }
    }

    fn compile(&self, condition: &Condition) -> Guard {
        let guard = Guard::new(condition, &mut |operand, unit| {
            operand.resolve(unit, &self.unbound.values).unwrap_or_else(|(span, diagnostic)| {
                if !operand.value.as_ref().is_some_and(|name| self.is_told_elsewhere(&name.value)) {
                    self.complain(span, diagnostic);
                }
                0.0
            })
        });
        let lacks = |key| !self.unbound.slots.keys().any(|slot| Key::of(slot) == key);
        if guard.thresholds().any(|(fact, _)| matches!(fact, Fact::Ready(key) if lacks(key))) {
            self.complain(
                self.chart.name.span,
                "a guard asks whether a slot is `ready`, and there is no such slot".into(),
            );
        }
        guard
    }

    fn slot(&self, slot: &Located<String>) -> Option<ConfiguredAction> {
        let filled = self.unbound.slots.get(&slot.value);
        if filled.is_none() {
            let known = self.unbound.slots.keys().map(|name| &**name);
            self.complain(slot.span, Diagnostic::unknown("slot", &slot.value, known));
        }
        filled.cloned().flatten()
    }

    /// Gives a `choose` the slots that it names. Any other action is whole already.
    fn complete(
        &self,
        doing: ConfiguredAction,
        depth: usize,
        facts: &Arc<Facts>,
        intern: &mut dyn FnMut(&str) -> NameId,
    ) -> ConfiguredAction {
        let Some(Choose { written, .. }) = (&*doing.action as &dyn Any).downcast_ref() else {
            return doing;
        };
        let (mut alternatives, mut range) = (Vec::new(), None::<f32>);
        for (slot, condition, weight) in written {
            let Some(filled) = self.slot(slot) else { continue };
            if filled.name == doing.name {
                self.complain(slot.span, "`choose` cannot choose another `choose`".into());
            }
            let is_attack = matches!(filled.action.needs(), Needs::TargetWithin(_));
            range = range.into_iter().chain(filled.range.filter(|_| is_attack)).reduce(f32::min);
            let guard = condition.as_ref().map(|condition| {
                let (guard, facts) = (self.compile(condition), facts.clone());
                Box::new(move |me: &Actor| facts.hold(&guard, me, depth)) as _
            });
            let (slot, cooldown_key) =
                (intern(&slot.value), intern(&format!("slots.{}", slot.value)));
            alternatives.push(Alternative {
                action: filled.action,
                slot,
                cooldown_key,
                guard,
                weight: *weight,
            });
        }
        ConfiguredAction {
            action: Arc::new(Choose { written: Vec::new(), alternatives }),
            range,
            ..doing
        }
    }

    fn reactions(&self, leaf: StateId, intern: &mut dyn FnMut(&str) -> NameId) -> Vec<Reaction> {
        let lineage = self.chart.lineage(leaf);
        let inner = lineage
            .iter()
            .enumerate()
            .map(|(depth, &id)| (Some(id), depth, &self.chart.state(id).reactions));
        let lists = [(None, lineage.len() - 1, &self.chart.reactions)].into_iter().chain(inner);
        let mut reactions = Vec::new();
        for (owner, depth, list) in
            lists.filter(|_| !leaf.is_built_in() && self.chart.state(leaf).initial.is_none())
        {
            for (place, written) in list.iter().enumerate() {
                let twins =
                    list[..place].iter().filter(|earlier| earlier.text == written.text).count();
                let path = owner.map_or("", |id| &self.chart.state(id).path.value);
                reactions.push(Reaction {
                    owner,
                    depth,
                    why: intern(&written.text),
                    on: written.on,
                    guard: self.compile(&written.condition),
                    cooldown: written.cooldown,
                    cooldown_key: intern(&format!("{path}: {} #{twins}", written.text)),
                    then: written.then,
                });
            }
        }
        reactions
    }

    /// Whether a value is missing only because of a mistake that has an error of its own.
    fn is_told_elsewhere(&self, value: &str) -> bool {
        let slot = value.split('.').next().unwrap_or_default();
        let names_it =
            |doing: &LeafAction<_>| matches!(doing, LeafAction::Slot(named) if named.value == slot);
        match self.unbound.slots.get(slot) {
            Some(filled) => filled.is_none(),
            None => {
                self.unbound.spoilt.iter().any(|spoilt| spoilt == value)
                    || self.chart.states.iter().flat_map(|state| &state.doing).any(names_it)
            }
        }
    }

    fn state_action(
        &self,
        id: StateId,
        facts: &Arc<Facts>,
        intern: &mut dyn FnMut(&str) -> NameId,
    ) -> StateAction {
        let state = self.chart.state(id);
        let built_in = |name, action: Arc<dyn Action>| ConfiguredAction {
            name,
            action,
            is_built_in: true,
            range: None,
        };
        let (action, slot) = match (&state.doing, id) {
            (Some(LeafAction::Action(action)), _) => (Some(action.clone()), None),
            (Some(LeafAction::Slot(slot)), _) => (self.slot(slot), Some(&slot.value)),
            (None, StateId::DEAD) => (Some(built_in("dead", Arc::new(Dead))), None),
            (None, StateId::ORDERED) => (Some(built_in("ordered", Arc::new(Ordered))), None),
            (None, _) => (None, None),
        };
        let action = action
            .map(|doing| self.complete(doing, self.chart.lineage(id).len() - 1, facts, intern));
        let cooldown_key =
            intern(&slot.map_or(state.path.value.clone(), |slot| format!("slots.{slot}")));
        let hook = |hook: &Option<ConfiguredAction>| hook.as_ref().map(|hook| hook.action.clone());
        let role = ActionSettings {
            speed: self.speed(id),
            once: state.once,
            evades: state.evade,
            cooldown_key,
            slot: intern(slot.unwrap_or(&state.path.value)),
        };
        StateAction {
            action,
            role,
            on_enter: hook(&state.on_enter),
            on_exit: hook(&state.on_exit),
            effects: state.effects.clone(),
            reactions: self.reactions(id, intern),
        }
    }

    fn speed(&self, id: StateId) -> f32 {
        let lineage = self.chart.lineage(id);
        let Some(speed) = lineage.iter().rev().find_map(|&id| self.chart.state(id).speed.as_ref())
        else {
            return self.unbound.stats.run_speed;
        };
        match &speed.value {
            Speed::Exactly(speed) => *speed,
            Speed::Named(name) => self.unbound.speeds.get(name).copied().unwrap_or_else(|| {
                self.complain(
                    speed.span,
                    Diagnostic::unknown(
                        "speed",
                        name,
                        self.unbound.speeds.keys().map(|name| &**name),
                    ),
                );
                0.0
            }),
        }
    }

    /// The place is in the machine, so the message names the archetype. A built-in machine cannot
    /// be mended, so then the archetype is marked instead.
    fn complain(&self, span: Span, mut diagnostic: Diagnostic) {
        diagnostic.message += &format!(" in archetype {}", quoted(&self.name.value));
        if span.is_built_in() {
            diagnostic.message +=
                &format!(", whose machine {} uses it", quoted(&self.chart.name.value));
            return self.reader.error(self.name.span, diagnostic);
        }
        self.reader.error_once(span, diagnostic);
    }
}
