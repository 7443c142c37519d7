//! What one client may be told of the entities and the events in its view.

use super::client_names::ClientNames;
use super::interest::{Disclosed, InterestSet};
use super::quantised::QuantisedFrame;
use crate::{EntityId, EntityKind, Event, EventKind};

/// The filter between a world and one client.
#[derive(Default)]
pub(super) struct Disclosure {
    /// Whether it is a host or an observer. Any other is told of no id outside its view, of no
    /// rule's text, and of no name that a designer gave.
    pub trusted: bool,
    pub names: ClientNames,
}

impl Disclosure {
    /// Works out what it is told of each entity in its view, which must be that of `quantised`.
    pub fn entities(&mut self, quantised: &QuantisedFrame, interest_set: &mut InterestSet) {
        self.names.follow(&quantised.frame.names);
        let mut slots = std::mem::take(&mut interest_set.slots);
        // Neighbours are mostly after the same one.
        let mut last: Option<(EntityId, bool)> = None;
        let mut is_in_view = |id| {
            let known = last.filter(|last| last.0 == id);
            last.insert(known.unwrap_or_else(|| (id, interest_set.has_in_view(id)))).1
        };
        for member in slots.iter_mut().flatten() {
            let row = &quantised.rows[member.row as usize];
            let now = Disclosed {
                archetype: self.names.meet(row.identity.archetype),
                state: self.names.meet(crate::NameId(row.state.state)),
                statuses: self.names.meet(crate::NameId(row.state.statuses)),
                target: row.state.target().filter(|&id| self.trusted || is_in_view(id)),
            };
            let differs = std::mem::replace(&mut member.disclosed, now) != now;
            member.changed =
                if differs { quantised.frame.tick.0 } else { member.changed.max(row.changed) };
        }
        interest_set.slots = slots;
    }

    /// An event of an entity that the interest set knows, as it is told, if it is.
    pub fn event(&mut self, event: &Event, interest_set: &InterestSet) -> Option<Event> {
        if self.trusted {
            return Some(self.whole_event(event));
        }
        let kind = match &event.kind {
            EventKind::Transition { from, to, .. } => EventKind::Transition {
                from: from.as_ref().map(|from| self.names.translate(from)),
                to: self.names.translate(to),
                why: self.names.empty(),
            },
            // All who could step into a shape must see it, whoever it is meant for.
            EventKind::Windup { target, telegraph: Some(telegraph) }
                if telegraph.shape.is_some() && !interest_set.knows(*target) =>
            {
                EventKind::telegraphed(event.who, Some(**telegraph))
            }
            EventKind::Refused { .. } | EventKind::Cleared { .. } => return None,
            EventKind::Windup { target: other, .. }
            | EventKind::Hit { target: other, .. }
            | EventKind::Heal { target: other, .. }
            | EventKind::Launch { projectile: other }
            | EventKind::WardEnter { ward: other }
            | EventKind::WardExit { ward: other } => {
                interest_set.knows(*other).then(|| event.kind.clone())?
            }
            EventKind::Death { by, damage } => EventKind::Death {
                by: by.filter(|&by| interest_set.knows(by)),
                damage: damage
                    .iter()
                    .filter(|share| interest_set.knows(share.who))
                    .copied()
                    .collect(),
            },
            kind @ (EventKind::Respawn
            | EventKind::Despawn
            | EventKind::Arrived
            | EventKind::PathFailed
            | EventKind::Repath { .. }
            | EventKind::LinkStart { .. }
            | EventKind::LinkEnd { .. }
            | EventKind::Miss
            | EventKind::Cancel
            | EventKind::Cue { .. }
            | EventKind::Status { .. }
            | EventKind::Door { .. }
            | EventKind::Join
            | EventKind::Leave
            | EventKind::Button { .. }) => kind.clone(),
        };
        let is_person =
            matches!(interest_set.kind_of(event.who)?, EntityKind::Player | EntityKind::Target);
        let name = event.name.as_ref().filter(|_| is_person).cloned();
        Some(Event { name, kind, about: None, ..event.clone() })
    }

    /// An event with nothing held back.
    pub fn whole_event(&mut self, event: &Event) -> Event {
        let kind = match &event.kind {
            EventKind::Transition { from, to, why } => EventKind::Transition {
                from: from.as_ref().map(|from| self.names.translate(from)),
                to: self.names.translate(to),
                why: self.names.translate(why),
            },
            other => other.clone(),
        };
        Event { kind, ..event.clone() }
    }
}
