//! The ticks in which a mind has nothing to do.
//!
//! One that naps still moves, and still looks out for a target. It thinks again at a deadline, or as
//! soon as anything reaches it.

use serde::{Deserialize, Serialize};

use crate::base::time::{TickRate, Ticks};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Nap {
    /// How many more ticks it skips.
    left: u8,
    /// Those that it has skipped, and that its clocks do not show yet.
    owed: u8,
    /// The same, for its action.
    missed: u8,
}

/// What one that naps looks out for, besides wards.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Vigil {
    /// It has a target in sight already.
    None,
    Foes,
    FoesAndFire,
}

impl Nap {
    pub const NONE: Nap = Nap { left: 0, owed: 0, missed: 0 };

    /// How many ticks one skips who thinks once in so many seconds.
    #[inline]
    pub fn ticks(rate: TickRate, seconds: f32) -> u8 {
        (rate.period(seconds) - 1).min(u8::MAX.into()) as u8
    }

    /// Skips so many ticks, or as many as it can count.
    #[inline(always)]
    pub fn new(ticks: u32) -> Nap {
        Nap { left: ticks.min(u8::MAX.into()) as u8, ..Nap::NONE }
    }

    #[inline(always)]
    pub fn shorten(&mut self, most: u8) {
        self.left = self.left.min(most);
    }

    #[inline(always)]
    pub fn end(&mut self) {
        self.left = 0;
    }

    #[inline(always)]
    pub fn is_over(self) -> bool {
        self.left == 0
    }

    #[inline(always)]
    pub fn left(self) -> u8 {
        self.left
    }

    /// Whether it has skipped this tick.
    #[inline(always)]
    pub fn has_skipped(self) -> bool {
        self.owed > 0
    }

    /// Skips this tick, unless the nap is over.
    #[inline(always)]
    pub fn go_on(&mut self) {
        let skips = u8::from(self.left > 0);
        (self.left, self.owed) = (self.left - skips, self.owed.saturating_add(skips));
    }

    /// The time to add to its clocks, once.
    #[inline(always)]
    pub fn settle(&mut self) -> Ticks {
        let owed = std::mem::take(&mut self.owed);
        self.missed = self.missed.saturating_add(owed);
        Ticks(owed.into())
    }

    /// The time that passed between its last thought and this tick.
    #[inline(always)]
    pub fn missed(self) -> Ticks {
        Ticks(self.missed.into())
    }
}
