//! Which client drives which player. A seat outlives its connection for the grace time.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use throng_protocol::EntityId;
use tokio::sync::oneshot;

use crate::token::random_secret;

struct Entry {
    player: EntityId,
    /// The name that a token vouched for.
    subject: Option<String>,
    last_input: Arc<AtomicU64>,
    /// Dropping this tells the holder that the seat is no longer its own.
    _holder: oneshot::Sender<()>,
}

/// Every seat, by its secret.
#[derive(Default)]
pub(crate) struct Seats(Mutex<HashMap<String, Entry>>);

/// One connection's hold on a player.
pub(super) struct Seat {
    pub secret: String,
    pub player: EntityId,
    pub last_input: Arc<AtomicU64>,
    /// Completes when another connection takes the seat.
    pub taken: oneshot::Receiver<()>,
}

impl Seats {
    pub(super) fn len(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    pub(super) fn add(&self, player: EntityId, subject: Option<String>) -> Seat {
        let (secret, last_input, (holder, taken)) =
            (random_secret(), Arc::<AtomicU64>::default(), oneshot::channel());
        let entry = Entry { player, subject, last_input: last_input.clone(), _holder: holder };
        self.0.lock().unwrap().insert(secret.clone(), entry);
        Seat { secret, player, last_input, taken }
    }

    /// Takes the seat that a token names, or else the one with this secret.
    pub(super) fn take(&self, secret: Option<&str>, subject: Option<&str>) -> Option<Seat> {
        let mut seats = self.0.lock().unwrap();
        let secret = match subject {
            Some(_) => {
                seats.iter().find(|(_, entry)| entry.subject.as_deref() == subject)?.0.clone()
            }
            None => secret?.to_owned(),
        };
        let (entry, (holder, taken)) = (seats.get_mut(&secret)?, oneshot::channel());
        entry._holder = holder;
        Some(Seat { secret, player: entry.player, last_input: entry.last_input.clone(), taken })
    }

    /// Removes a seat, and returns true, unless another connection has taken it.
    pub(super) fn release(&self, mut seat: Seat) -> bool {
        let mut seats = self.0.lock().unwrap();
        let still_held = seat.taken.try_recv() == Err(oneshot::error::TryRecvError::Empty);
        still_held && seats.remove(&seat.secret).is_some()
    }
}
