//! What a tick tells its caller.

use std::time::Duration;

use throng_protocol::{Event, Tick};

/// Room for this many events is always kept. The room that a burst needed, as in a world's first
/// tick, is given back.
const KEPT_EVENTS: usize = 4096;

/// What happened in one tick.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TickReport {
    /// Which tick.
    pub tick: Tick,
    /// Its events: those of its commands first, and then each enemy's, in id order.
    pub events: Vec<Event>,
    phases: Vec<(&'static str, Duration)>,
    /// How many the tick before had.
    earlier_events: usize,
}

impl TickReport {
    /// How long each phase took, in the order in which they ran. Each is also a `tracing` span.
    pub fn phases(&self) -> &[(&'static str, Duration)] {
        &self.phases
    }

    pub(super) fn begin(&mut self, tick: Tick) {
        self.tick = tick;
        self.phases.clear();
        let usual =
            std::mem::replace(&mut self.earlier_events, self.events.len()).min(self.events.len());
        self.events.clear();
        self.events.shrink_to(KEPT_EVENTS.max(4 * usual));
    }

    pub(super) fn time(&mut self, phase: &'static str, took: Duration) {
        self.phases.push((phase, took));
    }

    pub(super) fn end(&mut self, events: &mut Vec<Event>) {
        std::mem::swap(&mut self.events, events);
    }
}
