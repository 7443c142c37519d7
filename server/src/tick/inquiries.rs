//! Batches of queries, which are answered a few at a time in the lulls between ticks.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_protocol::replication::QuantisedFrame;
use throng_protocol::{Answer, Query};
use throng_sim::Sim;
use tokio::sync::oneshot;

use crate::CommandError;

/// In one batch.
pub(crate) const MAX_QUERIES: usize = 4096;
/// The entities in all its answers. Eight corners of a path count as one.
const MAX_LISTED: usize = 16_384;
const MAX_WAITING: usize = 256;
/// For each thread, at a time.
const SLICE: usize = 8;

pub(super) struct Inquiry {
    queries: Vec<Query>,
    /// The latest last.
    frames: Vec<Arc<QuantisedFrame>>,
    answers: Vec<Answer>,
    listed: usize,
    since: Instant,
    reply: oneshot::Sender<Result<Vec<Answer>, CommandError>>,
}

impl Inquiry {
    pub fn new(
        queries: Vec<Query>,
        frames: Vec<Arc<QuantisedFrame>>,
        reply: oneshot::Sender<Result<Vec<Answer>, CommandError>>,
    ) -> Inquiry {
        Inquiry { queries, frames, answers: Vec::new(), listed: 0, since: Instant::now(), reply }
    }

    fn answer_some(&mut self, sim: &Sim) -> Result<(), CommandError> {
        let past = |ticks_ago: u32, from, to| {
            let tick = sim.tick().0.checked_sub(1 + u64::from(ticks_ago))?;
            let then = self.frames.iter().rfind(|then| then.frame.tick.0 <= tick)?;
            Some(then.figures_along(from, to).collect())
        };
        let (first, count) = (self.answers.len(), self.queries.len());
        let slice = &self.queries[first..count.min(first + SLICE * rayon::current_num_threads())];
        let answers = sim
            .query_from(first, slice, &past)
            .map_err(|cause| CommandError::of_query(cause.index, count, cause))?;
        let weight = |answer: &Answer| match answer {
            Answer::Entities { entities, .. } => entities.len(),
            Answer::Path { points: Some(points), .. } => points.len() / 8,
            _ => 0,
        };
        self.listed += answers.iter().map(weight).sum::<usize>();
        self.answers.extend(answers);
        let too_many = || {
            format!(
                "the answers to one batch list at most {MAX_LISTED} entities; split it, or give `most`"
            )
        };
        if self.listed > MAX_LISTED { Err(CommandError::Refused(too_many())) } else { Ok(()) }
    }
}

#[derive(Default)]
pub(super) struct Inquiries(VecDeque<Inquiry>);

impl Inquiries {
    pub fn add(&mut self, inquiry: Inquiry) {
        match self.0.len() < MAX_WAITING {
            true => self.0.push_back(inquiry),
            false => _ = inquiry.reply.send(Err(CommandError::Busy)),
        }
    }

    /// For how long the oldest has waited; `None` if none does.
    pub fn waited(&self) -> Option<Duration> {
        Some(self.0.front()?.since.elapsed())
    }

    /// Answers the oldest first, until none is left or it is time.
    pub fn answer_until(&mut self, sim: &Sim, until: Instant) {
        while Instant::now() < until
            && let Some(mut inquiry) = self.0.pop_front()
        {
            match inquiry.answer_some(sim) {
                Ok(()) if inquiry.answers.len() < inquiry.queries.len() => {
                    self.0.push_front(inquiry)
                }
                outcome => _ = inquiry.reply.send(outcome.map(|()| inquiry.answers)),
            }
        }
    }
}
