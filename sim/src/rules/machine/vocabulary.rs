//! The facts and signals that rules may name.

use serde::{Deserialize, Serialize};

use crate::base::keys::Diagnostic;
use crate::base::keys::kind::Unit;
use crate::rules::key::{Group, Key};

/// The words of a guard that name no fact.
pub(super) const KEYWORDS: [&str; 5] = ["and", "or", "not", "true", "false"];

pub(super) fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_' || !(c.is_ascii() || c.is_whitespace())
}

fn is_fact_name(name: &str) -> bool {
    name.starts_with(is_letter)
        && name.chars().all(|c| is_letter(c) || c.is_ascii_digit())
        && !KEYWORDS.contains(&name)
}

macro_rules! facts {
    ($($fact:ident $name:literal $unit:ident,)*) => {
        /// Something that a guard can ask about an enemy.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Fact {
            $($fact,)*
            /// One that a program registered, by its place in the registry.
            Custom(u8),
            /// One that the world declares and the host sets, by its place among those.
            Declared(u8),
            /// Whether the cooldown of a slot has run out.
            Ready(Key),
            Own(Trait),
            OfTarget(Trait),
            /// Of a group's members.
            Count(Group),
            Nearest(Group),
            MeanHealth(Group),
        }

        const BUILT_IN_FACTS: &[(&str, Fact, Unit)] = &[$(($name, Fact::$fact, Unit::$unit),)*];
    };
}

facts! {
    Sees "sees" Boolean,
    Suspicious "suspicious" Boolean,
    Remembers "remembers" Boolean,
    Distance "distance" Distance,
    Reachable "reachable" Boolean,
    Health "health" Percent,
    TimeInState "time_in_state" Duration,
    HomeDistance "home_distance" Distance,
    InFire "in_fire" Boolean,
    InWard "in_ward" Boolean,
    AlliesNear "allies_near" Count,
    AllyHealth "ally_health" Percent,
    Aggression "aggression" Percent,
    Fear "fear" Percent,
    Awareness "awareness" Percent,
    Chance "chance" Percent,
    Leashed "leashed" Boolean,
    Clock "clock" Duration,
    Leads "leads" Boolean,
}

/// Something that anyone can tell of a creature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trait {
    Health,
    /// The angle between the way that it faces and the way to the one who asks.
    FacingDeg,
    Has(Key),
    Stacks(Key),
    Is(Key),
}

impl Fact {
    /// Whether it takes a search to tell.
    pub fn is_of_a_group(self) -> bool {
        matches!(self, Fact::Count(_) | Fact::Nearest(_) | Fact::MeanHealth(_))
    }
}

/// A set of signals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Signals(u64);

impl Signals {
    pub const NONE: Signals = Signals(0);
    pub const ALL: Signals = Signals(u64::MAX);
    pub const MELEE_HIT: Signals = Signals(1);
    pub const PROJECTILE_HIT: Signals = Signals(1 << 1);
    pub const PROJECTILE_INCOMING: Signals = Signals(1 << 2);
    pub const HURT: Signals = Signals(1 << 3);
    pub const NOISE: Signals = Signals(1 << 4);
    pub const HELP_CALLED: Signals = Signals(1 << 5);
    pub const ALLY_DIED: Signals = Signals(1 << 6);
    pub const WARD_ENTER: Signals = Signals(1 << 7);
    pub const WARD_EXIT: Signals = Signals(1 << 8);
    pub const TAUNTED: Signals = Signals(1 << 9);

    /// In the order of their bits.
    const BUILT_IN: [&str; 10] = [
        "melee_hit",
        "projectile_hit",
        "projectile_incoming",
        "hurt",
        "noise",
        "help_called",
        "ally_died",
        "ward_enter",
        "ward_exit",
        "taunted",
    ];

    /// How many a world may declare. The other bits are kept for built-in ones.
    pub const MAX_DECLARED: usize = 32;

    pub fn raise(&mut self, signals: Signals) {
        self.0 |= signals.0;
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Each of them alone, or else the empty set.
    pub fn each_or_none(self) -> impl Iterator<Item = Signals> {
        let each = (0..u64::BITS).map(|bit| Signals(1 << bit)).filter(move |one| self.meets(*one));
        each.chain(self.is_empty().then_some(self))
    }

    /// Those of some names, which are in the order of their bits, that are raised.
    pub fn among(self, names: &[String]) -> impl Iterator<Item = &str> {
        let bits = (0..u64::BITS).map(move |bit| self.0 >> bit & 1 == 1);
        names.iter().zip(bits).filter(|(_, raised)| *raised).map(|(name, _)| &**name)
    }

    pub fn meets(self, other: Signals) -> bool {
        self.0 & other.0 != 0
    }
}

/// The names of one world's facts and signals.
#[derive(Clone, Debug)]
pub(crate) struct Vocabulary {
    facts: Vec<(String, Fact, Unit)>,
    signals: Vec<String>,
}

impl Default for Vocabulary {
    fn default() -> Vocabulary {
        Vocabulary {
            facts: BUILT_IN_FACTS
                .iter()
                .map(|&(name, fact, unit)| (name.into(), fact, unit))
                .collect(),
            signals: Signals::BUILT_IN.map(String::from).into(),
        }
    }
}

impl Vocabulary {
    pub fn add_fact(&mut self, name: &str, fact: Fact, unit: Unit) -> Result<(), Diagnostic> {
        if !is_fact_name(name) {
            return Err(Diagnostic::new("a guard could not name this fact").help(
                "use letters, digits and `_`, start with a letter, and avoid `and`, `or` and `not`",
            ));
        }
        // These are plain words, which a world may well want for facts of its own.
        self.facts
            .retain(|(known, fact, _)| known != name || !matches!(fact, Fact::Clock | Fact::Leads));
        if self.facts.iter().any(|(known, ..)| known == name) {
            return Err(format!("there is already a fact called `{name}`").into());
        }
        self.facts.push((name.into(), fact, unit));
        Ok(())
    }

    /// One with no fact at all.
    pub fn blank() -> Vocabulary {
        Vocabulary { facts: Vec::new(), signals: Vec::new() }
    }

    /// Adds a fact whose name no world could declare, such as `has(burning)`.
    pub fn derive(&mut self, name: String, fact: Fact, unit: Unit) {
        self.facts.push((name, fact, unit));
    }

    /// Declaring a signal again changes nothing.
    pub fn add_signal(&mut self, name: &str) {
        if !self.signals.iter().any(|known| known == name) {
            self.signals.push(name.into());
        }
    }

    pub fn fact(&self, name: &str) -> Result<(Fact, Unit), Diagnostic> {
        let found = self.facts.iter().find(|(known, ..)| known == name);
        found.map(|&(_, fact, unit)| (fact, unit)).ok_or_else(|| {
            Diagnostic::unknown("fact", name, self.facts.iter().map(|(known, ..)| &**known))
        })
    }

    pub fn describe(&self, fact: Fact) -> (&str, Unit) {
        let found = self.facts.iter().find(|(_, known, _)| *known == fact);
        found.map_or(("", Unit::Count), |(name, _, unit)| (name, *unit))
    }

    pub fn signal(&self, name: &str) -> Result<Signals, Diagnostic> {
        let bit = self.signals.iter().position(|known| known == name);
        bit.map(|bit| Signals(1 << bit)).ok_or_else(|| {
            Diagnostic::unknown("signal", name, self.signals.iter().map(|known| &**known))
        })
    }

    /// The signals of these names. Any that it lacks are lost.
    pub fn signals_named<'a>(&self, names: impl Iterator<Item = &'a str>) -> Signals {
        let known = |name| self.signals.iter().position(|known| known == name);
        Signals(names.filter_map(known).fold(0, |set, bit| set | 1 << bit))
    }

    pub fn signal_names(&self, signals: Signals) -> impl Iterator<Item = &str> {
        signals.among(&self.signals)
    }
}
