//! The part of a world that a reload replaces.

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_protocol::{About, Area, EntityId, Heights, NameId, Names, Position};

use crate::base::keys::{Diagnostic, Located};
use crate::base::time::Ticks;
use crate::behaviour::action::ConfiguredAction;
use crate::behaviour::decide::{Brain, Facts};
use crate::rules::archetype::{ArchetypeId, ArchetypeStats, Form};
use crate::rules::encounter::Catalog;
use crate::rules::faction::Factions;
use crate::rules::machine::Chart;
use crate::space::map::{Breach, Map};
use crate::space::nav::Profile;
use crate::state::world::WorldView;

#[derive(Clone)]
pub(crate) struct Ruleset {
    pub names: Names,
    pub fixed_states: FixedStates,
    pub factions: Factions,
    pub facts: Arc<Facts>,
    pub catalog: Arc<Catalog>,
    /// Whether healing is a threat to any archetype.
    pub minds_healing: bool,
    /// Each with where it stands, if its file says.
    pub directors: Vec<(ArchetypeId, Option<Position>)>,
    /// One of each for each archetype.
    pub stats: Vec<ArchetypeStats>,
    pub brains: Vec<Brain>,
    pub drivers: Vec<Arc<Chart<ConfiguredAction>>>,
    /// Every machine, by name.
    pub charts: BTreeMap<String, Arc<Chart<ConfiguredAction>>>,
    pub territories: Vec<Territory>,
    /// The old name of each archetype that has a new one.
    pub renamed: BTreeMap<String, ArchetypeId>,
    /// The names of the players' abilities and classes.
    pub of_players: Vec<NameId>,
}

/// The states that frames show for what has no machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FixedStates {
    pub standing: NameId,
    pub crouching: NameId,
    pub dead: NameId,
    pub burning: NameId,
    /// In the order of their codes.
    pub doors: [NameId; 3],
}

/// An area that keeps itself stocked with enemies.
#[derive(Clone, Debug)]
pub(crate) struct Territory {
    pub name: NameId,
    pub area: Located<Area>,
    /// The floors that it takes in, if not all.
    pub z: Option<Heights>,
    pub cap: u32,
    pub respawn: Ticks,
    /// The percentages add up to 100.
    pub table: Vec<(ArchetypeId, f32)>,
    /// If it was drawn in the level: its name and those in its table, by which a reload keeps it.
    pub drawn: Option<(String, Vec<String>)>,
}

impl Ruleset {
    /// Every name that it holds, some of them several times.
    pub fn used_names(&self) -> impl Iterator<Item = NameId> {
        let FixedStates { standing, crouching, dead, burning, doors } = self.fixed_states;
        ([standing, crouching, dead, burning].into_iter())
            .chain(doors)
            .chain(self.of_players.iter().copied())
            .chain(self.facts.slots.values().copied())
            .chain(self.facts.declared.iter().map(|fact| fact.key))
            .chain(self.stats.iter().map(|stats| stats.name))
            .chain(self.brains.iter().flat_map(Brain::names))
            .chain(self.territories.iter().map(|territory| territory.name))
    }

    pub fn archetype(&self, name: &str) -> Result<ArchetypeId, Diagnostic> {
        let mut names = self.stats.iter().map(|stats| &**self.names.get(stats.name));
        let all = names.clone();
        let found = names.position(|known| known == name).map(|index| ArchetypeId(index as u16));
        found.ok_or_else(|| Diagnostic::unknown("archetype", name, all))
    }

    /// The archetype of this name, or else the one that had it.
    pub fn successor(&self, name: &str) -> Result<ArchetypeId, Diagnostic> {
        self.archetype(name).or_else(|unknown| self.renamed.get(name).copied().ok_or(unknown))
    }

    /// What an entity is.
    pub fn about(&self, view: &WorldView, id: EntityId) -> About {
        let world = view.world;
        let mut about = world.register.data_of(id).unwrap_or_default();
        if let Some(row) = view.row_index.row(id) {
            let (stats, marks) = (view.stats_of(&view.bodies[row]), world.register.marks.get(&id));
            about.archetype = Some(self.names.get(stats.name).to_string());
            about.tags =
                [&stats.traits.tag_names[..], marks.map_or(&[], |marks| &marks.tags)].concat();
        } else if let Some(player) = world.avatars.get(id).filter(|avatar| avatar.is_player()) {
            about.archetype = world.player.class(player.class).map(|class| class.name.to_string());
        }
        let side =
            view.creature(id).map(|one| one.faction).or_else(|| world.props.get(id)?.faction);
        about.faction = side.map(|side| self.factions.name(side).into());
        about
    }

    /// The same, unless it is a director.
    pub fn spawnable(&self, name: &str) -> Result<ArchetypeId, Diagnostic> {
        let archetype = self.archetype(name)?;
        match self.stats[archetype.index()].form {
            Form::Director => {
                Err("a director is there from the start, and cannot be spawned".into())
            }
            _ => Ok(archetype),
        }
    }

    /// How an archetype moves on a map.
    pub fn profile(&self, archetype: ArchetypeId, map: &Map) -> Profile {
        let stats = &self.stats[archetype.index()];
        let breach = match stats.traits.breaks {
            0.0 => Breach { doors: stats.traits.doors, ..Breach::NONE },
            per_s => Breach {
                doors: stats.traits.doors,
                metres_per_point: stats.run_speed.max(0.1) / per_s,
                spares: self.factions.allies(stats.faction).bits(),
            },
        };
        Profile {
            breach,
            height: map.tallness(stats.height),
            links: map.link_access(self.names.get(stats.name), stats.medium, &stats.links),
            ..Profile::new(stats.radius, stats.medium, stats.fire_fear)
        }
    }

    /// The path of one of an archetype's own states.
    pub fn state(&self, archetype: ArchetypeId, path: &str) -> Result<NameId, Diagnostic> {
        let states = &self.brains[archetype.index()].machine.states;
        let own = states.iter().filter(|state| !state.lineage[0].is_built_in());
        let paths = own.map(|state| self.names.get(state.path));
        let found = paths.clone().find(|known| **known == path).map(|known| known.id());
        found.ok_or_else(|| Diagnostic::unknown("state", path, paths.map(|known| &**known)))
    }
}
