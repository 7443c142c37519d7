//! Snapshots, journals and recordings, as docs/persistence.md describes them.
//!
//! On the tick a [`Scribe`] notes what happens, and never waits. A `Clerk` turns the notes into
//! records on a [`Volume`]. An [`Archive`] finds them again, and a [`Playback`] runs them. None of
//! these has a clock or a thread, so that a simulation can crash them at will; `desk` adds those.

mod archive;
mod clerk;
mod desk;
mod epochs;
mod events;
mod format;
mod group;
mod keyframe;
mod ledger;
mod playback;
mod reconcile;
mod record;
mod recorder;
mod recover;
mod scribe;
mod shelf;
mod volume;

pub use archive::Archive;
pub(crate) use desk::Desk;
pub use epochs::Startup;
pub use events::{Chronicle, Passage};
pub(crate) use ledger::digest_of;
pub use ledger::{Batch, Ledger, Purpose, SeatClaim};
pub use playback::{Cue, Playback};
pub(crate) use recorder::{Recorder, open_recording};
pub(crate) use recover::fixed_edits;
pub use recover::{Opened, open_folder};
pub use scribe::{Scribe, Vitals};
pub use volume::{Folder, Source, Volume};
