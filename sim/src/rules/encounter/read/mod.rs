//! The keys of encounters.

mod definitions;
mod effects;
mod impact;
mod kinds;
mod subjects;
mod verbs;

pub(crate) use definitions::{read_definitions, read_resistances};
pub(crate) use effects::{AURA_S, read_auras, read_effect, read_every};
pub(crate) use kinds::{Factor, Shapes};
pub(crate) use subjects::{read_query, read_spot};
pub(crate) use verbs::effect_words;
