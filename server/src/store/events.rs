//! Reads stored events, which needs neither the world nor its rules.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use throng_protocol::replication::EventFilter;
use throng_protocol::{Cursor, Event, EventPage, Tick};

use super::archive::Archive;
use super::record::Kind;
use super::scribe::Vitals;
use super::volume::Volume;
use crate::CommandError;

/// A page ends once it holds this many events, or once so many have been looked at for it.
const MAX_PAGE_EVENTS: usize = 4096;
const MAX_SCANNED_EVENTS: usize = 1 << 20;

/// What a reader of stored events comes upon.
pub enum Passage {
    /// Some events of one tick, each with its place in it.
    Events(Vec<(u32, Event)>),
    /// Nothing is stored of the ticks from the one up to the other.
    Missing(Tick, Tick),
}

impl Archive {
    /// Visits what is stored of the ticks from `from` up to `until`, in order.
    pub fn events(
        &self,
        from: Tick,
        until: Tick,
        mut visit: impl FnMut(Passage) -> ControlFlow<()>,
    ) -> anyhow::Result<()> {
        let keyframe = self.keyframes(from).next_back();
        let mut walk =
            keyframe.map_or_else(|| self.walk(), |(_, found)| self.walk_from(found.place));
        let mut reached = from;
        while let Some(found) = walk.next()?.filter(|found| found.head.ticks[1] <= until) {
            let [start, end] = found.head.ticks;
            if start > reached && visit(Passage::Missing(reached, start)).is_break() {
                break;
            }
            if found.head.kind == Some(Kind::Group) && end > reached.max(start) {
                for events in walk.group(found)?.events((reached, 0)) {
                    if visit(Passage::Events(events?)).is_break() {
                        return Ok(());
                    }
                }
            }
            reached = reached.max(end);
        }
        Ok(())
    }
}

/// The events in a running server's data folder. None of them is ever undone.
pub struct Chronicle {
    /// The folder.
    pub volume: Arc<dyn Volume>,
    /// How far it is synced.
    pub vitals: Arc<Vitals>,
    /// The first tick of each epoch, from epoch 1 to the present one.
    pub epochs: Vec<Tick>,
}

impl Chronicle {
    /// The present epoch.
    pub fn epoch(&self) -> u32 {
        self.epochs.len() as u32
    }

    /// Every tick before this one is stored.
    pub fn durable_tick(&self) -> Tick {
        Tick(self.vitals.durable_tick.load(Relaxed))
    }

    /// The next events after a cursor, or the oldest. It reads the disk.
    pub fn page(
        &self,
        after: Option<Cursor>,
        filter: &EventFilter,
    ) -> Result<EventPage, CommandError> {
        let (tick, index) = after.map_or(Ok((Tick(0), 0)), |after| self.following(after))?;
        let durable = self.durable_tick();
        let mut page = EventPage::new(self.epoch(), durable, after);
        let mut scanned = 0;
        let visit = |passage| {
            let events = match passage {
                Passage::Events(events) => events,
                Passage::Missing(from, to) => {
                    page.missed_ticks += if after.is_some() { to.since(from) } else { 0 };
                    return ControlFlow::Continue(());
                }
            };
            let later =
                events.into_iter().filter(|(number, event)| (event.tick, *number) >= (tick, index));
            for (number, mut event) in later {
                event.cursor = Some(self.cursor(event.tick, number));
                (page.next, scanned) = (event.cursor, scanned + 1);
                page.events.extend(filter.admits(&event).then_some(event));
                page.more = page.events.len() == MAX_PAGE_EVENTS || scanned == MAX_SCANNED_EVENTS;
                if page.more {
                    return ControlFlow::Break(());
                }
            }
            ControlFlow::Continue(())
        };
        let archive = Archive::of_own_folder(self.volume.clone());
        let read = archive.and_then(|archive| archive.events(tick, durable, visit));
        read.map_err(|cause| CommandError::Storage(format!("{cause:#}")))?;
        if !page.more && durable > tick {
            page.next = Some(self.cursor(Tick(durable.0 - 1), u32::MAX));
        }
        Ok(page)
    }

    fn cursor(&self, tick: Tick, index: u32) -> Cursor {
        Cursor { epoch: self.epochs.partition_point(|&first| first <= tick) as u32, tick, index }
    }

    /// The tick and index of what comes next. If a crash undid the cursor's own event, that is
    /// where the world was resumed.
    fn following(&self, cursor: Cursor) -> Result<(Tick, u32), CommandError> {
        if !(1..=self.epoch()).contains(&cursor.epoch) {
            let cause = format!(
                "the cursor {cursor} is of another world: this one is in epoch {}",
                self.epoch()
            );
            return Err(CommandError::Refused(cause));
        }
        let next =
            cursor.index.checked_add(1).map_or((cursor.tick + 1, 0), |index| (cursor.tick, index));
        let resumed = self.epochs.get(cursor.epoch as usize);
        Ok(resumed.map_or(next, |&tick| next.min((tick, 0))))
    }
}
