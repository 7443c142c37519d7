//! The part of a world that a reload replaces.

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_protocol::{Area, NameId, Names};

use crate::action::Configured;
use crate::authoring::{Complaint, Located};
use crate::decide::{Brain, Facts};
use crate::enemy::{ArchetypeId, Traits};
use crate::faction::Factions;
use crate::machine::Chart;
use crate::time::Ticks;

#[derive(Clone)]
pub(crate) struct Rules {
    pub names: Names,
    pub looks: Looks,
    pub factions: Factions,
    pub facts: Arc<Facts>,
    /// One of each for each archetype.
    pub traits: Vec<Traits>,
    pub brains: Vec<Brain>,
    pub drivers: Vec<Arc<Chart<Configured>>>,
    /// Every machine, by name.
    pub charts: BTreeMap<String, Arc<Chart<Configured>>>,
    pub territories: Vec<Territory>,
}

/// The states that frames show for what has no machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Looks {
    pub standing: NameId,
    pub crouching: NameId,
    pub dead: NameId,
    pub burning: NameId,
}

/// An area that keeps itself stocked with enemies.
#[derive(Clone, Debug)]
pub(crate) struct Territory {
    pub name: NameId,
    pub area: Located<Area>,
    pub cap: u32,
    pub respawn: Ticks,
    /// The percentages add up to 100.
    pub table: Vec<(ArchetypeId, f32)>,
    /// If it was drawn in the level: its name and those in its table, by which a reload keeps it.
    pub drawn: Option<(String, Vec<String>)>,
}

impl Rules {
    /// Every name that it holds, some of them several times.
    pub fn used_names(&self) -> impl Iterator<Item = NameId> {
        let Looks { standing, crouching, dead, burning } = self.looks;
        ([standing, crouching, dead, burning].into_iter())
            .chain(self.facts.declared.iter().map(|fact| fact.key))
            .chain(self.traits.iter().map(|traits| traits.name))
            .chain(self.brains.iter().flat_map(Brain::names))
            .chain(self.territories.iter().map(|territory| territory.name))
    }

    pub fn archetype(&self, name: &str) -> Result<ArchetypeId, Complaint> {
        let mut names = self.traits.iter().map(|traits| &**self.names.get(traits.name));
        let all = names.clone();
        let found = names.position(|known| known == name).map(|index| ArchetypeId(index as u16));
        found.ok_or_else(|| Complaint::unknown("archetype", name, all))
    }

    /// The path of one of an archetype's own states.
    pub fn state(&self, archetype: ArchetypeId, path: &str) -> Result<NameId, Complaint> {
        let states = &self.brains[archetype.index()].machine.states;
        let own = states.iter().filter(|state| !state.lineage[0].is_built_in());
        let paths = own.map(|state| self.names.get(state.path));
        let found = paths.clone().find(|known| **known == path).map(|known| known.id());
        found.ok_or_else(|| Complaint::unknown("state", path, paths.map(|known| &**known)))
    }
}
