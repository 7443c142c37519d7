//! What designers define, as flat tables: archetypes, factions, state machines and encounters.

pub(crate) mod archetype;
pub(crate) mod encounter;
pub(crate) mod faction;
pub(crate) mod key;
pub(crate) mod machine;
pub(crate) mod resistance;
