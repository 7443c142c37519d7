//! The statuses that enemies, players and targets bear.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;
use throng_protocol::internal::IdHash;
use throng_protocol::{EntityId, Tick};

use crate::rules::key::Key;

/// One status on one creature.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Borne {
    pub status: Key,
    pub stacks: u8,
    pub until: Option<Tick>,
    /// Up to when it has done its harm or its healing.
    pub pulsed: Tick,
    pub from: Option<EntityId>,
    /// The damage that it can still soak up.
    pub shield: f32,
}

pub(crate) type StatusList = SmallVec<[Borne; 2]>;

/// Nothing counts down. Each bearer is looked at when one of its statuses is due to pulse or end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Statuses {
    /// Iterated only in id order.
    lists: HashMap<EntityId, (StatusList, Option<Tick>), IdHash>,
    /// To look at one too often changes nothing, so this is not state.
    wheel: BTreeMap<Tick, Vec<EntityId>>,
}

impl Statuses {
    /// On one creature.
    pub const MAX: usize = 32;

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    #[inline]
    pub fn of(&self, bearer: EntityId) -> &[Borne] {
        self.lists.get(&bearer).map_or(&[], |(list, _)| list)
    }

    pub fn stacks(&self, bearer: EntityId, status: Key) -> u8 {
        self.of(bearer).iter().find(|borne| borne.status == status).map_or(0, |borne| borne.stacks)
    }

    pub fn get_mut(&mut self, bearer: EntityId) -> Option<&mut StatusList> {
        self.lists.get_mut(&bearer).map(|(list, _)| list)
    }

    pub fn add(&mut self, bearer: EntityId, borne: Borne) {
        self.lists.entry(bearer).or_default().0.push(borne);
    }

    pub fn forget(&mut self, bearer: EntityId) {
        self.lists.remove(&bearer);
    }

    /// Has a bearer looked at no later than in some tick.
    pub fn schedule(&mut self, bearer: EntityId, tick: Tick) {
        if let Some((_, due)) = self.lists.get_mut(&bearer)
            && due.is_none_or(|due| tick < due)
        {
            *due = Some(tick);
            self.wheel.entry(tick).or_default().push(bearer);
        }
    }

    /// Those who are due, in id order. None of them is scheduled any more.
    pub fn take_due(&mut self, now: Tick) -> Vec<EntityId> {
        let mut bearers = Vec::new();
        while let Some(slot) = self.wheel.first_entry().filter(|slot| *slot.key() <= now) {
            bearers.append(&mut slot.remove());
        }
        bearers.sort_unstable();
        bearers.retain(|bearer| {
            self.lists
                .get_mut(bearer)
                .is_some_and(|(_, due)| due.take_if(|due| *due <= now).is_some())
        });
        bearers
    }

    /// In id order.
    pub fn all(&self) -> Vec<(EntityId, &[Borne])> {
        let mut all =
            Vec::from_iter(self.lists.iter().map(|(&bearer, (list, _))| (bearer, &list[..])));
        all.sort_unstable_by_key(|(bearer, _)| *bearer);
        all
    }
}

impl Serialize for Statuses {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.all().serialize(out)
    }
}

impl<'de> Deserialize<'de> for Statuses {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Statuses, D::Error> {
        let mut statuses = Statuses::default();
        for (bearer, list) in Vec::<(EntityId, StatusList)>::deserialize(input)? {
            statuses.lists.insert(bearer, (list, None));
            statuses.schedule(bearer, Tick(0));
        }
        Ok(statuses)
    }
}
