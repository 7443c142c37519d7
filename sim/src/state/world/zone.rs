//! What a world keeps if it is one zone of many: the ghosts of its neighbours' entities, and the
//! parcels that it exchanges with other zones.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use throng_protocol::{Area, Cell, DoorState, EntityId, NameId, Tick, ZoneGrid};

use crate::base::time::Ticks;
use crate::rules::faction::Faction;
use crate::rules::key::Key;
use crate::rules::machine::Signals;

/// Each zone counts its ids in a range of its own, after that of what the world's files place. All
/// of them are exact in JavaScript.
const ID_BITS: u32 = 40;
const MAX_FADED: usize = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Zone {
    pub index: u32,
    pub grid: ZoneGrid,
    pub ghosts: BTreeMap<EntityId, Ghost>,
    /// How many of them have rows among the enemies.
    pub ghost_rows: usize,
    /// The owner of each fire that is a neighbour's, by its key.
    pub ghost_fires: BTreeMap<u64, u32>,
    /// The fires that were lately put out, whose embers a neighbour may still tell of.
    pub doused: VecDeque<(Tick, u64)>,
    pub departures: Departures,
    /// The zone of each summoner that is another's, and has summons here.
    pub summoners: BTreeMap<EntityId, u32>,
    /// The far plots whose obstacles it is told of, by their owner.
    pub interests: BTreeMap<(u32, Cell), Interest>,
    /// Its own that it tells of, by their reader.
    pub subscriptions: BTreeMap<(u32, Cell), Subscription>,
    /// Far fires that were burning already when paths were planned through them.
    pub unforeseen: Vec<Area>,
    /// By the zone at the other end.
    pub channels: BTreeMap<u32, Channel>,
    /// Those that have yet to be put in parcels.
    pub acts: Vec<(EntityId, Act)>,
    /// By what its server knows each player's client. The sim only carries it.
    pub seats: BTreeMap<EntityId, Vec<u8>>,
    /// How many ids the world's files took, as it began.
    pub placed: u64,
    /// The names of the latest ghosts to go, since their poison may yet kill.
    faded: VecDeque<(EntityId, Arc<str>)>,
    /// Whether the world's files are placing things, as they do in every zone.
    #[serde(skip)]
    pub is_setting_up: bool,
}

/// A copy of another zone's entity. It can be seen, avoided and struck, and does nothing itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ghost {
    pub owner: u32,
    /// When its owner last told of it, or it was handed over.
    pub heard: Tick,
    /// One that was handed over stays until then, whether or not it is told of.
    pub kept_until: Tick,
    /// Exactly where it was then, and how it moved.
    pub reported: Vec3,
    pub velocity: Vec3,
    /// The part of the way to there that it has yet to be moved.
    pub correction: Vec3,
    /// A projectile is only shown, and so is nowhere but here. This is the slot that launched it.
    pub shot: Option<NameId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Interest {
    pub asked: Tick,
    /// The props and wards, and the keys of the fires, that it was last told of.
    pub things: BTreeSet<EntityId>,
    pub fires: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Subscription {
    pub until: Tick,
    /// A hash of what the reader was last told, unless it has asked again since.
    pub told: Option<u64>,
}

/// Parcels to and from one other zone. Each is numbered, and is sent until it is acknowledged.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Channel {
    /// How many of ours it has taken in.
    pub acknowledged: u64,
    /// Those that follow.
    pub outbox: VecDeque<Vec<u8>>,
    /// How many of its own we have taken in, and when it last needed to hear from us.
    pub received: u64,
    pub last_parcel: Option<Tick>,
    /// Whether its next parcel could not be taken in.
    pub is_blocked: bool,
    /// When its last report came, and which of its own ticks that was of.
    pub heard: Option<(Tick, Tick)>,
}

impl Channel {
    /// Past this many, creatures wait to cross, and all else for that zone is dropped or refused.
    pub const MAX_PARCELS: usize = 65_536;

    pub fn has_room(&self) -> bool {
        self.outbox.len() < Channel::MAX_PARCELS
    }
}

/// Where those who lately left have gone, so that a command can follow them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Departures {
    to: BTreeMap<EntityId, Departure>,
    ids: BTreeMap<Arc<str>, EntityId>,
    /// The oldest first.
    order: VecDeque<(Tick, EntityId)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Departure {
    pub zone: u32,
    pub tick: Tick,
    pub name: Option<Arc<str>>,
    pub seat: Option<Vec<u8>>,
}

impl Departures {
    pub fn note(&mut self, id: EntityId, departure: Departure) {
        self.ids.extend(departure.name.clone().map(|name| (name, id)));
        self.order.push_back((departure.tick, id));
        self.to.insert(id, departure);
    }

    pub fn forget(&mut self, id: EntityId) {
        if let Some(name) = self.to.remove(&id).and_then(|departure| departure.name)
            && self.ids.get(&name) == Some(&id)
        {
            self.ids.remove(&name);
        }
    }

    pub fn forget_before(&mut self, oldest: Tick) {
        while let Some((tick, id)) = self.order.pop_front_if(|(tick, _)| *tick < oldest) {
            if self.to.get(&id).is_some_and(|latest| latest.tick == tick) {
                self.forget(id);
            }
        }
    }

    pub fn id(&self, name: &str) -> Option<EntityId> {
        self.ids.get(name).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &Departure)> {
        self.to.iter().map(|(id, departure)| (*id, departure))
    }
}

/// Who is behind an [`Act`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Culprit {
    pub id: EntityId,
    pub at: Vec3,
    pub faction: Faction,
}

/// Something that was done to a ghost, and that its owner must carry out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Act {
    /// `dealt` is what the culprit's statuses make of it.
    Harm {
        by: Culprit,
        amount: f32,
        dealt: f32,
        kind: Key,
        signal: Signals,
        slot: Option<String>,
    },
    Heal {
        by: Culprit,
        amount: f32,
        slot: Option<String>,
    },
    Status {
        status: Key,
        stacks: u8,
        duration: Option<Ticks>,
        from: Option<EntityId>,
        renews: bool,
    },
    Stun(Ticks),
    Push(Vec3),
    Door(DoorState),
    /// It was of this territory, which is another zone's, and is no more.
    Lost(NameId),
}

impl Zone {
    pub fn new(index: u32, grid: ZoneGrid) -> Zone {
        let (ghosts, ghost_fires, doused, departures, summoners, channels, acts, seats) =
            Default::default();
        Zone {
            index,
            grid,
            ghosts,
            ghost_rows: 0,
            ghost_fires,
            doused,
            departures,
            summoners,
            interests: BTreeMap::new(),
            subscriptions: BTreeMap::new(),
            unforeseen: Vec::new(),
            channels,
            acts,
            seats,
            placed: 0,
            faded: VecDeque::new(),
            is_setting_up: false,
        }
    }

    pub fn note_fading(&mut self, id: EntityId, name: &Arc<str>) {
        self.faded.drain(..self.faded.len().saturating_sub(MAX_FADED - 1));
        self.faded.push_back((id, name.clone()));
    }

    pub fn name_of_faded(&self, id: EntityId) -> Option<&Arc<str>> {
        self.faded.iter().rev().find(|faded| faded.0 == id).map(|faded| &faded.1)
    }

    /// Its ids, and the keys of its fires, follow this.
    pub fn first_id(&self) -> u64 {
        (u64::from(self.index) + 1) << ID_BITS
    }

    /// Whether every zone gave it the same id, as the world began.
    pub fn is_from_the_files(id: EntityId) -> bool {
        id.get() >> ID_BITS == 0
    }

    /// Whether it gave out an id, or the files did. `upcoming` is its next.
    pub fn has_issued(&self, id: EntityId, upcoming: EntityId) -> bool {
        id.get() <= self.placed || (id.get() > self.first_id() && id < upcoming)
    }

    /// Whether it is in the range of one of the zones after this one.
    pub fn is_of_a_later_zone(&self, id: EntityId) -> bool {
        (u64::from(self.index) + 2..=self.grid.count().into()).contains(&(id.get() >> ID_BITS))
    }

    pub fn fires_of_interest(&self) -> BTreeSet<u64> {
        self.interests.values().flat_map(|interest| &interest.fires).copied().collect()
    }

    pub fn holds(&self, point: Vec2) -> bool {
        self.grid.zone_at(point) == self.index
    }

    /// The zone to ask about an entity that is not this one's.
    pub fn address_of(&self, id: EntityId) -> Option<u32> {
        let departure = self.departures.to.get(&id).map(|departure| departure.zone);
        // What follows one that was handed over must take the same way, or it might get there first.
        departure.or_else(|| Some(self.ghosts.get(&id)?.owner))
    }
}
