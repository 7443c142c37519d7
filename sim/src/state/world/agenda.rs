//! The effects that wait to be carried out.

use std::collections::{BTreeMap, VecDeque};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_protocol::{EntityId, Tick};

use crate::rules::faction::Faction;
use crate::rules::key::Effects;

/// A list of effects, and the occasion for it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Firing {
    pub effects: Effects,
    /// If only one of them is left, having waited for its time: its place in the list.
    pub only: Option<u8>,
    /// Whose they are. It may be gone by now.
    pub who: EntityId,
    pub faction: Faction,
    pub point: Vec3,
    pub attacker: Option<EntityId>,
    pub victim: Option<EntityId>,
    /// How many effects led up to it, each causing the next at once.
    pub depth: u8,
}

impl Firing {
    pub fn new(effects: Effects, who: EntityId, faction: Faction, point: Vec3) -> Firing {
        Firing { effects, only: None, who, faction, point, attacker: None, victim: None, depth: 0 }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Agenda {
    /// By the tick in which each is due, or was. Those of one tick are in the order of their causes.
    firings: BTreeMap<Tick, VecDeque<Firing>>,
    count: usize,
    /// That of whatever is caused now.
    #[serde(skip)]
    pub depth: u8,
}

impl Agenda {
    pub const MAX: usize = 1 << 20;
    pub const MAX_DEPTH: u8 = 16;

    /// The error is why it is not taken.
    pub fn add(&mut self, due: Tick, firing: Firing) -> Result<(), &'static str> {
        if firing.depth >= Agenda::MAX_DEPTH {
            return Err("a chain of effects is at most 16 long");
        }
        if self.count >= Agenda::MAX {
            return Err("at most 1,048,576 lists of effects can wait");
        }
        self.firings.entry(due).or_default().push_back(firing);
        self.count += 1;
        Ok(())
    }

    pub fn next(&mut self, now: Tick) -> Option<Firing> {
        let mut first = self.firings.first_entry().filter(|first| *first.key() <= now)?;
        let firing = first.get_mut().pop_front();
        if first.get().is_empty() {
            first.remove();
        }
        self.count = self.count.saturating_sub(1);
        firing
    }

    pub fn iter(&self) -> impl Iterator<Item = &Firing> {
        self.firings.values().flatten()
    }
}
