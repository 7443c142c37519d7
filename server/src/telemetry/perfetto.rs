//! Ticks in the Trace Event format, which Perfetto and Chromium's tracing page open.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use serde_json::json;

use super::TickTrace;

/// Writes a JSON array as it goes. The format lets a run that is cut short leave it open.
pub(crate) struct Perfetto {
    epoch: Instant,
}

impl Perfetto {
    pub fn begin(out: &mut impl Write) -> io::Result<Perfetto> {
        let args = json!({ "name": "throng" });
        write!(out, "[{}", json!({ "name": "process_name", "ph": "M", "pid": 1, "args": args }))?;
        Ok(Perfetto { epoch: Instant::now() })
    }

    pub fn tick(&self, out: &mut impl Write, trace: &TickTrace) -> io::Result<()> {
        // Whole microseconds, rounded at the ends, so that no child juts out of its parent.
        let us = |offset: Duration| (trace.started - self.epoch + offset).as_micros() as u64;
        let phases = trace.phases.iter().map(|phase| (phase.name, phase.start, phase.took));
        [("tick", Duration::ZERO, trace.took)].into_iter().chain(phases).try_for_each(
            |(name, start, took)| {
                let event = json!({
                    "name": name, "ph": "X", "pid": 1, "tid": 1,
                    "ts": us(start), "dur": us(start + took) - us(start),
                    "args": { "tick": trace.tick },
                });
                write!(out, ",\n{event}")
            },
        )
    }

    pub fn end(self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "]")
    }
}
