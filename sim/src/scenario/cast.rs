//! The names that a scenario may use. A misspelt one must be an error, or `never` would always pass.

use std::collections::BTreeMap;

use throng_protocol::Command;
use throng_protocol::command::{Join, PutProp, PutTarget, PutWard, Spawn};

use crate::authoring::Complaint;
use crate::config::{Config, Setup};
use crate::enemy::ArchetypeId;
use crate::rules::Rules;

/// What a name stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Enemy(ArchetypeId),
    Target,
    /// A player, a prop or a ward.
    Other,
    /// What made it has an error of its own.
    Unknown,
}

pub(super) struct Cast<'a> {
    pub rules: &'a Rules,
    parts: BTreeMap<String, Part>,
    /// Whether an entry that could not be read may have given more names.
    pub partial: bool,
}

impl<'a> Cast<'a> {
    pub fn new(config: &'a Config) -> Cast<'a> {
        let mut cast =
            Cast { rules: &config.rules, parts: BTreeMap::new(), partial: !config.setup_is_whole };
        for entry in &config.setup {
            match &entry.setup {
                Setup::Command(command) => cast.meet(command),
                Setup::Targets { like, .. } => {
                    _ = cast.parts.insert(like.name.clone(), Part::Target)
                }
                Setup::Fires { .. } => {}
            }
        }
        cast
    }

    /// Learns the name that a command gives, if it gives one.
    pub fn meet(&mut self, command: &Command) {
        let (name, part) = match command {
            Command::Spawn(Spawn { name: Some(name), archetype, .. }) => {
                (name, self.rules.archetype(archetype).map_or(Part::Unknown, Part::Enemy))
            }
            Command::PutTarget(PutTarget { name, .. }) => (name, Part::Target),
            Command::PutProp(PutProp { name, .. })
            | Command::PutWard(PutWard { name, .. })
            | Command::Join(Join { name: Some(name), .. }) => (name, Part::Other),
            _ => return,
        };
        self.parts.insert(name.clone(), part);
    }

    pub fn part(&self, name: &str) -> Result<Part, Complaint> {
        let part = self.parts.get(name).copied().or(self.partial.then_some(Part::Unknown));
        part.ok_or_else(|| Complaint::unknown("name", name, self.parts.keys().map(|name| &**name)))
    }

    /// Refuses a state that the part can never be in.
    pub fn check_state(&self, part: Part, path: &str) -> Result<(), Complaint> {
        let Rules { names, brains, looks, .. } = self.rules;
        let paths = match part {
            Part::Enemy(archetype) => {
                brains[archetype.index()].machine.states.iter().map(|state| state.path).collect()
            }
            Part::Unknown => return Ok(()),
            _ => vec![looks.standing, looks.crouching, looks.dead, looks.burning],
        };
        let paths = paths.iter().map(|&path| &**names.get(path));
        let known = paths.clone().any(|known| known == path);
        if known { Ok(()) } else { Err(Complaint::unknown("state", path, paths)) }
    }
}
