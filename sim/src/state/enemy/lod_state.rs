//! How often an enemy thinks and moves.

use serde::{Deserialize, Serialize};

use super::{Nap, Vigil};
use crate::base::time::{TickRate, Ticks};

/// A small square of the map, as the number of its bit in a set of them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct LodCell(pub u32);

/// Small, because it is all that a tick reads of a dozing enemy.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct LodState {
    /// Where its last step ended. Whatever else moves it also rouses it.
    pub lod_cell: LodCell,
    /// How many ticks it lives through when it steps: 1 when awake, and many when dozing.
    pub steps: u8,
    /// The low bits of the last tick in which it stepped.
    pub stepped: u8,
    /// Ticks for which it stays awake wherever it is.
    pub roused: u8,
    pub dozing: bool,
    pub nap: Nap,
    pub vigil: Vigil,
}

impl LodState {
    /// A new enemy lives through its first tick at once.
    pub const NEW: LodState = LodState {
        lod_cell: LodCell(0),
        steps: 1,
        stepped: 0,
        roused: 1,
        dozing: false,
        nap: Nap::NONE,
        vigil: Vigil::Foes,
    };

    /// Keeps it awake for the next ticks. Whatever reaches it during a tick finds it awake already.
    #[inline]
    pub fn rouse(&mut self) {
        self.roused = 64;
        self.nap.end();
    }

    /// Keeps it awake for the next tick at least.
    #[inline]
    pub fn stir(&mut self) {
        self.roused = self.roused.max(1);
        self.nap.end();
    }

    /// Whether it saw a target when it last thought.
    #[inline(always)]
    pub fn is_engaged(self) -> bool {
        self.vigil == Vigil::None
    }

    /// The seconds that one step of motion covers.
    #[inline(always)]
    pub fn step_s(self, rate: TickRate) -> f32 {
        if self.dozing { rate.tick_s * f32::from(self.steps) } else { rate.step_s }
    }

    #[inline]
    pub fn elapsed(self) -> Ticks {
        Ticks(self.steps.into())
    }
}
