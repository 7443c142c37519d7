//! The actions and facts that world files can name.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::*;
use crate::base::keys::Diagnostic;
use crate::base::keys::kind::Unit;
use crate::rules::machine::{Fact, Vocabulary};

type Constructor = fn(&mut Params) -> Arc<dyn Action>;

/// Computes a fact that a program has registered.
pub(crate) type CustomFact = Arc<dyn Fn(&Actor) -> f32 + Send + Sync>;

/// The built-in actions and facts, and any that a program adds. Pass it to
/// [`World::load_with`](crate::World::load_with).
#[derive(Clone)]
pub struct Registry {
    /// Each with whether it is built in.
    actions: BTreeMap<&'static str, (Constructor, bool)>,
    pub(crate) facts: Vec<CustomFact>,
    pub(crate) vocabulary: Vocabulary,
}

impl Default for Registry {
    fn default() -> Registry {
        let mut registry = Registry {
            actions: BTreeMap::new(),
            facts: Vec::new(),
            vocabulary: Vocabulary::default(),
        }
        .with_action::<seek::Arrive>("arrive")
        .with_action::<call_for_help::CallForHelp>("call_for_help")
        .with_action::<attack::Cast>("cast")
        .with_action::<dash::Charge>("charge")
        .with_action::<chase::Chase>("chase")
        .with_action::<Choose>("choose")
        .with_action::<dodge::Dodge>("dodge")
        .with_action::<flee::Flee>("flee")
        .with_action::<flock::Flock>("flock")
        .with_action::<forget::Forget>("forget")
        .with_action::<go_home::GoHome>("go_home")
        .with_action::<heal::Heal>("heal")
        .with_action::<keep_behind::KeepBehind>("keep_behind")
        .with_action::<dash::Leap>("leap")
        .with_action::<attack::Melee>("melee")
        .with_action::<move_to::Move>("move")
        .with_action::<orbit::Orbit>("orbit")
        .with_action::<patrol::Patrol>("patrol")
        .with_action::<retreat::Retreat>("retreat")
        .with_action::<search::Search>("search")
        .with_action::<seek::Seek>("seek")
        .with_action::<attack::Shoot>("shoot")
        .with_action::<step_out::StepOut>("step_out")
        .with_action::<cover::TakeCover>("take_cover")
        .with_action::<wait::Wait>("wait");
        registry.actions.values_mut().for_each(|(_, is_built_in)| *is_built_in = true);
        registry
    }
}

impl Registry {
    /// Lets a state say `do = "NAME"`. It replaces any action of that name.
    pub fn with_action<A: Action>(mut self, name: &'static str) -> Registry {
        self.actions.insert(name, (|params| Arc::new(A::read(params)), false));
        self
    }

    /// Lets a guard name a fact. A boolean is 0 or 1, a duration is in seconds, and a percentage
    /// runs from 0 to 100.
    ///
    /// # Panics
    ///
    /// If the name is taken or could not be written in a guard, or past 256 facts.
    pub fn with_fact(
        mut self,
        name: &str,
        unit: Unit,
        value: impl Fn(&Actor) -> f32 + Send + Sync + 'static,
    ) -> Registry {
        let index = self.facts.len().try_into().expect("a registry holds at most 256 facts");
        if let Err(cause) = self.vocabulary.add_fact(name, Fact::Custom(index), unit) {
            panic!("cannot register `{name}`: {cause}");
        }
        self.facts.push(Arc::new(value));
        self
    }

    pub(crate) fn action_names(&self) -> impl Iterator<Item = &'static str> {
        self.actions.keys().copied()
    }

    /// Reads the keys of the action with this name.
    pub(crate) fn configure(
        &self,
        name: &str,
        params: &mut Params,
    ) -> Result<ConfiguredAction, Diagnostic> {
        let found = self.actions.get_key_value(name);
        let (&name, &(construct, is_built_in)) =
            found.ok_or_else(|| Diagnostic::unknown("action", name, self.action_names()))?;
        let action = construct(params);
        Ok(ConfiguredAction {
            name,
            action,
            is_built_in,
            range: params.quantities.get("range").map(|&(_, range)| range),
        })
    }
}

/// An action with the keys that a designer gave it.
#[derive(Clone)]
pub(crate) struct ConfiguredAction {
    pub name: &'static str,
    pub action: Arc<dyn Action>,
    pub is_built_in: bool,
    /// Its key `range`, if it has one.
    pub range: Option<f32>,
}
