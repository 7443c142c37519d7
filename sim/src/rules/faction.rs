//! Who fights whom.

use serde::{Deserialize, Serialize};

use crate::base::keys::Diagnostic;

/// A faction's place in the world's [`Factions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Faction(u8);

impl Faction {
    /// Of players and targets, by default. Every other faction starts hostile to it.
    pub const PLAYERS: Faction = Faction(0);
    /// Of enemies, by default.
    pub const MONSTERS: Faction = Faction(1);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FactionSet(u64);

impl FactionSet {
    #[inline]
    pub fn of(faction: Faction) -> FactionSet {
        FactionSet(1 << faction.0)
    }

    #[inline]
    pub fn contains(self, faction: Faction) -> bool {
        self.meets(FactionSet::of(faction))
    }

    #[inline]
    pub fn meets(self, other: FactionSet) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub fn add(&mut self, other: FactionSet) {
        self.0 |= other.0;
    }

    /// A bit for each faction, by its index.
    pub fn bits(self) -> u64 {
        self.0
    }

    fn set(&mut self, faction: Faction, member: bool) {
        self.0 = self.0 & !(1 << faction.0) | u64::from(member) << faction.0;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Hostile,
    Neutral,
    Allied,
}

/// The relation table. Relations are mutual.
#[derive(Clone, Debug)]
pub(crate) struct Factions {
    names: Vec<String>,
    foes: Vec<FactionSet>,
    allies: Vec<FactionSet>,
}

impl Default for Factions {
    fn default() -> Factions {
        Factions::named(&["players".into(), "monsters".into()])
    }
}

impl Factions {
    pub const MAX: usize = 64;

    pub fn named(names: &[String]) -> Factions {
        let mut factions = Factions { names: Vec::new(), foes: Vec::new(), allies: Vec::new() };
        names.iter().for_each(|name| _ = factions.add(name));
        factions
    }

    /// The same factions in the same places, with the default relations.
    pub fn reset(&self) -> Factions {
        Factions::named(&self.names)
    }

    /// Finds a faction or adds it, allied with itself, hostile to the players and else neutral.
    pub fn add(&mut self, name: &str) -> Result<Faction, Diagnostic> {
        if let Ok(known) = self.find(name) {
            return Ok(known);
        }
        if self.names.len() == Factions::MAX {
            return Err(format!("a world has at most {} factions", Factions::MAX).into());
        }
        let faction = Faction(self.names.len() as u8);
        self.names.push(name.into());
        self.foes.push(FactionSet::default());
        self.allies.push(FactionSet::default());
        self.relate(faction, Faction::PLAYERS, Relation::Hostile);
        self.relate(faction, faction, Relation::Allied);
        Ok(faction)
    }

    pub fn relate(&mut self, a: Faction, b: Faction, relation: Relation) {
        for (one, other) in [(a, b), (b, a)] {
            self.foes[usize::from(one.0)].set(other, relation == Relation::Hostile);
            self.allies[usize::from(one.0)].set(other, relation == Relation::Allied);
        }
    }

    pub fn find(&self, name: &str) -> Result<Faction, Diagnostic> {
        let found = self.names.iter().position(|known| known == name);
        found.map(|index| Faction(index as u8)).ok_or_else(|| {
            Diagnostic::unknown("faction", name, self.names.iter().map(|known| &**known))
        })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn knows(&self, faction: Faction) -> bool {
        usize::from(faction.0) < self.names.len()
    }

    pub fn name(&self, faction: Faction) -> &str {
        &self.names[usize::from(faction.0)]
    }

    #[inline]
    pub fn foes(&self, faction: Faction) -> FactionSet {
        self.foes[usize::from(faction.0)]
    }

    #[inline]
    pub fn allies(&self, faction: Faction) -> FactionSet {
        self.allies[usize::from(faction.0)]
    }

    /// Whether any of some factions is hostile to any of some others.
    pub fn feud(&self, some: FactionSet, others: FactionSet) -> bool {
        let mut all = (0..self.names.len() as u8).map(Faction);
        all.any(|faction| some.contains(faction) && self.foes(faction).meets(others))
    }
}
