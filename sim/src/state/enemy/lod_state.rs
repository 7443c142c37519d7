//! How often an enemy thinks and moves.

use serde::{Deserialize, Serialize};

use super::{Nap, Vigil};
use crate::base::time::{TickRate, Ticks};

/// A small square of the map, as its column and its row.
pub(crate) type LodCell = glam::U16Vec2;

/// Small, because it is all that a tick reads to find who steps and who thinks.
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
        lod_cell: LodCell::ZERO,
        steps: 1,
        stepped: 0,
        roused: 1,
        dozing: false,
        nap: Nap::NONE,
        vigil: Vigil::Foes,
    };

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
