//! What encounters are made of: statuses, groups, places, effects and triggers.
//!
//! `read` has their keys. A [`Scope`] knows the names that they may use,
//! and gathers them in a [`Catalog`].

mod catalog;
mod effect;
mod group;
mod impact;
mod known;
mod place;
mod read;
mod scope;
mod status;

pub(crate) use catalog::{Catalog, Mention, Trigger};
pub(crate) use effect::{Directive, Verb};
pub(crate) use group::{Order, Query, Source, Spot, Subject};
pub(crate) use impact::{Impact, ImpactId, Victims};
pub(crate) use known::{Known, Sort};
pub(crate) use place::{Criterion, PlaceRules};
pub(crate) use read::{
    AURA_S, Factor, Shapes, effect_words, read_auras, read_definitions, read_effect, read_every,
    read_query, read_resistances, read_spot,
};
pub(crate) use scope::Scope;
pub(crate) use status::StatusRules;
