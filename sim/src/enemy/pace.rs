//! How often an enemy thinks and moves.

use serde::{Deserialize, Serialize};

use crate::time::Ticks;

/// Small, because it is all that a tick reads of a dozing enemy.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Pace {
    /// The column and row of its tile when it last stirred.
    pub tile: [u16; 2],
    /// How many ticks it lives through in this one: 1 when awake, and 0 or many when dozing.
    pub steps: u8,
    /// Ticks that it has missed.
    pub missed: u8,
    /// Ticks for which it stays awake wherever it is.
    pub roused: u8,
    pub dozing: bool,
}

impl Pace {
    /// A new enemy lives through its first tick at once.
    pub const NEW: Pace = Pace { tile: [0; 2], steps: 1, missed: 0, roused: 1, dozing: false };

    /// Keeps it awake for the next ticks. Whatever reaches it during a tick finds it awake already.
    #[inline]
    pub fn rouse(&mut self) {
        self.roused = 64;
    }

    #[inline]
    pub fn elapsed(self) -> Ticks {
        Ticks(self.steps.into())
    }
}
