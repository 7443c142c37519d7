//! Lengths of game time.

use serde::{Deserialize, Serialize};

/// A length of time, in ticks. Timers count down in these, so none depends on the date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ticks(pub u32);

impl Ticks {
    /// No time.
    pub const ZERO: Ticks = Ticks(0);
    /// Longer than anything lasts.
    pub const FOR_EVER: Ticks = Ticks(u32::MAX);

    /// The fewest ticks that last `seconds`.
    #[inline]
    pub(crate) fn from_seconds(seconds: f32, tick_rate: u32) -> Ticks {
        // 1.2 s at 30 Hz is 36 ticks, though the product of the floats is a hair more.
        let ticks = f64::from(seconds) * f64::from(tick_rate) * (1.0 - 1e-6);
        let whole = ticks as u32;
        Ticks(whole.saturating_add(u32::from(f64::from(whole) < ticks)))
    }

    /// Takes `elapsed` off a timer, and says whether it has run out.
    #[inline]
    pub fn count_down(&mut self, elapsed: Ticks) -> bool {
        self.0 = self.0.saturating_sub(elapsed.0);
        self.is_zero()
    }

    /// Adds `elapsed` to a stopwatch.
    #[inline]
    pub fn count_up(&mut self, elapsed: Ticks) {
        self.0 = self.0.saturating_add(elapsed.0);
    }

    /// Whether this is no time at all.
    #[inline]
    pub fn is_zero(self) -> bool {
        self.0 == 0
    }
}

/// A world's tick rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TickRate {
    pub per_s: u32,
    pub tick_s: f32,
    /// Bodies move this many times in a tick, so that a crowd flows alike at a low rate.
    pub steps: u32,
    pub step_s: f32,
}

impl TickRate {
    pub fn new(per_s: u32) -> TickRate {
        const STEPS_PER_S: u32 = 30;
        let (tick_s, steps) =
            (1.0 / per_s as f32, ((STEPS_PER_S + per_s / 2) / per_s.max(1)).max(1));
        TickRate { per_s, tick_s, steps, step_s: tick_s / steps as f32 }
    }

    #[inline]
    pub fn ticks(self, seconds: f32) -> Ticks {
        Ticks::from_seconds(seconds, self.per_s)
    }

    /// The ticks from one turn of a periodic task to the next: the nearest count, and at least 1.
    #[inline]
    pub fn period(self, seconds: f32) -> u32 {
        ((seconds * self.per_s as f32 + 0.5) as u32).max(1)
    }

    #[inline]
    pub fn seconds(self, ticks: Ticks) -> f32 {
        ticks.0 as f32 / self.per_s as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_rounds_up_but_not_for_float_noise() {
        let ticks = |seconds| TickRate::new(30).ticks(seconds).0;
        assert_eq!([0.0, 0.01, 0.3, 1.2, 1.21, 600.0].map(ticks), [0, 1, 9, 36, 37, 18_000]);
    }
}
