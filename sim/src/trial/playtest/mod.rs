//! Plays a world against bots, and tells a designer how it went.

mod bot;
mod outcome;
mod report;
mod run;
mod trouble;
mod wayfinder;

pub use bot::Style;
pub use outcome::{Ending, Finding, Outcome};
pub use report::{ArchetypeReport, Difference, Report, SlotReport, StyleReport};
pub use run::{Run, Terms};
