//! State machines as data.
//!
//! A [`Chart`] is a machine as its designer wrote it. Bound to an archetype's numbers, it becomes a
//! [`Machine`]: flat tables that all enemies of that archetype share. Nothing here knows what a
//! fact means or what an action does.

mod chart;
mod guard;
mod parse;
mod quiet;
mod table;
mod vocabulary;

pub(crate) use chart::{
    Chart, ChartRule, ChartState, Doing, Exit, MAX_DEPTH, MAX_STATES, Quirk, Speed, StateId,
    is_inside,
};
pub(crate) use guard::{Comparison, Condition, Guard, Operand};
use quiet::Quiet;
pub use table::Verdict;
pub(crate) use table::{Choice, Judge, Machine, Rule};
pub(crate) use vocabulary::{Fact, Signals, Vocabulary};
