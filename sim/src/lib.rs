//! Throng's deterministic world: enemies that sense, decide and find their way.

mod map;
mod random;

pub use random::Dice;

/// What Throng's own crates and tests share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::map::{Changes, Map, MapError, Medium, generate};
}
