//! The names that a world defines. They are gathered first, so that anything may name anything.

use std::collections::{BTreeMap, BTreeSet};

use super::group::Source;
use crate::base::keys::kind::Unit;
use crate::rules::key::{Group, Key};
use crate::rules::machine::{Fact, Trait, Vocabulary};
use crate::rules::resistance::Resistances;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sort {
    Archetype,
    Tag,
    State,
    Slot,
    Entity,
    Status,
    Kind,
    Group,
    Place,
    Counter,
    Side,
    Immunity,
}

impl Sort {
    pub fn in_words(self) -> &'static str {
        match self {
            Sort::Archetype => "archetype",
            Sort::Tag => "tag",
            Sort::State => "state",
            Sort::Slot => "slot",
            Sort::Entity => "name",
            Sort::Status => "status",
            Sort::Kind => "kind of damage",
            Sort::Group => "group",
            Sort::Place => "place",
            Sort::Counter => "counter",
            Sort::Side => "side",
            Sort::Immunity => "immunity",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Known(BTreeMap<Sort, BTreeSet<String>>);

impl Default for Known {
    fn default() -> Known {
        let mut known = Known(BTreeMap::new());
        known.add(Sort::Kind, ["melee", "projectile", "fire"]);
        known.add(Sort::Group, Source::ALL.map(|(name, _)| name));
        known.add(Sort::Tag, ["player", "open", "shut", "locked"]);
        known.add(Sort::Side, Resistances::SIDES);
        known.add(Sort::Immunity, ["damage", "stun", "push", "taunt"]);
        known
    }
}

impl Known {
    pub fn add<'a>(&mut self, sort: Sort, names: impl IntoIterator<Item = &'a str>) {
        self.0.entry(sort).or_default().extend(names.into_iter().map(String::from));
    }

    pub fn of<'a>(&'a self, sorts: &'a [Sort]) -> impl Iterator<Item = &'a str> {
        sorts.iter().filter_map(|sort| self.0.get(sort)).flatten().map(|name| &**name)
    }

    pub fn has(&self, sort: Sort, name: &str) -> bool {
        self.0.get(&sort).is_some_and(|names| names.contains(name))
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.values().flatten().map(|name| &**name)
    }

    /// Adds the facts that these names give to a machine's guards.
    pub fn derive_facts(&self, vocabulary: &mut Vocabulary) {
        vocabulary.derive("target.health".into(), Fact::OfTarget(Trait::Health), Unit::Percent);
        vocabulary.derive(
            "target.facing_deg".into(),
            Fact::OfTarget(Trait::FacingDeg),
            Unit::Count,
        );
        for name in self.of(&[Sort::Slot]) {
            vocabulary.derive(format!("ready({name})"), Fact::Ready(Key::of(name)), Unit::Boolean);
        }
        for name in self.of(&[Sort::Group]) {
            let group = Group(Key::of(name));
            vocabulary.derive(format!("count({name})"), Fact::Count(group), Unit::Count);
            vocabulary.derive(format!("nearest({name})"), Fact::Nearest(group), Unit::Distance);
            vocabulary.derive(
                format!("mean_health({name})"),
                Fact::MeanHealth(group),
                Unit::Percent,
            );
        }
        for (name, of, unit) in self.traits() {
            vocabulary.derive(format!("target.{name}"), Fact::OfTarget(of), unit);
            vocabulary.derive(name, Fact::Own(of), unit);
        }
    }

    /// The facts of a group's `where`, which are about each member.
    pub fn facts_of_members(&self) -> Vocabulary {
        let mut vocabulary = Vocabulary::blank();
        vocabulary.derive("health".into(), Fact::Own(Trait::Health), Unit::Percent);
        vocabulary.derive("distance".into(), Fact::Distance, Unit::Distance);
        vocabulary.derive("seen".into(), Fact::Sees, Unit::Boolean);
        vocabulary.derive("facing_deg".into(), Fact::Own(Trait::FacingDeg), Unit::Count);
        self.traits().for_each(|(name, of, unit)| vocabulary.derive(name, Fact::Own(of), unit));
        vocabulary
    }

    fn traits(&self) -> impl Iterator<Item = (String, Trait, Unit)> {
        let statuses = self.of(&[Sort::Status]).flat_map(|name| {
            [
                (format!("has({name})"), Trait::Has(Key::of(name)), Unit::Boolean),
                (format!("stacks({name})"), Trait::Stacks(Key::of(name)), Unit::Count),
            ]
        });
        let tags = self.of(&[Sort::Tag, Sort::Archetype]);
        statuses.chain(
            tags.map(|name| (format!("is({name})"), Trait::Is(Key::of(name)), Unit::Boolean)),
        )
    }
}
