//! All the statuses, groups, places, effects and triggers of one world.

use std::collections::BTreeMap;

use throng_protocol::{Area, Heights, Position};

use super::effect::Directive;
use super::group::{Query, Source};
use super::impact::{Impact, ImpactId};
use super::place::PlaceRules;
use super::status::StatusRules;
use crate::base::keys::Span;
use crate::rules::faction::Faction;
use crate::rules::key::{Effects, Key};
use crate::rules::resistance::Resistances;

#[derive(Clone, Debug)]
pub(crate) struct Catalog {
    pub statuses: BTreeMap<Key, StatusRules>,
    pub groups: BTreeMap<Key, Query>,
    pub places: BTreeMap<Key, PlaceRules>,
    pub effects: BTreeMap<Key, Vec<Directive>>,
    pub triggers: BTreeMap<Key, Trigger>,
    /// The world's own kinds of damage.
    pub damage_kinds: Vec<String>,
    /// Of the factions that have any.
    pub resistances: Vec<(Faction, Resistances)>,
    pub impacts: Vec<Impact>,
    /// What can be judged only against the map.
    pub mentions: Vec<(Span, Mention)>,
}

/// An area whose effects are those of whoever enters or leaves it.
#[derive(Clone, Debug)]
pub(crate) struct Trigger {
    pub area: Area,
    pub z: Option<Heights>,
    /// The enemies that set it off. With none, players and targets do.
    pub tags: Vec<Key>,
    pub once: bool,
    pub on_enter: Effects,
    pub on_exit: Effects,
}

#[derive(Clone, Debug)]
pub(crate) enum Mention {
    Point(Position),
    Area(Area, Option<Heights>),
    Link(String),
    /// The name that an effect gives to what it puts.
    OwnName(String),
}

impl Default for Catalog {
    fn default() -> Catalog {
        let built_in = Source::ALL.map(|(name, source)| (Key::of(name), Query::all_of(source)));
        Catalog {
            statuses: BTreeMap::new(),
            groups: built_in.into(),
            places: BTreeMap::new(),
            effects: BTreeMap::new(),
            triggers: BTreeMap::new(),
            damage_kinds: Vec::new(),
            resistances: Vec::new(),
            impacts: vec![Impact::default()],
            mentions: Vec::new(),
        }
    }
}

impl Catalog {
    /// None, if a reload has changed them.
    pub fn directives(&self, effects: Effects) -> &[Directive] {
        effects.0.and_then(|key| self.effects.get(&key)).map_or(&[], Vec::as_slice)
    }

    pub fn impact(&self, id: ImpactId) -> Impact {
        self.impacts.get(id.0 as usize).copied().unwrap_or_default()
    }

    /// Some effects in words, such as `spawn, cue`.
    pub fn summary(&self, effects: Effects) -> String {
        Vec::from_iter(self.directives(effects).iter().map(|directive| directive.word)).join(", ")
    }
}
