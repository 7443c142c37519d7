//! The events of one tick, encoded once for all clients.

use glam::Vec2;

use super::audit;
use crate::wire::bytes::Put;
use crate::wire::event::{KIND_WORDS, kind_code, write_event};
use crate::wire::{Tag, write_message};
use crate::{Area, EntityId, Event, Subscription, Tick};

/// The most areas in one subscription.
const MAX_AREAS: usize = 256;

/// The events of one tick.
pub struct EventBatch {
    /// Which tick.
    pub tick: Tick,
    /// In the order in which they happened.
    pub(super) heads: Vec<Head>,
    /// The place and index of each, in the order of y.
    by_y: Vec<(Vec2, u32)>,
    bytes: Vec<u8>,
}

pub(super) struct Head {
    pub who: EntityId,
    pub at: Vec2,
    pub checksum: u32,
    kind: u8,
    start: usize,
}

impl EventBatch {
    /// Encodes and indexes `events`.
    pub fn new(tick: Tick, events: &[Event]) -> EventBatch {
        let mut bytes = Vec::new();
        let head = |event: &Event| {
            let (start, kind) = (bytes.len(), kind_code(&event.kind));
            write_event(&mut bytes, event);
            Head {
                who: event.who,
                at: event.at,
                checksum: audit::event_checksum(event),
                kind,
                start,
            }
        };
        let heads: Vec<Head> = events.iter().map(head).collect();
        let mut by_y: Vec<_> = heads.iter().map(|head| head.at).zip(0..).collect();
        by_y.sort_unstable_by(|a, b| a.0.y.total_cmp(&b.0.y));
        bytes.shrink_to_fit();
        EventBatch { tick, heads, by_y, bytes }
    }

    /// How much memory it holds, roughly.
    pub fn size_bytes(&self) -> usize {
        self.bytes.len() + self.heads.len() * (size_of::<Head>() + size_of::<(Vec2, u32)>())
    }

    pub(super) fn encoded(&self, index: usize) -> &[u8] {
        let end = self.heads.get(index + 1).map_or(self.bytes.len(), |next| next.start);
        &self.bytes[self.heads[index].start..end]
    }

    /// The indices of the events within `radius` of `centre`, in no order.
    pub(super) fn near(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = usize> {
        // A metre more, so that rounding cannot make the strip narrower than the circle.
        let first = self.by_y.partition_point(|(at, _)| at.y < centre.y - radius - 1.0);
        let strip =
            self.by_y[first..].iter().take_while(move |(at, _)| at.y <= centre.y + radius + 1.0);
        strip
            .filter(move |(at, _)| at.distance_squared(centre) <= radius * radius)
            .map(|&(_, index)| index as usize)
    }
}

/// A [`Subscription`] that has been checked.
pub struct EventFilter {
    kinds: u32,
    areas: Option<Vec<Area>>,
}

impl EventFilter {
    /// The filter, or why the subscription is wrong.
    pub fn new(subscription: Subscription) -> Result<EventFilter, String> {
        let bit = |word: &String| match KIND_WORDS.iter().position(|known| known == word) {
            Some(code) => Ok(1 << code),
            None => {
                Err(format!("unknown event {word:.64?}: the kinds are {}", KIND_WORDS.join(", ")))
            }
        };
        let kinds = match &subscription.kinds {
            Some(words) => {
                words.iter().try_fold(0, |bits, word| bit(word).map(|bit| bits | bit))?
            }
            None => u32::MAX,
        };
        if subscription.areas.as_ref().is_some_and(|areas| areas.len() > MAX_AREAS) {
            return Err(format!("a subscription has at most {MAX_AREAS} areas"));
        }
        Ok(EventFilter { kinds, areas: subscription.areas })
    }

    /// Whether an event is among the chosen.
    pub fn admits(&self, event: &Event) -> bool {
        self.wants(kind_code(&event.kind), event.at)
    }

    fn wants(&self, kind: u8, at: Vec2) -> bool {
        let inside = |areas: &Vec<Area>| areas.iter().any(|area| area.contains(at));
        self.kinds >> kind & 1 == 1 && self.areas.as_ref().is_none_or(inside)
    }

    /// Appends a message with the chosen events of `batch`, if there are any.
    pub(super) fn write(&self, out: &mut Vec<u8>, batch: &EventBatch) {
        let wanted = |head: &Head| self.wants(head.kind, head.at);
        let mut chosen =
            (0..batch.heads.len()).filter(|&index| wanted(&batch.heads[index])).peekable();
        if chosen.peek().is_some() {
            write_message(out, Tag::Events, |out| {
                out.put_varint(batch.tick.0);
                for index in chosen {
                    out.put_varint(index as u64);
                    out.extend_from_slice(batch.encoded(index));
                }
            });
        }
    }
}
