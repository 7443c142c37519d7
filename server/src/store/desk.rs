//! Gives a clerk a clock and threads: one for its journal, and one for its snapshots.

use std::io;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::anyhow;

use super::clerk::Clerk;
use super::shelf::Snapshot;
use crate::threads::{IDLE, POLITE, give_way};

/// The longest that a note waits for a sync, and the pause before a failed write is tried again.
const PERIOD: Duration = Duration::from_secs(1);

/// A clerk at work. It stops when its scribe is dropped.
pub(crate) struct Desk(JoinHandle<anyhow::Result<()>>);

impl Desk {
    pub fn start(mut clerk: Clerk) -> io::Result<Desk> {
        // The scribe takes no keyframe while one is on its way, so this queue stays short.
        let (snapshots, waiting) = channel();
        let writer = thread::Builder::new().name("throng-snapshot".into()).spawn(|| {
            give_way(IDLE);
            waiting.into_iter().for_each(Snapshot::write);
        })?;
        let journal = thread::Builder::new().name("throng-journal".into()).spawn(move || {
            give_way(POLITE);
            keep_journal(&mut clerk, snapshots);
            let _ = writer.join();
            clerk.catch_up()
        });
        journal.map(Desk)
    }

    /// Waits until everything is stored.
    pub fn close(self) -> anyhow::Result<()> {
        self.0.join().unwrap_or_else(|_| Err(anyhow!("the journal's thread panicked")))
    }
}

fn keep_journal(clerk: &mut Clerk, snapshots: Sender<Snapshot>) {
    let (mut next, mut failing) = (Instant::now() + PERIOD, false);
    loop {
        match clerk.inbox.recv_timeout(next.saturating_duration_since(Instant::now())) {
            Ok(note) => clerk.take(note),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        clerk.gather();
        if (clerk.is_due() && !failing) || Instant::now() >= next {
            next = Instant::now() + PERIOD;
            failing = clerk.commit().is_err();
        }
        clerk.snapshots.drain(..).for_each(|snapshot| drop(snapshots.send(snapshot)));
    }
}
