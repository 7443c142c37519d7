//! What one caller may ask of the tick thread, whether over HTTP or over QUIC.

use std::time::Instant;

use serde_json::Value;
use throng_protocol::{Command, Query};

use super::inquiries::MAX_QUERIES;
use super::{Handle, MAX_BATCH, RequestPermit};
use crate::CommandError;
use crate::Limits;
use crate::base::rate::TokenBucket;

/// How many commands a query counts as.
const QUERY_COST: usize = 100;

pub(crate) struct Quota {
    bucket: TokenBucket,
    started: Instant,
}

impl Quota {
    pub fn new(limits: &Limits) -> Quota {
        let rate = limits.commands_per_s.into();
        Quota { bucket: TokenBucket::new(rate, rate), started: Instant::now() }
    }

    pub fn reserve_for_query<'a>(
        &mut self,
        tick: &'a Handle,
    ) -> Result<RequestPermit<'a>, CommandError> {
        self.reserve_for_batch(tick, QUERY_COST)
    }

    pub fn reserve_for_batch<'a>(
        &mut self,
        tick: &'a Handle,
        commands: usize,
    ) -> Result<RequestPermit<'a>, CommandError> {
        if commands > MAX_BATCH {
            return Err(CommandError::Refused(format!("a batch has at most {MAX_BATCH} commands")));
        }
        if !self.bucket.take(commands.max(1) as f64, self.started.elapsed().as_secs_f64()) {
            return Err(CommandError::TooFast);
        }
        tick.try_reserve()
    }
}

/// The commands of a JSON object or array.
pub(crate) fn read_batch(json: Value) -> Result<Vec<Command>, CommandError> {
    let values = one_or_many(json);
    let count = values.len();
    let read = |(index, value)| {
        Command::try_from(value).map_err(|cause| CommandError::at(index, count, cause))
    };
    values.into_iter().enumerate().map(read).collect()
}

/// The same for queries.
pub(crate) fn read_queries(json: Value) -> Result<Vec<Query>, CommandError> {
    let values = one_or_many(json);
    let count = values.len();
    if count > MAX_QUERIES {
        return Err(CommandError::Refused(format!("a batch has at most {MAX_QUERIES} queries")));
    }
    let read = |(index, value)| {
        Query::try_from(value).map_err(|cause| CommandError::of_query(index, count, cause))
    };
    values.into_iter().enumerate().map(read).collect()
}

fn one_or_many(json: Value) -> Vec<Value> {
    match json {
        Value::Array(values) => values,
        single => vec![single],
    }
}
