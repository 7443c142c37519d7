//! What an enemy is made of: plain data, split by which phase of the tick reads it.

mod body;
mod character;
mod extents;
mod intent;
mod lod_state;
mod memory;
mod mind;
mod nap;
mod reach;
mod row_index;
mod scales;
mod steering;
mod table;
mod threat_table;

pub(crate) use body::{Body, Creature, Life};
pub(crate) use character::{Character, Extras, Origin, Pack};
pub(crate) use extents::{Extent, Extents, RUN};
pub(crate) use intent::{Claim, Intent, Stance, Urge};
pub(crate) use lod_state::{LodCell, LodState};
pub(crate) use memory::Memory;
pub(crate) use mind::{ActionPhase, Cooldowns, ForcedTransition, Mind};
pub use mind::{Progress, Setback};
pub(crate) use nap::{Nap, Vigil};
pub(crate) use row_index::RowIndex;
pub(crate) use scales::Scales;
pub(crate) use steering::{Drive, Post, Steering};
pub(crate) use table::{BLOCK, Columns, Enemies, Enemy, pick};
pub(crate) use threat_table::ThreatTable;
