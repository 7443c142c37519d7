//! What the numbers in an image stand for, so that a release with other rules can read them.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_protocol::command::Reload;
use throng_protocol::{NameId, Names};

use super::ImageError;
use crate::base::time::Ticks;
use crate::behaviour::ruleset::Ruleset;
use crate::load::world_file::WorldSource;
use crate::rules::archetype::ArchetypeId;
use crate::rules::faction::Factions;
use crate::rules::machine::{Signals, StateId};
use crate::state::enemy::{ActionPhase, Body, Life, Memory, Mind};
use crate::world::World;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct IdTable {
    names: Vec<String>,
    factions: Vec<String>,
    /// In the order of their bits.
    signals: Vec<String>,
    /// Each archetype's name, and the path of each of its states.
    archetypes: Vec<(NameId, Vec<NameId>)>,
}

impl IdTable {
    pub fn of(rules: &Ruleset) -> IdTable {
        let archetypes = rules.stats.iter().zip(&rules.brains).map(|(stats, brain)| {
            (stats.name, brain.machine.states.iter().map(|state| state.path).collect())
        });
        IdTable {
            names: rules.names.all().iter().map(|name| name.to_string()).collect(),
            factions: rules.factions.names().to_vec(),
            signals: rules.facts.vocabulary.signal_names(Signals::ALL).map(Into::into).collect(),
            archetypes: archetypes.collect(),
        }
    }

    /// The rules that were in force, in which every name and faction has the number that it had.
    pub fn rules(
        &self,
        world: &World,
        reloaded: Option<&Reload>,
    ) -> Result<Arc<Ruleset>, ImageError> {
        if reloaded.is_none() && *self == IdTable::of(&world.rules) {
            return Ok(world.rules.clone());
        }
        let factions = Factions::named(&self.factions);
        let names = Names::from_texts(&self.names).filter(|_| factions.names() == self.factions);
        let names = names.ok_or(ImageError::Unsound("names"))?;
        let before = Ruleset { names, factions, ..(*world.rules).clone() };
        let source = reloaded.cloned().unwrap_or_else(|| world.reload());
        let mut draft = WorldSource::open(Path::new(&source.world), &source.files)?;
        let (mut config, ()) = draft.read(&world.registry, Some(&before), |_, _| {});
        // To read them may have added names that they do not use, and that the original had
        // dropped.
        if config.rules.used_names().all(|name| before.names.get(name).id() == name) {
            config.rules.names = before.names;
        }
        match draft.reader.error_count() {
            0 => Ok(Arc::new(config.rules)),
            _ => Err(draft.problems().into()),
        }
    }

    /// Gives an enemy the numbers that its archetype, state and signals have in `rules`, and has it
    /// start its action again.
    pub fn translate(
        &self,
        rules: &Ruleset,
        (body, mind, memory): (&mut Body, &mut Mind, &mut Memory),
    ) -> Result<(), ImageError> {
        if body.life == Life::Gone {
            (body.archetype, mind.state) = (ArchetypeId(0), StateId::DEAD);
            return Ok(());
        }
        let (name, path) = self
            .archetypes
            .get(body.archetype.index())
            .and_then(|(name, paths)| {
                Some((rules.names.get(*name), *paths.get(mind.state.index())?))
            })
            .ok_or(ImageError::Unsound("states"))?;
        body.archetype =
            rules.archetype(name).map_err(|_| ImageError::LostArchetype(name.to_string()))?;

        let machine = &rules.brains[body.archetype.index()].machine;
        mind.setback = None;
        let leaf = machine.find(path).filter(|&id| machine.state(id).initial.is_none());
        mind.state = leaf.unwrap_or_else(|| machine.descend(machine.initial, |_| None));
        mind.run = match (leaf, mind.run) {
            // To start `dead` again would be to die twice.
            (Some(StateId::DEAD), run) | (_, run @ ActionPhase::Unborn(_)) => run,
            (Some(_), _) => ActionPhase::Resting(Ticks::ZERO),
            (None, _) => ActionPhase::Unborn(Some(path)),
        };
        let raised = memory.signals.among(&self.signals);
        memory.signals = rules.facts.vocabulary.signals_named(raised);
        Ok(())
    }
}
