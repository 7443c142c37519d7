//! The body of a journal's record: all that happened between two syncs.

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use throng_protocol::wire::{read_events, write_events};
use throng_protocol::{Event, EventKind, Name, Names, Tick};

use super::ledger::{Batch, Purpose};
use super::record::{Head, Kind, encode, record};

/// A group is closed once it holds this much, or spans this many ticks. So no small record can ask
/// for an endless replay.
const FULL_BYTES: usize = 4 << 20;
const MAX_TICKS: u64 = 1024;
/// Nor can one ask for much more memory than its bytes take.
const MAX_ITEMS: usize = 1 << 16;

/// This is a stored format: new variants go last.
#[derive(Serialize, Deserialize)]
pub enum Entry {
    /// A batch, as JSON.
    Commands(Purpose, String),
    /// The events of the tick that has just run, as the wire has them.
    Events(Vec<u8>),
    /// The world's pulse.
    Pulse(u64),
    /// The world's hash, at the end of a run.
    Hash(u64),
    /// A server has started.
    Epoch,
}

/// Entries, each with the tick that ran next.
#[derive(Default)]
pub struct Group {
    /// Only those that its events use, so that a group can be read alone.
    names: Names,
    pub entries: Vec<(Tick, Entry)>,
    pub ticks: [Tick; 2],
    bytes: usize,
}

impl Group {
    pub fn starting_at(tick: Tick) -> Group {
        Group { ticks: [tick; 2], ..Group::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.ticks[0] == self.ticks[1]
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= FULL_BYTES
            || self.entries.len() >= MAX_ITEMS
            || self.ticks[1].since(self.ticks[0]) >= MAX_TICKS
    }

    pub fn add(&mut self, entry: Entry) {
        self.entries.push((self.ticks[1], entry));
    }

    pub fn add_batch(&mut self, batch: Batch) {
        let json = serde_json::to_string(&batch.commands).expect("commands are plain data");
        self.bytes += json.len();
        self.add(Entry::Commands(batch.purpose, json));
    }

    pub fn add_tick(&mut self, events: &[Event]) {
        self.ticks[1] = self.ticks[1] + 1;
        if !events.is_empty() {
            let mut bytes = Vec::new();
            events.iter().for_each(|event| self.write_event(&mut bytes, event));
            self.bytes += bytes.len();
            self.add(Entry::Events(bytes));
        }
    }

    fn write_event(&mut self, out: &mut Vec<u8>, event: &Event) {
        let mut event = event.clone();
        if let EventKind::Transition { from, to, why } = &mut event.kind {
            let mut rename = |name: &mut Name| {
                let id = self.names.intern(name).unwrap_or_default();
                *name = self.names.get(id).clone();
            };
            from.iter_mut().chain([to, why]).for_each(&mut rename);
        }
        write_events(out, &[event]);
    }

    pub fn to_record(&self, serial: u64) -> Vec<u8> {
        record(Kind::Group, serial, self.ticks, &encode(&(self.names.all(), &self.entries)))
    }

    pub fn read(head: &Head, body: &[u8]) -> anyhow::Result<Group> {
        let (names, rest) = take_list::<&str>(body)?;
        let (entries, _) = take_list::<(Tick, Entry)>(rest)?;
        let [from, to] = head.ticks;
        let ticks = [from].into_iter().chain(entries.iter().map(|(tick, _)| *tick)).chain([to]);
        ensure!(ticks.is_sorted() && to.since(from) <= MAX_TICKS, "its ticks are out of order");
        let mut group = Group { entries, ticks: head.ticks, ..Group::default() };
        names.iter().for_each(|name| _ = group.names.intern(name));
        Ok(group)
    }

    /// The events of each tick that had any.
    pub fn events(&self, from: Tick) -> impl Iterator<Item = anyhow::Result<Vec<Event>>> {
        self.entries.iter().filter_map(move |(next, entry)| {
            let (Entry::Events(bytes), true) = (entry, *next > from) else { return None };
            let tick = Tick(next.0 - 1);
            let events = read_events(bytes, tick, &self.names);
            Some(events.with_context(|| format!("the events of tick {tick} cannot be read")))
        })
    }
}

fn take_list<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> anyhow::Result<(Vec<T>, &'a [u8])> {
    let count: usize = postcard::take_from_bytes(bytes)?.0;
    ensure!(count <= MAX_ITEMS, "it holds too many entries");
    Ok(postcard::take_from_bytes(bytes)?)
}
