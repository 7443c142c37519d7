//! The times of one tick. Whether it is worth keeping is known only at its end.

use std::time::{Duration, Instant};

use throng_protocol::Tick;
use throng_sim::TickReport;

/// One tick and its phases, which follow each other without a gap.
#[derive(Clone, Debug)]
pub struct TickTrace {
    pub(crate) tick: Tick,
    pub(crate) started: Instant,
    pub(crate) took: Duration,
    /// The time that commands and queries took since the tick before. It is not part of `took`.
    pub(crate) requests: Duration,
    pub(crate) phases: Vec<Phase>,
    /// Whether it ended after the next was due, which a late start can cause too.
    pub(crate) late: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Phase {
    pub name: &'static str,
    /// From the start of the tick.
    pub start: Duration,
    pub took: Duration,
}

impl TickTrace {
    /// Starts the clock.
    pub fn start(tick: Tick) -> TickTrace {
        let (took, requests, phases) = (Duration::ZERO, Duration::ZERO, Vec::with_capacity(16));
        TickTrace { tick, started: Instant::now(), took, requests, phases, late: false }
    }

    /// Ends a phase that began when the last one ended.
    pub fn lap(&mut self, name: &'static str) {
        self.push(name, self.started.elapsed().saturating_sub(self.took));
    }

    /// Adds the phases of a step that has just ended.
    pub fn stepped(&mut self, report: &TickReport) {
        report.phases().iter().for_each(|&(name, took)| self.push(name, took));
    }

    fn push(&mut self, name: &'static str, took: Duration) {
        self.phases.push(Phase { name, start: self.took, took });
        self.took += took;
    }
}
