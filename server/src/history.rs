//! Lets hosts read a server's stored events, a few at a time and off the network's threads.

use std::sync::Arc;

use throng_protocol::replication::EventFilter;
use throng_protocol::{Cursor, EpochId, EventPage, Subscription, Tick};
use tokio::sync::Semaphore;

use crate::CommandError;
use crate::store::Chronicle;

const MAX_READERS: usize = 8;

pub(crate) struct History {
    /// `None` with no data folder.
    chronicle: Option<Arc<Chronicle>>,
    readers: Arc<Semaphore>,
}

impl History {
    pub fn new(chronicle: Option<Chronicle>) -> History {
        History {
            chronicle: chronicle.map(Arc::new),
            readers: Arc::new(Semaphore::new(MAX_READERS)),
        }
    }

    pub fn epoch(&self) -> u32 {
        self.chronicle.as_ref().map_or(0, |chronicle| chronicle.epochs.present())
    }

    pub fn epoch_id(&self) -> Option<EpochId> {
        self.chronicle.as_ref()?.epochs.present_id()
    }

    pub fn durable_tick(&self) -> Option<Tick> {
        self.chronicle.as_ref().map(|chronicle| chronicle.durable_tick())
    }

    pub fn page(
        &self,
        after: Option<Cursor>,
        chosen: Subscription,
        present: Tick,
    ) -> impl Future<Output = Result<EventPage, CommandError>> + use<> {
        let (chronicle, readers) = (self.chronicle.clone(), self.readers.clone());
        async move {
            let none = || {
                CommandError::Refused("no events are stored: the server has no --data-dir".into())
            };
            let chronicle = chronicle.ok_or_else(none)?;
            let filter = EventFilter::new(chosen).map_err(CommandError::Refused)?;
            let reader = readers.try_acquire_owned().or(Err(CommandError::Busy))?;
            let read = move || (chronicle.page(after, &filter, present), reader).0;
            tokio::task::spawn_blocking(read).await.unwrap_or(Err(CommandError::Stopped))
        }
    }
}
