//! State machines as data.
//!
//! A [`Chart`] is a machine as its designer wrote it. Bound to an archetype's numbers, it becomes a
//! [`Machine`]: flat tables that all enemies of that archetype share. Nothing here knows what a
//! fact means or what an action does.

mod chart;
mod guard;
mod idle_bounds;
mod parse;
mod table;
mod vocabulary;

pub(crate) use chart::{
    AllowedLint, Chart, ChartReaction, ChartRule, ChartState, Exit, LeafAction, MAX_DEPTH,
    MAX_STATES, Speed, StateEffects, StateId, is_inside,
};
pub(crate) use guard::{Comparison, Condition, Guard, Operand};
pub(crate) use idle_bounds::Drift;
use idle_bounds::IdleBounds;
pub use table::Verdict;
pub(crate) use table::{Blackboard, Choice, Machine, Rule};
pub(crate) use vocabulary::{Fact, Signals, Trait, Vocabulary};
