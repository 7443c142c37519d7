//! Both ends of replication, with no socket and no clock: bytes and time are passed in.
//!
//! A [`SceneBuilder`] does once for each frame the work that all clients share. A [`Sender`] for
//! each client then turns scenes and [`EventBatch`]es into messages and datagrams, from which a
//! [`Replica`] rebuilds the view.

mod audit;
mod baselines;
mod client_names;
mod clock;
mod disclosure;
mod event_batch;
mod history;
mod prediction;
mod replica;
mod rewind;
mod roster;
mod samples;
mod scene;
mod sender;
mod terrain_feed;

pub use audit::Findings;
pub use event_batch::{EventBatch, EventFilter};
pub use replica::{Change, Replica, Traffic};
pub use rewind::{InputQueue, Reach};
pub use roster::{Interest, Scratch};
pub use scene::{Scene, SceneBuilder};
pub use sender::{Allowance, Outbox, Sender};
