//! How the events of a stored world are numbered, so that a host hears each exactly once.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Event, Tick};

/// The number of an event. It is written `EPOCH.TICK.INDEX`, in JSON too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Cursor {
    /// How many times a server had started on the data folder; 0 if nothing is stored.
    pub epoch: u32,
    /// The event's tick.
    pub tick: Tick,
    /// Its place among all the events of that tick, from 0.
    pub index: u32,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.epoch, self.tick, self.index)
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Cursor, Self::Err> {
        let read = || {
            let (epoch, rest) = text.split_once('.')?;
            let (tick, index) = rest.split_once('.')?;
            let (epoch, tick) = (epoch.parse().ok()?, Tick(tick.parse().ok()?));
            Some(Cursor { epoch, tick, index: index.parse().ok()? })
        };
        read().ok_or("a cursor is written EPOCH.TICK.INDEX, such as 1.900.0")
    }
}

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Cursor, Self::Error> {
        text.parse()
    }
}

impl From<Cursor> for String {
    fn from(cursor: Cursor) -> String {
        cursor.to_string()
    }
}

/// Stored events, which no crash can undo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventPage {
    /// In order, each with its cursor.
    pub events: Vec<Event>,
    /// What to ask after next time. `None` only while nothing is stored.
    pub next: Option<Cursor>,
    /// Whether more can be had at once.
    pub more: bool,
    /// Ticks after the cursor whose events are not stored, because they were pruned or the disk failed.
    pub missed_ticks: u64,
    /// The server's present epoch.
    pub epoch: u32,
    /// Every tick before this one is stored.
    pub durable_tick: Tick,
}

impl EventPage {
    #[doc(hidden)]
    pub fn new(epoch: u32, durable_tick: Tick, next: Option<Cursor>) -> EventPage {
        EventPage { events: Vec::new(), next, more: false, missed_ticks: 0, epoch, durable_tick }
    }
}
