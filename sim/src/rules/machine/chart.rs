//! A machine as its designer wrote it, with every name resolved but no archetype's numbers.

use serde::{Deserialize, Serialize};

use super::{Condition, Signals};
use crate::base::keys::{Located, Span};
use crate::base::time::Ticks;
use crate::rules::key::Effects;

/// How deep states nest.
pub(crate) const MAX_DEPTH: usize = 6;
/// In one machine.
pub(crate) const MAX_STATES: usize = 250;

/// A state's place in its machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct StateId(pub u8);

impl StateId {
    /// Built in: terminal, and outranks everything.
    pub const DEAD: StateId = StateId(0);
    /// Built in: walking where `move_to` said.
    pub const ORDERED: StateId = StateId(1);
    /// The paths of the built-in states, which come first in every machine.
    pub const BUILT_IN: [&str; 2] = ["dead", "ordered"];

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub fn is_built_in(self) -> bool {
        self <= StateId::ORDERED
    }
}

/// `A` is whatever stands for an action.
#[derive(Clone, Debug)]
pub(crate) struct Chart<A> {
    pub name: Located<String>,
    pub initial: StateId,
    /// The any-state rules.
    pub rules: Vec<ChartRule>,
    pub reactions: Vec<ChartReaction>,
    pub states: Vec<ChartState<A>>,
}

#[derive(Clone, Debug)]
pub(crate) struct ChartState<A> {
    pub path: Located<String>,
    pub parent: Option<StateId>,
    /// A super-state's first child; `None` in a leaf.
    pub initial: Option<StateId>,
    pub resume: bool,
    pub doing: Option<LeafAction<A>>,
    pub on_enter: Option<A>,
    pub on_exit: Option<A>,
    pub effects: StateEffects,
    pub reactions: Vec<ChartReaction>,
    pub speed: Option<Located<Speed>>,
    pub once: bool,
    pub evade: bool,
    pub commit: bool,
    pub timeout: Option<Ticks>,
    pub enter_if: Option<(Located<String>, Condition)>,
    pub rules: Vec<ChartRule>,
    pub done: Option<Exit>,
    pub failed: Option<Exit>,
    pub allowed: Vec<AllowedLint>,
}

/// What a state can be excused for, when the designer means it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AllowedLint {
    Unreachable,
    DeadEnd,
    Flapping,
}

/// Whether a path is that of a state somewhere inside another.
pub(crate) fn is_inside(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.starts_with('/'))
}

/// Where `done` or `failed` leads.
pub(crate) type Exit = Located<StateId>;

#[derive(Clone, Debug)]
pub(crate) enum Speed {
    /// Whatever the archetype has under this name.
    Named(String),
    Exactly(f32),
}

/// What a leaf does.
#[derive(Clone, Debug)]
pub(crate) enum LeafAction<A> {
    Action(A),
    /// Whatever the archetype has put in this slot.
    Slot(Located<String>),
}

#[derive(Clone, Debug)]
pub(crate) struct ChartRule {
    /// The rule in words: the reason of its transitions.
    pub text: String,
    pub span: Span,
    pub on: Signals,
    pub condition: Condition,
    pub cooldown: Ticks,
    pub then: Effects,
    pub to: StateId,
}

/// A rule that has effects, and leads nowhere.
#[derive(Clone, Debug)]
pub(crate) struct ChartReaction {
    pub text: String,
    pub on: Signals,
    pub condition: Condition,
    pub cooldown: Ticks,
    pub then: Effects,
}

/// What a state does to the world, and when.
#[derive(Clone, Debug, Default)]
pub(crate) struct StateEffects {
    pub on_enter: Effects,
    pub on_exit: Effects,
    pub on_done: Effects,
    pub on_failed: Effects,
    pub every: Vec<(Ticks, Effects)>,
}

impl<A> ChartState<A> {
    /// A leaf that does nothing.
    pub fn new(path: Located<String>) -> ChartState<A> {
        ChartState {
            path,
            parent: None,
            initial: None,
            resume: false,
            doing: None,
            on_enter: None,
            on_exit: None,
            effects: StateEffects::default(),
            reactions: Vec::new(),
            speed: None,
            once: false,
            evade: false,
            commit: false,
            timeout: None,
            enter_if: None,
            rules: Vec::new(),
            done: None,
            failed: None,
            allowed: Vec::new(),
        }
    }
}

impl<A> Chart<A> {
    /// One with only the built-in states.
    pub fn empty(name: Located<String>) -> Chart<A> {
        let state = |path: &str| ChartState::new(Located { value: path.into(), span: name.span });
        Chart {
            states: StateId::BUILT_IN.map(state).into(),
            name,
            initial: StateId::DEAD,
            reactions: Vec::new(),
            rules: Vec::new(),
        }
    }

    pub fn state(&self, id: StateId) -> &ChartState<A> {
        &self.states[id.index()]
    }

    pub fn ids(&self) -> impl Iterator<Item = StateId> + use<A> {
        (0..self.states.len() as u8).map(StateId)
    }

    /// The state's ancestors from the outside in, and then itself.
    pub fn lineage(&self, id: StateId) -> Vec<StateId> {
        let mut lineage: Vec<_> =
            std::iter::successors(Some(id), |&id| self.state(id).parent).collect();
        lineage.reverse();
        lineage
    }
}
