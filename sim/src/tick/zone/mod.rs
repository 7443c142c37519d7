//! One zone of a world that many processes run. docs/scaling.md describes it.
//!
//! After each tick a zone writes a report for each neighbour. That holds the entities near their
//! border, which the neighbour shows as ghosts, and every parcel that it has not acknowledged. A
//! parcel hands over an entity, or carries out something that was done to a ghost. Parcels are
//! numbered and are part of the state at both ends, so each is taken in exactly once, provided that
//! a report leaves only once its tick is stored.

mod chart;
mod delivery;
mod distance;
mod export;
mod forwarding;
mod ghosts;
mod hand_over;
mod interest;
mod migrant;
mod parcel;
mod portrait;
mod report;

use throng_protocol::{Command, EntityId, Who, ZoneGrid};

pub use chart::Chart;
pub use export::BorderMessage;
pub use interest::Plot;
pub use report::BorderError;

use super::{Refusal, Sim};
use crate::state::world::Zone;
use crate::world::World;

/// What a zone knows of where something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Whereabouts {
    /// A fire has none, and nor has what is no longer known here.
    pub id: Option<EntityId>,
    /// If not, it is another zone's, to which this one can pass commands on.
    pub is_here: bool,
}

/// How a zone's borders are doing.
#[derive(Clone, Debug, Default)]
pub struct ZoneStats {
    /// Its copies of other zones' entities.
    pub ghosts: usize,
    /// The parcels that it has sent and taken in since the world began, and those that wait.
    pub sent: u64,
    /// As `sent`.
    pub received: u64,
    /// As `sent`.
    pub waiting: usize,
    /// The neighbours from which it has not heard lately.
    pub shut: Vec<u32>,
    /// The zones that are handing it something which it cannot take in.
    pub blocked: Vec<u32>,
}

#[doc(hidden)]
impl Sim {
    /// One zone of a world before its first tick, if the world has that zone.
    pub fn of_zone(world: &World, index: u32) -> Option<Sim> {
        let grid = world.zones().filter(|grid| index < grid.count())?;
        let mut sim =
            Sim::start(&world.clone().for_zone(Some(index)), Some(Zone::new(index, grid)));
        sim.state.world.fold_all();
        Some(sim)
    }

    /// Which zone it is, unless it is a whole world.
    pub fn zone(&self) -> Option<(u32, ZoneGrid)> {
        self.state.world.zone.as_ref().map(|zone| (zone.index, zone.grid))
    }

    pub fn zone_stats(&self) -> Option<ZoneStats> {
        let zone = self.state.world.zone.as_ref()?;
        let channels = || zone.channels.values();
        let waiting = channels().map(|channel| channel.outbox.len()).sum();
        Some(ZoneStats {
            ghosts: zone.ghosts.len(),
            sent: channels().map(|channel| channel.acknowledged).sum::<u64>() + waiting as u64,
            received: channels().map(|channel| channel.received).sum(),
            waiting,
            blocked: zone
                .channels
                .iter()
                .filter(|(_, it)| it.is_blocked)
                .map(|(from, _)| *from)
                .collect(),
            shut: zone.grid.neighbours(zone.index).filter(|&other| !self.is_open(other)).collect(),
        })
    }

    pub fn locate(&self, who: &Who) -> Option<Whereabouts> {
        let Some(id) = self.id_here_or_gone(who) else {
            let (directory, zone) = (&self.state.world.directory, self.state.world.zone.as_ref()?);
            let has_left = match *who {
                Who::Id(id) => zone.has_issued(id, directory.upcoming()),
                _ => directory.has_known(who),
            };
            return has_left.then_some(Whereabouts { id: None, is_here: false });
        };
        let address = self.state.world.zone.as_ref()?.address_of(id);
        Some(Whereabouts { id: Some(id), is_here: address.is_none() })
    }

    /// Whether [`Sim::apply`] would take a batch.
    pub fn check(&self, batch: &[Command]) -> Result<(), Refusal> {
        let mut validator = self.validator();
        let mut commands =
            batch.iter().enumerate().filter(|(_, command)| !matches!(command, Command::Patch(_)));
        commands.try_for_each(|(index, command)| {
            validator.check(command).map_err(|fault| Refusal::new(index, command.word(), fault))
        })
    }

    pub fn locate_fire(&self, name: &str) -> Option<Whereabouts> {
        let (world, fires) = (&self.state.world, &self.state.world.fires);
        let is_ghost = world.zone.as_ref()?.ghost_fires.contains_key(&fires.key_of(name)?);
        Some(Whereabouts { id: None, is_here: fires.is_lit(name) && !is_ghost })
    }

    /// All that are borne here, or by one who may still be on its way from here.
    pub fn names(&self) -> Vec<String> {
        let world = &self.state.world;
        let gone = world.zone.iter().flat_map(|zone| zone.departures.iter());
        let gone = gone.filter_map(|(_, departure)| departure.name.as_deref());
        world.directory.names().chain(world.fires.names()).chain(gone).map(Into::into).collect()
    }

    /// Has a player carry these bytes from zone to zone.
    pub fn set_seat(&mut self, player: EntityId, seat: Vec<u8>) {
        self.state
            .world
            .zone
            .iter_mut()
            .for_each(|zone| _ = zone.seats.insert(player, seat.clone()));
    }

    /// Those of its own players, and then of those who lately left, each with its zone.
    pub fn seats(&self) -> impl Iterator<Item = (EntityId, &[u8], u32)> {
        self.state.world.zone.iter().flat_map(|zone| {
            let gone = zone
                .departures
                .iter()
                .filter_map(|(id, to)| Some((id, to.seat.as_deref()?, to.zone)));
            zone.seats.iter().map(|(id, seat)| (*id, &seat[..], zone.index)).chain(gone)
        })
    }
}

impl Sim {
    /// Runs what the world's files place. Every zone runs all of it, and keeps its own part.
    pub(super) fn placing<T>(&mut self, place: impl FnOnce(&mut Sim) -> T) -> T {
        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return place(self) };
        zone.is_setting_up = true;
        let (first, last_fire) = (world.directory.upcoming(), world.fires.skip_to(0));
        let outcome = place(self);

        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return outcome };
        zone.is_setting_up = false;
        let (new, new_fires) =
            (first..world.directory.upcoming(), last_fire + 1..=world.fires.skip_to(0));
        let places = (world.avatars.iter().map(|avatar| (avatar.id, avatar.at.truncate())))
            .chain(world.props.iter().map(|(id, prop)| (id, prop.at)))
            .chain(world.wards.iter().map(|(id, ward)| (id, ward.centre.truncate())));
        let others = Vec::from_iter(places.filter(|(id, at)| new.contains(id) && !zone.holds(*at)));
        let fires = world.fires.sources().map(|(key, fire)| (key, fire.area.centre()));
        for (key, _) in
            Vec::from_iter(fires.filter(|(key, at)| new_fires.contains(key) && !zone.holds(*at)))
        {
            world.fires.put_out(&mut world.stale_cells, key);
        }
        if Zone::is_from_the_files(first) {
            zone.placed = new.end.get() - 1;
        }
        world.directory.skip_to(zone.first_id());
        world.fires.skip_to(zone.first_id());
        others.into_iter().for_each(|(id, _)| self.erase(id));
        outcome
    }
}
