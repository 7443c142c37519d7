//! Throng's deterministic world: enemies that sense, decide and find their way.

mod map;
mod nav;
mod random;

pub use random::Dice;

/// What Throng's own crates and tests share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::map::{Changes, Map, MapError, Medium, Query, generate};
    pub use crate::nav::{
        Asker, CellPath, Expanded, Heading, Nav, NavSettings, NavStats, Notice, Planner, Priority,
        Profile, ProfileId, Route, Trip, Waits,
    };
}
