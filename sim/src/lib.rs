//! Throng's deterministic world: enemies that sense, decide and find their way.

mod random;

pub use random::Dice;
