//! Which entities one client sees, and the slot that stands for each.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};

use glam::Vec2;

use super::chain::Chain;
use super::earshot::is_perceived;
use super::quantised::QuantisedFrame;
use super::warm::{warm, warm_array};
use crate::id::IdHash;
use crate::wire::MAX_SLOTS;
use crate::wire::bits::BitBuffer;
use crate::wire::state::{Identity, State};
use crate::{Avatar, EntityId, EntityKind, NameId};

/// An entity in view stays there until it is this much further away than the view's radius.
const HYSTERESIS: f32 = 1.1;
/// A view that holds more than this shrinks, so that it keeps the nearest. The other slots are for
/// entities whose leaving the client has yet to confirm.
const CROWD: usize = MAX_SLOTS * 3 / 4;

/// Whether one that is in view can still be seen or heard is asked once in this many ticks.
const PERCEIVE_EVERY: u64 = 16;

/// Where a client looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interest {
    /// The middle of the view.
    pub centre: Vec2,
    /// Whatever comes this near enters the view, in metres.
    pub radius: f32,
    /// The client's own player, or the target that it follows.
    pub own: Option<Avatar>,
}

impl Interest {
    /// The view of a player or a follower.
    pub fn around(own: Avatar, radius: f32) -> Interest {
        Interest { centre: own.at.truncate(), radius, own: Some(own) }
    }

    /// Nothing further away than this is in view.
    pub fn outer_radius(&self) -> f32 {
        self.radius * HYSTERESIS
    }
}

/// Working memory that the senders of one thread share.
pub struct Scratch {
    /// Holds `stamp` at each row that the client now being served has in view.
    marks: Vec<u32>,
    stamp: u32,
    pub(super) indices: Vec<usize>,
    pub(super) priorities: Vec<(f32, usize)>,
    pub(super) bits: Box<BitBuffer>,
    pub(super) chain: Chain,
}

impl Default for Scratch {
    fn default() -> Scratch {
        let bits = Box::new([0; size_of::<BitBuffer>()]);
        let (marks, indices, priorities, chain) = Default::default();
        Scratch { marks, stamp: 0, indices, priorities, bits, chain }
    }
}

impl Scratch {
    fn clear_marks(&mut self, rows: usize) {
        if self.stamp == u32::MAX {
            self.marks.clear();
            self.stamp = 0;
        }
        self.stamp += 1;
        self.marks.resize(rows.max(self.marks.len()), 0);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub id: EntityId,
    handle: u32,
    /// As the world numbers it.
    archetype: NameId,
    /// In the latest frame.
    pub row: u32,
    pub disclosed: Disclosed,
    /// The last tick on which anything that the client is told of it changed.
    pub changed: u64,
}

/// The fields of an entity that are not the same for every client.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Disclosed {
    pub archetype: NameId,
    pub state: NameId,
    pub statuses: NameId,
    pub target: Option<EntityId>,
}

impl Member {
    #[inline]
    pub fn identity(&self, quantised: &QuantisedFrame) -> Identity {
        Identity {
            archetype: self.disclosed.archetype,
            ..quantised.rows[self.row as usize].identity
        }
    }

    #[inline]
    pub fn state(&self, quantised: &QuantisedFrame) -> State {
        let Disclosed { state: NameId(state), statuses: NameId(statuses), target, .. } =
            self.disclosed;
        State { state, statuses, target, ..quantised.rows[self.row as usize].state }
    }
}

#[derive(Default)]
pub(super) struct InterestSet {
    pub slots: Vec<Option<Member>>,
    /// The slots that the latest frame filled.
    pub entered: Vec<usize>,
    /// The slots that the latest frame emptied, with who was in each.
    pub left: Vec<(usize, EntityId)>,
    /// Whoever is in a slot or in `left`, with what it entered as and whether it is in a slot.
    ids: HashMap<EntityId, ((EntityKind, NameId), bool), IdHash>,
    /// Empty slots, each with the update that says so. Until the client has that update, a datagram
    /// for a new entity there would be applied to the old one.
    resting: VecDeque<(u64, usize)>,
    /// The lowest is used first, which keeps the gaps in datagrams short.
    free: BinaryHeap<Reverse<usize>>,
    /// How many slots have ever been used. `slots` ends at the last that is in use now.
    issued: usize,
    /// The radius to which a crowd has shrunk the view.
    crowded_radius: Option<f32>,
    /// If it holds only what its player could see or hear: how far that hears.
    pub hearing: Option<f32>,
}

impl InterestSet {
    pub fn with_hearing(hearing: Option<f32>) -> InterestSet {
        InterestSet { hearing, ..InterestSet::default() }
    }

    pub fn warm(&self) {
        warm_array(&self.slots, |place| place.map_or(0, |member| member.changed));
        warm(self.ids.keys().map(|id| id.get()));
    }

    /// Whether the entity is in view, or was until the latest frame.
    pub fn knows(&self, id: EntityId) -> bool {
        self.ids.contains_key(&id)
    }

    pub fn has_in_view(&self, id: EntityId) -> bool {
        self.ids.get(&id).is_some_and(|&(_, in_view)| in_view)
    }

    /// Of an entity that it knows.
    pub fn kind_of(&self, id: EntityId) -> Option<EntityKind> {
        self.ids.get(&id).map(|&((kind, _), _)| kind)
    }

    /// Whether every entity in the view's radius had a slot to go to.
    pub fn has_room(&self) -> bool {
        self.issued < MAX_SLOTS || !self.free.is_empty()
    }

    /// Frees the slots that were emptied by the first `updates` updates.
    pub fn confirm(&mut self, updates: u64) {
        while let Some((_, slot)) = self.resting.pop_front_if(|(update, _)| *update <= updates) {
            self.free.push(Reverse(slot));
        }
    }

    /// The view, made smaller if it would hold too many.
    pub fn fit(&mut self, interest: Interest) -> Interest {
        let radius = self.crowded_radius.unwrap_or(f32::MAX).min(interest.radius);
        let radius = match self.ids.len() {
            count if count > CROWD => radius * 0.9,
            count if count < CROWD * 3 / 4 && self.has_room() => radius * 1.02 + 0.01,
            _ => radius,
        };
        self.crowded_radius = (radius < interest.radius).then_some(radius);
        Interest { radius: radius.min(interest.radius), ..interest }
    }

    /// Brings the interest set up to `quantised`. `update` is the number of the message that will
    /// tell of it.
    pub fn refresh(
        &mut self,
        quantised: &QuantisedFrame,
        interest: Option<&Interest>,
        update: u64,
        scratch: &mut Scratch,
    ) {
        self.entered.clear();
        while self.slots.pop_if(|last| last.is_none()).is_some() {}
        for (_, id) in self.left.drain(..) {
            self.ids.remove(&id);
        }
        scratch.clear_marks(quantised.rows.len());
        if let Some(interest) = interest {
            quantised.warm(interest.centre, interest.radius);
        }
        let centre = interest.map_or(Vec2::ZERO, |interest| interest.centre);
        let outer_squared = interest.map_or(-1.0, |interest| interest.outer_radius().powi(2));

        let (frame, senses) =
            (&quantised.frame, interest.and_then(|interest| interest.own).zip(self.hearing));
        let perceives = |row: usize| {
            senses.is_none_or(|(own, hearing)| {
                is_perceived(&frame.terrain, own.at, quantised.rows[row].state.at(), hearing)
            })
        };
        for (slot, place) in self.slots.iter_mut().enumerate() {
            let Some(member) = place else { continue };
            // One that has changed its archetype leaves, and enters afresh in the next frame.
            let row = quantised
                .find(member.handle, member.id)
                .filter(|&row| quantised.rows[row].identity.archetype == member.archetype)
                .filter(|&row| {
                    senses.is_none()
                        || !(frame.tick.0 + slot as u64).is_multiple_of(PERCEIVE_EVERY)
                        || perceives(row)
                });
            match row.filter(|&row| quantised.places[row].distance_squared(centre) <= outer_squared)
            {
                Some(row) => (member.row, scratch.marks[row]) = (row as u32, scratch.stamp),
                None => {
                    self.left.push((slot, member.id));
                    self.ids.entry(member.id).and_modify(|(_, in_view)| *in_view = false);
                    self.resting.push_back((update, slot));
                    *place = None;
                }
            }
        }

        let Some(&Interest { radius, .. }) = interest else { return };
        for rows in quantised.near(centre, radius) {
            let candidates =
                quantised.places[rows.clone()].iter().zip(&scratch.marks[rows.clone()]);
            for (row, (at, &mark)) in rows.zip(candidates) {
                if (at.distance_squared(centre) <= radius * radius) & (mark != scratch.stamp)
                    && perceives(row)
                {
                    self.admit(quantised, row);
                }
            }
        }
    }

    #[cold]
    fn admit(&mut self, quantised: &QuantisedFrame, row: usize) {
        let (Identity { id, kind, archetype }, handle) =
            (quantised.rows[row].identity, quantised.rows[row].handle);
        let disclosed = Disclosed::default();
        let member = Some(Member { id, handle, archetype, row: row as u32, disclosed, changed: 0 });
        if !self.has_room() || self.ids.get(&id).is_some_and(|&((_, was), _)| was != archetype) {
            return;
        }
        if self.ids.insert(id, ((kind, archetype), true)).is_some() {
            // It was missing from a frame that this client skipped, and came back with a new
            // handle.
            if let Some(index) = self.left.iter().position(|&(_, leaver)| leaver == id) {
                let (slot, _) = self.left.remove(index);
                self.resting.retain(|&(_, resting)| resting != slot);
                self.slots[slot] = member;
            }
            return;
        }
        let slot = self.free.pop().map_or(self.issued, |Reverse(slot)| slot);
        self.issued = self.issued.max(slot + 1);
        self.slots.resize(self.slots.len().max(slot + 1), None);
        self.slots[slot] = member;
        self.entered.push(slot);
    }
}
