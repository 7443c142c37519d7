//! Estimates the server's clock from when its datagrams arrive, and how far behind it to draw.

/// The least and the most by which drawing trails the arrivals.
const MIN_DELAY_TICKS: f64 = 1.5;
const MAX_DELAY_S: f64 = 0.5;
/// How much faster or slower than real time the drawn time may run while it adjusts.
const MAX_SLEW: f64 = 0.1;
/// An error greater than this is a stall or a pause, and the clock jumps.
const JUMP_S: f64 = 1.0;
/// Drawing stops this far past the newest tick.
const MAX_LEAD_TICKS: f64 = 2.0;

/// Times are the caller's, in seconds. All else is in ticks.
pub(super) struct Clock {
    tick_rate: f64,
    newest: Option<(u64, f64)>,
    /// The tick that arrives at time 0, on average.
    offset: f64,
    /// The mean error of that estimate.
    jitter: f64,
    /// The mean number of ticks that are missing between two arrivals.
    gaps: f64,
    /// The tick that is drawn at time 0. It follows `offset` less the delay, slowly.
    drawn_offset: f64,
}

impl Clock {
    pub fn new(tick_rate: u32) -> Clock {
        let tick_rate = tick_rate.into();
        Clock { tick_rate, newest: None, offset: 0.0, jitter: 0.0, gaps: 0.0, drawn_offset: 0.0 }
    }

    /// From now on this many ticks come in a second. The drawn time does not jump.
    pub fn set_rate(&mut self, tick_rate: f64) {
        let shift = self.newest.map_or(0.0, |(_, then_s)| then_s * (self.tick_rate - tick_rate));
        (self.offset, self.drawn_offset) = (self.offset + shift, self.drawn_offset + shift);
        self.tick_rate = tick_rate;
    }

    pub fn observe(&mut self, tick: u64, now_s: f64) {
        if self.newest.is_some_and(|(newest, _)| tick <= newest) {
            return;
        }
        let error = tick as f64 - now_s * self.tick_rate - self.offset;
        match self.newest.filter(|_| error.abs() < JUMP_S * self.tick_rate) {
            Some((newest, _)) => {
                self.drawn_offset = self.drawn_offset_at(now_s);
                self.offset += error / 16.0;
                self.jitter += (error.abs() - self.jitter) / 16.0;
                self.gaps += ((tick - newest - 1).min(4) as f64 - self.gaps) / 32.0;
            }
            None => {
                self.offset += error;
                self.drawn_offset = self.offset - self.delay_ticks();
            }
        }
        self.newest = Some((tick, now_s));
    }

    pub fn delay_ticks(&self) -> f64 {
        (MIN_DELAY_TICKS + 3.0 * self.jitter + 4.0 * self.gaps).min(MAX_DELAY_S * self.tick_rate)
    }

    fn drawn_offset_at(&self, now_s: f64) -> f64 {
        let elapsed_s = self.newest.map_or(0.0, |(_, then_s)| now_s - then_s);
        let slew = (elapsed_s * self.tick_rate * MAX_SLEW).max(0.0);
        self.drawn_offset
            + (self.offset - self.delay_ticks() - self.drawn_offset).clamp(-slew, slew)
    }

    /// The tick that is arriving now.
    pub fn arriving(&self, now_s: f64) -> f64 {
        now_s * self.tick_rate + self.offset
    }

    /// The tick to draw now.
    pub fn drawn(&self, now_s: f64) -> f64 {
        let limit = self.newest.map_or(0.0, |(newest, _)| newest as f64 + MAX_LEAD_TICKS);
        (now_s * self.tick_rate + self.drawn_offset_at(now_s)).min(limit).max(0.0)
    }
}
