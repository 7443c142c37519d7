//! Takes in another zone's report, and opens its parcels.

use glam::Vec3;
use throng_protocol::{Command, EntityId, EventKind};

use super::migrant::Translation;
use super::parcel::{Contents, Form, Migrant, Parcel};
use super::report::{BorderError, FORMAT, Report, Surroundings};
use crate::physics::combat::{Dose, Harm};
use crate::rules::faction::FactionSet;
use crate::space::map::Medium;
use crate::state::avatar::{Avatar, Driver, MAX_AVATARS};
use crate::state::enemy::{Enemies, Enemy};
use crate::state::hazard::Projectile;
use crate::state::world::{Borne, Resident, ZoneAct};
use crate::tick::{Sim, SimState};

impl Sim {
    /// Applies a report between two ticks, and gives the players whom it brought. One that is late or
    /// comes twice does no harm, and nor does the loss of one.
    #[doc(hidden)]
    pub fn receive(&mut self, bytes: &[u8]) -> Result<Vec<EntityId>, BorderError> {
        let (report, surroundings) = self.read_report(bytes)?;
        let mut players = Vec::new();
        match surroundings.is_portrait {
            true => self.show_portrait(&report, surroundings),
            false => players = self.take_in(&report, surroundings)?,
        }
        self.state.world.props.paint(&mut self.state.world.map);
        self.scratch.census.take();
        Ok(players)
    }

    fn read_report(&self, bytes: &[u8]) -> Result<(Report, Surroundings), BorderError> {
        let report: Report = postcard::from_bytes(bytes).or(Err(BorderError::Garbled))?;
        let surroundings = match &report.surroundings[..] {
            [] => Surroundings::default(),
            bytes => rmp_serde::from_slice(bytes).or(Err(BorderError::Garbled))?,
        };
        let is_known =
            self.zone().is_some_and(|(own, grid)| report.from != own && report.from < grid.count());
        (is_known && report.format == FORMAT)
            .then_some((report, surroundings))
            .ok_or(BorderError::Foreign)
    }

    fn take_in(
        &mut self,
        report: &Report,
        surroundings: Surroundings,
    ) -> Result<Vec<EntityId>, BorderError> {
        let (world, from) = (&mut self.state.world, report.from);
        let zone = world.zone.as_mut().ok_or(BorderError::Foreign)?;
        let known = zone.channels.get(&from);
        let (sent, received) =
            known.map_or((0, 0), |it| (it.acknowledged + it.outbox.len() as u64, it.received));
        if report.received > sent || report.parcels_before > received {
            return Err(BorderError::Rewound(from));
        }
        let channel = zone.channels.entry(from).or_default();
        if channel.heard.is_some_and(|(_, latest)| report.tick <= latest) {
            return Ok(Vec::new());
        }
        channel.heard = Some((world.tick, report.tick));
        channel.last_parcel =
            if report.parcels.is_empty() { channel.last_parcel } else { Some(world.tick) };
        channel.outbox.drain(..report.received.saturating_sub(channel.acknowledged) as usize);
        channel.acknowledged = channel.acknowledged.max(report.received);

        let mut players = Vec::new();
        let new = report.parcels.iter().skip((received - report.parcels_before) as usize);
        let opened = new.map_while(|parcel| self.open(from, parcel, &mut players)).count();
        let channel = self.state.world.zone.as_mut().and_then(|zone| zone.channels.get_mut(&from));
        if let Some(channel) = channel {
            channel.received += opened as u64;
            channel.is_blocked =
                channel.received < report.parcels_before + report.parcels.len() as u64;
        }
        self.show_ghosts(report, surroundings);
        Ok(players)
    }

    /// `None` if it cannot be taken in yet. Then it is sent again, and so are all that follow it.
    fn open(&mut self, from: u32, bytes: &[u8], players: &mut Vec<EntityId>) -> Option<()> {
        let parcel: Parcel = rmp_serde::from_slice(bytes).ok()?;
        let own = Translation::new(&parcel, &self.rules, self.tick());
        match parcel.contents {
            Contents::Entity(migrant) => {
                let player = migrant.seat.is_some().then_some(migrant.id);
                self.admit(*migrant, &own)?;
                players.extend(player);
            }
            Contents::Fire(key, fire) => self.put_fire_of(key, fire, None),
            Contents::Douse(key) => self.douse_for_all(key),
            Contents::Interest(plots) => self.subscribe(from, plots),
            Contents::Obstacles(plot, told) => {
                self.learn_obstacles((from, plot), told, &own.factions)
            }
            Contents::Portrait(bytes) => {
                let (report, surroundings) = self.read_report(&bytes).ok()?;
                self.show_portrait(&report, surroundings);
            }
            Contents::Act(id, mut act) => {
                match &mut act {
                    ZoneAct::Harm { by, .. } | ZoneAct::Heal { by, .. } => {
                        by.faction = own.faction(by.faction)?
                    }
                    ZoneAct::Lost(territory) => {
                        *territory = own.name(*territory).unwrap_or_default()
                    }
                    _ => {}
                }
                self.enact_for_zone(id, act);
            }
            Contents::Command(json) => {
                let command: Command = serde_json::from_str(&json).ok()?;
                let is_idle = command.subject().is_some_and(|(_, who)| self.id_of(who).is_none());
                if !self.passes_on(&command) && !is_idle && self.validator().check(&command).is_ok()
                {
                    self.obey_here(&command, &mut std::iter::empty());
                }
            }
        }
        Some(())
    }

    /// If its object has moved on, it follows.
    pub(super) fn enact_for_zone(&mut self, id: EntityId, act: ZoneAct) {
        if let ZoneAct::Lost(territory) = act {
            let cleared = self.state.territories.mourn(territory, id, self.state.world.tick);
            let home = self.rules.territories.iter().find(|one| Some(one.name) == cleared);
            let event = home.map(|home| {
                let kind = EventKind::cleared(self.rules.names.get(home.name).clone());
                self.state.world.event(id, home.area.value.centre().extend(0.0), kind)
            });
            return self.state.events.extend(event);
        }
        let mut combat = self.state.combat(&self.rules, &self.settings);
        let is_alive = combat.view().member(id).is_some_and(|one| one.health_percent > 0.0);
        if combat.world.leaves_to_owner(id, || act.clone())
            || !(is_alive || matches!(act, ZoneAct::Door(_)))
        {
            return;
        }
        match act {
            ZoneAct::Harm { by, amount, dealt, kind, signal, slot } => {
                let harm = Harm { amount, kind, signal, slot: slot.as_deref().map(Into::into) };
                combat.inflict_scaled(by.into(), id, harm, dealt);
            }
            ZoneAct::Heal { by, amount, slot } => {
                combat.mend(by.into(), id, amount, slot.as_deref().map(Into::into))
            }
            ZoneAct::Status { status, stacks, duration, from, renews } => {
                combat.apply(id, Dose { status, stacks, duration, from, renews });
            }
            ZoneAct::Stun(duration) => combat.stun(id, duration),
            ZoneAct::Push(by) if by.is_finite() => combat.push(id, by),
            ZoneAct::Door(door) => combat.set_door(id, door),
            ZoneAct::Push(_) | ZoneAct::Lost(_) => {}
        }
    }

    fn admit(
        &mut self,
        Migrant { id, name, statuses, marks, seat, summoned_from, placing, form }: Migrant,
        own: &Translation,
    ) -> Option<()> {
        (self.id_of(&id.into()).is_none() || self.state.world.is_ghost(id)).then_some(())?;
        match form {
            Form::Enemy(packed) => {
                (self.state.enemies.count() < Enemies::MAX).then_some(())?;
                let territory = packed.territory.and_then(|Resident(name)| own.name(name));
                let enemy = self.unpack_enemy(*packed, own).filter(|enemy| enemy.body.id == id)?;
                if let Some(zone) = &mut self.state.world.zone {
                    let there = summoned_from.filter(|&there| there < zone.grid.count());
                    zone.summoners.extend(enemy.character.origin.summoner.zip(there));
                }
                let medium = self.rules.stats[enemy.body.archetype.index()].medium;
                self.note_if_walled_in(enemy.body.position(), medium);
                self.admit_enemy(enemy);
                self.state.world.components.extend(territory.map(|name| (id, Resident(name))));
            }
            Form::Avatar(mut avatar) => {
                let world = &mut self.state.world;
                (world.avatars.count() < MAX_AVATARS && world.map.contains(avatar.at.truncate()))
                    .then_some(())?;
                if let Driver::Player(controls) = &mut avatar.driver {
                    controls.await_input();
                }
                let at = avatar.at;
                world.avatars.add(Avatar { id, faction: own.faction(avatar.faction)?, ..avatar });
                self.note_if_walled_in(at, Medium::Land);
            }
            Form::Shot(shot) => {
                let (faction, slot) =
                    (own.faction(shot.faction)?, own.name(shot.slot).unwrap_or_default());
                let shot = Some(Projectile { faction, slot, ..shot })
                    .filter(|shot| shot.is_sound(&self.rules.factions));
                self.state.world.components.extend(shot.map(|shot| (id, shot)));
            }
            Form::Prop(mut prop) => {
                prop.faction = prop.faction.and_then(|faction| own.faction(faction));
                self.state.world.props.put(&self.state.world.map, id, prop);
            }
            Form::Ward(ward) => {
                let world = &mut self.state.world;
                world.wards.put(&world.map, &mut world.stale_cells, id, ward);
            }
        }

        placing.into_iter().for_each(|placing| self.note_placing(id, placing));
        let world = &mut self.state.world;
        let zone = world.zone.as_mut()?;
        zone.ghosts.remove(&id);
        zone.departures.forget(id);
        zone.seats.extend(seat.map(|seat| (id, seat)));
        name.into_iter().for_each(|name| world.directory.adopt(id, &name));
        world.register.marks.extend(marks.map(|marks| (id, marks)));
        world.encounter.statuses.forget(id);
        for borne in statuses {
            let (until, pulsed) =
                (borne.until.map(|until| own.time(until)), own.time(borne.pulsed));
            world.encounter.statuses.add(id, Borne { until, pulsed, ..borne });
        }
        self.state.combat(&self.rules, &self.settings).take_stock(id);
        Some(())
    }

    /// A far zone that put it there did not know of this one's props.
    fn note_if_walled_in(&mut self, at: Vec3, medium: Medium) {
        let (map, cell) = (self.map(), self.map().cell_at(at));
        self.state.walled_in |= map.tile(cell).prop_dm > 0 && !map.is_open(cell, medium);
    }

    /// It takes the row of its ghost, if it has one.
    fn admit_enemy(&mut self, mut enemy: Enemy) {
        let SimState { world, enemies, order, factions, .. } = &mut self.state;
        let (body, stats) = (enemy.body, &self.rules.stats[enemy.body.archetype.index()]);
        world.roster.enrol(body.id, &enemy.character.origin, stats);
        if stats.has_body() {
            factions.add(FactionSet::of(body.faction));
        }
        let row = enemies.row_index.row(body.id);
        match row {
            Some(row) => {
                enemy.character.slot = enemies.columns.characters[row].slot;
                enemies.columns.replace(row, enemy);
                world.zone.iter_mut().for_each(|zone| zone.ghost_rows -= 1);
            }
            None => {
                enemies.add(enemy);
                order.newcomers += 1;
            }
        }
        enemies.columns.rouse(row.unwrap_or(enemies.rows() - 1));
    }
}
