//! The last few transitions of each enemy, and who is flapping between states.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use throng_protocol::internal::IdHash;
use throng_protocol::{EntityId, Event, EventKind, Name, NameId, Tick};

/// Transitions kept for one enemy. One that makes this many within a second is flapping.
const KEPT: usize = 8;
/// Enemies in one generation. Two are kept, which bounds the memory at about 60 MB.
const GENERATION: usize = 1 << 17;

/// A change of state, in the words of `--events`.
#[derive(Debug, Serialize)]
pub(crate) struct Transition {
    tick: Tick,
    from: Name,
    to: Name,
    why: Name,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The low bits, which span years.
    tick: u32,
    /// From, to and why.
    names: [NameId; 3],
}

#[derive(Clone, Copy, Default)]
struct Biography {
    /// Newest first.
    entries: [Entry; KEPT],
    count: u8,
}

pub(crate) struct Biographies {
    /// When the young are many they become the old, so those who have long been quiet are forgotten.
    young: HashMap<EntityId, Biography, IdHash>,
    old: HashMap<EntityId, Biography, IdHash>,
    names: Vec<Option<Name>>,
    /// The last tick at which each was seen to flap.
    flapping: BTreeMap<EntityId, Tick>,
    window_ticks: u32,
    now: Tick,
}

impl Biographies {
    pub fn new(tick_rate: u32) -> Biographies {
        let (young, old, names, flapping, now) = Default::default();
        Biographies { young, old, names, flapping, window_ticks: tick_rate.max(KEPT as u32), now }
    }

    /// Takes in the events of a tick, and returns how many were transitions. A spawn is not one.
    pub fn record(&mut self, tick: Tick, events: &[Event]) -> u64 {
        self.now = tick;
        // A quick look at each first lets their cache misses overlap.
        let lives = events.iter().filter_map(|event| self.young.get(&event.who));
        std::hint::black_box(
            lives.fold(0, |all, life| all | life.entries[0].tick | life.entries[KEPT - 1].tick),
        );
        let mut transitions = 0;
        for event in events {
            match &event.kind {
                EventKind::Transition { from: Some(from), to, why } => {
                    let names = [from, to, why].map(|name| self.learn(name));
                    self.add(event.who, Entry { tick: tick.0 as u32, names });
                    transitions += 1;
                }
                EventKind::Despawn => {
                    _ = (self.young.remove(&event.who), self.old.remove(&event.who))
                }
                _ => {}
            }
        }
        self.flapping.retain(|_, last| tick.since(*last) < self.window_ticks.into());
        transitions
    }

    fn learn(&mut self, name: &Name) -> NameId {
        let index = usize::from(name.id().0);
        self.names.resize(self.names.len().max(index + 1), None);
        self.names[index].get_or_insert_with(|| name.clone()).id()
    }

    fn add(&mut self, who: EntityId, entry: Entry) {
        if self.young.len() >= GENERATION {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
        }
        let life =
            self.young.entry(who).or_insert_with(|| self.old.remove(&who).unwrap_or_default());
        life.entries.copy_within(..KEPT - 1, 1);
        (life.entries[0], life.count) = (entry, (life.count + 1).min(KEPT as u8));
        let span_ticks = entry.tick.wrapping_sub(life.entries[KEPT - 1].tick);
        if usize::from(life.count) == KEPT && span_ticks < self.window_ticks {
            self.flapping.insert(who, self.now);
        }
    }

    /// In id order.
    pub fn flapping(&self) -> impl ExactSizeIterator<Item = EntityId> {
        self.flapping.keys().copied()
    }

    /// Newest first.
    pub fn of(&self, who: EntityId) -> Vec<Transition> {
        let Some(life) = self.young.get(&who).or_else(|| self.old.get(&who)) else {
            return Vec::new();
        };
        let tell = |entry: &Entry| {
            let [from, to, why] = entry.names.map(|id| self.names[usize::from(id.0)].clone());
            let age = (self.now.0 as u32).wrapping_sub(entry.tick);
            Some(Transition {
                tick: Tick(self.now.0 - u64::from(age)),
                from: from?,
                to: to?,
                why: why?,
            })
        };
        life.entries[..life.count.into()].iter().filter_map(tell).collect()
    }
}
