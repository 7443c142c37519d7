//! What an enemy is made of: plain data, split by which phase of the tick reads it.

mod body;
mod character;
mod ledger;
mod memory;
mod mind;
mod pace;
mod steering;
mod table;
mod traits;

pub(crate) use body::{Body, Creature, Life};
pub(crate) use character::{Character, Extras, Origin};
pub(crate) use ledger::Ledger;
pub(crate) use memory::Memory;
pub use mind::Progress;
pub(crate) use mind::{Cooldowns, Mind, Run, Summons};
pub(crate) use pace::{Pace, Zone};
pub(crate) use steering::{Drive, Steering};
pub(crate) use table::{BLOCK, Columns, Enemies, Enemy, Roster, Rows, pick, warm};
pub(crate) use traits::{ArchetypeId, Cone, Gradual, Leash, Sight, Temper, Threat, Traits};
