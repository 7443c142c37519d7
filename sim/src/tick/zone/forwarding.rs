//! Commands that are about another zone's entity, or about the ground that all zones share.

use throng_protocol::command::{Douse, PlayerInput, PutFire, PutProp, PutTarget, PutWard};
use throng_protocol::{Command, EntityId, Who};

use super::parcel::Contents;
use crate::tick::Sim;
use crate::world::validate::FieldError;

/// The entity that a command acts on.
fn object(command: &Command) -> Option<Who> {
    match command {
        Command::PutTarget(PutTarget { name, .. })
        | Command::PutProp(PutProp { name, .. })
        | Command::PutWard(PutWard { name, .. }) => Some(Who::Name(name.clone())),
        Command::PlayerInput(PlayerInput { who, .. }) => Some(who.clone()),
        Command::Leave(leave) => Some(leave.who.clone()),
        _ => command.subject().map(|(_, who)| who.clone()),
    }
}

impl Sim {
    pub(super) fn id_here_or_gone(&self, who: &Who) -> Option<EntityId> {
        let zone = self.state.world.zone.as_ref()?;
        self.id_of(who).or_else(|| match who {
            Who::Id(id) => zone.address_of(*id).map(|_| *id),
            Who::Name(name) => zone.departures.id(name),
            Who::Many(_) => None,
        })
    }

    /// The other zone that a command is for, if it is for another.
    fn address_for(&self, command: &Command) -> Option<u32> {
        let zone = self.state.world.zone.as_ref().filter(|zone| !zone.is_setting_up)?;
        match command {
            Command::PutFire(PutFire { name, .. }) => {
                zone.ghost_fires.get(&self.state.world.fires.key_of(name)?).copied()
            }
            _ => zone.address_of(self.id_here_or_gone(&object(command)?)?),
        }
    }

    pub(in crate::tick) fn may_pass_on(&self, command: &Command) -> Result<(), FieldError> {
        let channel = |to| Some((to, self.state.world.zone.as_ref()?.channels.get(&to)?));
        match self.address_for(command).and_then(channel) {
            Some((to, channel)) if !channel.has_room() => Err(FieldError {
                field: "who",
                cause: format!("it is in zone {to}, for which too much is waiting").into(),
            }),
            _ => Ok(()),
        }
    }

    /// Sends a command after its entity, if that is another zone's, and says whether it is.
    pub(in crate::tick) fn passes_on(&mut self, command: &Command) -> bool {
        let Some(to) = self.address_for(command) else { return false };
        // A client that leaves this zone has only followed its player.
        if !matches!(command, Command::Leave(_)) {
            self.post_command(to, command);
        }
        true
    }

    /// What the outcome of a command that was passed on names.
    pub(in crate::tick) fn passed_on_ids(&self, command: &Command) -> Vec<EntityId> {
        let puts =
            matches!(command, Command::PutTarget(_) | Command::PutProp(_) | Command::PutWard(_));
        object(command)
            .filter(|_| puts)
            .and_then(|who| self.id_here_or_gone(&who))
            .into_iter()
            .collect()
    }

    fn post_command(&mut self, to: u32, command: &Command) {
        let source = command.source().and_then(|from| self.id_of(from));
        if let Some(portrait) = source.and_then(|id| self.portrait(id, to)) {
            self.post(to, Contents::Portrait(portrait), []);
        }
        let json = serde_json::to_string(command).expect("a command is plain data");
        self.post(to, Contents::Command(json), []);
    }

    /// Tells every other zone of a command that changes what they all hold.
    pub(in crate::tick) fn share(&mut self, command: &Command) {
        let Some(zone) = self.state.world.zone.as_ref().filter(|zone| !zone.is_setting_up) else {
            return;
        };
        let (own, count) = (zone.index, zone.grid.count());
        let others = (0..count).filter(|&other| other != own);
        match command {
            Command::SetCells(_) | Command::SetLink(_) => {
                others.for_each(|to| self.post_command(to, command))
            }
            Command::Douse(Douse { name, .. }) => {
                if let Some(key) = self.state.world.fires.key_of(name) {
                    self.douse_for_all(key);
                    others.for_each(|to| self.post(to, Contents::Douse(key), []));
                }
            }
            _ => {}
        }
    }

    pub(super) fn douse_for_all(&mut self, key: u64) {
        let world = &mut self.state.world;
        world.fires.douse_key(&world.map, &mut world.stale_cells, key);
        if let Some(zone) = &mut world.zone {
            zone.ghost_fires.remove(&key);
            zone.doused.push_back((world.tick, key));
            // For a while every zone ignores that key.
            world.fires.retire_key(key);
        }
    }
}
