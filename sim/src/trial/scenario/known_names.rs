//! The names that a scenario may use. A misspelt one must be an error, or `never` would always
//! pass.

use std::collections::BTreeMap;

use throng_protocol::Command;
use throng_protocol::command::{Join, PutProp, PutTarget, PutWard, Spawn};

use crate::base::keys::Diagnostic;
use crate::behaviour::ruleset::Ruleset;
use crate::load::world_file::{Config, Setup};
use crate::rules::archetype::ArchetypeId;

/// What a name stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NameKind {
    Enemy(ArchetypeId),
    Target,
    /// A player, a prop or a ward.
    Other,
    /// What made it has an error of its own.
    Unknown,
}

pub(super) struct KnownNames<'a> {
    pub rules: &'a Ruleset,
    parts: BTreeMap<String, NameKind>,
    /// Whether an entry that could not be read may have given more names.
    pub partial: bool,
}

impl<'a> KnownNames<'a> {
    pub fn new(config: &'a Config) -> KnownNames<'a> {
        let mut known = KnownNames {
            rules: &config.rules,
            parts: BTreeMap::new(),
            partial: !config.setup_is_whole,
        };
        for &(archetype, _) in &config.rules.directors {
            let name = config.rules.names.get(config.rules.stats[archetype.index()].name);
            known.parts.insert(name.to_string(), NameKind::Enemy(archetype));
        }
        for entry in &config.setup {
            match &entry.setup {
                Setup::Command(command) => known.meet(command),
                Setup::Targets { like, .. } => {
                    _ = known.parts.insert(like.name.clone(), NameKind::Target)
                }
                Setup::Fires { .. } => {}
            }
        }
        known
    }

    /// Learns the name that a command gives, if it gives one.
    pub fn meet(&mut self, command: &Command) {
        let (name, part) = match command {
            Command::Spawn(Spawn { name: Some(name), archetype, .. }) => {
                (name, self.rules.archetype(archetype).map_or(NameKind::Unknown, NameKind::Enemy))
            }
            Command::PutTarget(PutTarget { name, .. }) => (name, NameKind::Target),
            Command::PutProp(PutProp { name, .. })
            | Command::PutWard(PutWard { name, .. })
            | Command::Join(Join { name: Some(name), .. }) => (name, NameKind::Other),
            _ => return,
        };
        self.parts.insert(name.clone(), part);
    }

    pub fn part(&self, name: &str) -> Result<NameKind, Diagnostic> {
        let part = self.parts.get(name).copied().or(self.partial.then_some(NameKind::Unknown));
        part.ok_or_else(|| Diagnostic::unknown("name", name, self.parts.keys().map(|name| &**name)))
    }

    /// Refuses a state that the part can never be in.
    pub fn check_state(&self, part: NameKind, path: &str) -> Result<(), Diagnostic> {
        let Ruleset { names, brains, fixed_states, .. } = self.rules;
        let paths = match part {
            NameKind::Enemy(archetype) => {
                brains[archetype.index()].machine.states.iter().map(|state| state.path).collect()
            }
            NameKind::Unknown => return Ok(()),
            _ => [
                fixed_states.standing,
                fixed_states.crouching,
                fixed_states.dead,
                fixed_states.burning,
            ]
            .into_iter()
            .chain(fixed_states.doors)
            .collect::<Vec<_>>(),
        };
        let paths = paths.iter().map(|&path| &**names.get(path));
        let known = paths.clone().any(|known| known == path);
        if known { Ok(()) } else { Err(Diagnostic::unknown("state", path, paths)) }
    }
}
