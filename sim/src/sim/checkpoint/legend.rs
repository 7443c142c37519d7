//! What the numbers in an image stand for, so that a release with other rules can read them.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_protocol::command::Reload;
use throng_protocol::{NameId, Names};

use super::BadImage;
use crate::config::Draft;
use crate::enemy::{ArchetypeId, Body, Life, Memory, Mind, Run};
use crate::faction::Factions;
use crate::machine::{Signals, StateId};
use crate::rules::Rules;
use crate::time::Ticks;
use crate::world::World;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Legend {
    names: Vec<String>,
    factions: Vec<String>,
    /// In the order of their bits.
    signals: Vec<String>,
    /// Each archetype's name, and the path of each of its states.
    archetypes: Vec<(NameId, Vec<NameId>)>,
}

impl Legend {
    pub fn of(rules: &Rules) -> Legend {
        let archetypes = rules.traits.iter().zip(&rules.brains).map(|(traits, brain)| {
            (traits.name, brain.machine.states.iter().map(|state| state.path).collect())
        });
        Legend {
            names: rules.names.all().iter().map(|name| name.to_string()).collect(),
            factions: rules.factions.names().to_vec(),
            signals: rules.facts.vocabulary.signal_names(Signals::ALL).map(Into::into).collect(),
            archetypes: archetypes.collect(),
        }
    }

    /// The rules that were in force, in which every name and faction has the number that it had.
    pub fn rules(&self, world: &World, reloaded: Option<&Reload>) -> Result<Arc<Rules>, BadImage> {
        if reloaded.is_none() && *self == Legend::of(&world.rules) {
            return Ok(world.rules.clone());
        }
        let factions = Factions::named(&self.factions);
        let names = Names::from_texts(&self.names).filter(|_| factions.names() == self.factions);
        let names = names.ok_or(BadImage::Unsound("names"))?;
        let before = Rules { names, factions, ..(*world.rules).clone() };
        let source = reloaded.cloned().unwrap_or_else(|| world.reload());
        let mut draft = Draft::open(Path::new(&source.world), &source.files)?;
        let (mut config, ()) = draft.read(&world.registry, Some(&before), |_, _| {});
        // To read them may have added names that they do not use, and that the original had dropped.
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
        rules: &Rules,
        (body, mind, memory): (&mut Body, &mut Mind, &mut Memory),
    ) -> Result<(), BadImage> {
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
            .ok_or(BadImage::Unsound("states"))?;
        body.archetype =
            rules.archetype(name).map_err(|_| BadImage::LostArchetype(name.to_string()))?;

        let machine = &rules.brains[body.archetype.index()].machine;
        let leaf = machine.find(path).filter(|&id| machine.state(id).initial.is_none());
        mind.state = leaf.unwrap_or_else(|| machine.descend(machine.initial, |_| None));
        mind.run = match (leaf, mind.run) {
            // To start `dead` again would be to die twice.
            (Some(StateId::DEAD), run) | (_, run @ Run::Unborn(_)) => run,
            (Some(_), _) => Run::Resting(Ticks::ZERO),
            (None, _) => Run::Unborn(Some(path)),
        };
        let raised = memory.signals.among(&self.signals);
        memory.signals = rules.facts.vocabulary.signals_named(raised);
        Ok(())
    }
}
