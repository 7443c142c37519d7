//! What must hold of a decoded state before a tick may trust it.

use std::collections::HashSet;

use super::Checkpoint;
use crate::state::avatar::{Driver, MAX_AVATARS};
use crate::state::enemy::{Body, Enemies, Life};
use crate::state::hazard::{CellRect, Fires, Projectile, Prop, Props, Wards};
use crate::state::world::{Borne, Crossing, Firing};
use crate::tick::SimState;

/// A tick or an id past this could overflow as it counts on.
const MAX_COUNTER: u64 = 1 << 56;

fn require(holds: bool, what: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(what)
}

impl Checkpoint {
    /// The error is what does not fit, in the plural.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let (SimState { world, profiles, .. }, rules) = (&self.state, &*self.rules);
        let next_id = world.directory.upcoming();
        require(world.tick.0 < MAX_COUNTER && next_id.get() < MAX_COUNTER, "counters")?;
        require(world.fires.count() <= Fires::MAX && world.fires.fit(&world.map), "fires")?;
        require(world.props.count() <= Props::MAX && world.wards.count() <= Wards::MAX, "props")?;

        require(world.stale_cells.fit(CellRect::of_map(&world.map)), "cells")?;

        let avatars = Vec::from_iter(world.avatars.iter());
        let sound = avatars.iter().all(|avatar| {
            world.map.contains(avatar.at.truncate())
                && avatar.at.is_finite()
                && avatar.rising.is_finite()
                && rules.factions.knows(avatar.faction)
                && !matches!(&avatar.driver, Driver::Wander(wander) if !wander.is_sound())
        });
        let ordered = avatars.is_sorted_by(|a, b| a.id < b.id);
        require(sound && ordered && avatars.len() <= MAX_AVATARS, "players")?;
        let mut shots = world.components.all::<Projectile>().into_iter();
        require(shots.all(|(_, shot)| shot.is_sound(&rules.factions)), "shots")?;
        let mut stimuli = world.stimuli.iter();
        require(stimuli.all(|stimulus| stimulus.is_sound(&rules.factions)), "noises")?;
        let mut crossings = world.components.all::<Crossing>().into_iter();
        require(
            crossings.all(|(_, one)| one.is_sound() && world.map.contains(one.to.truncate())),
            "links",
        )?;

        let is_sound =
            |firing: &Firing| rules.factions.knows(firing.faction) && firing.point.length() < 1e9;
        require(world.encounter.agenda.iter().all(is_sound), "effects")?;
        let mut borne = world.encounter.statuses.all().into_iter().flat_map(|(_, list)| list);
        let is_sound = |one: &Borne| {
            one.shield >= 0.0 && one.pulsed.max(one.until.unwrap_or_default()).0 < MAX_COUNTER
        };
        require(borne.all(is_sound), "statuses")?;
        let is_sound =
            |prop: &Prop| prop.faction.is_none_or(|faction| rules.factions.knows(faction));
        require(world.props.iter().all(|(_, prop)| is_sound(prop)), "props")?;
        let known = profiles.iter().flatten().all(|&profile| world.nav.knows(profile));
        require(known && profiles.len() == rules.stats.len(), "paths")?;
        let count = self.rows.count().filter(|&count| count <= Enemies::MAX).ok_or("columns")?;
        let mut ids: HashSet<_> = avatars.iter().map(|avatar| avatar.id).collect();
        require(
            self.rows
                .bodies
                .iter()
                .all(|body| (body.id < next_id || world.zone.is_some()) && ids.insert(body.id)),
            "ids",
        )?;
        if let Some(zone) = &world.zone {
            let is_a_zone = |other: &u32| *other < zone.grid.count();
            let has_row = |body: &&Body| body.life != Life::Gone && world.is_ghost(body.id);
            let fits = self.source.zones() == Some(zone.grid)
                && zone.channels.keys().chain([&zone.index]).all(is_a_zone)
                && zone.subscriptions.keys().all(|(reader, plot)| {
                    is_a_zone(reader) && CellRect::of_cell(*plot).is_on_some_map()
                })
                && zone
                    .channels
                    .values()
                    .all(|one| one.acknowledged.max(one.received) < MAX_COUNTER)
                && zone
                    .ghosts
                    .values()
                    .all(|one| (one.reported + one.velocity + one.correction).is_finite())
                && zone.ghost_rows == self.rows.bodies.iter().filter(has_row).count();
            require(fits, "zones")?;
        }
        require((0..count).all(|row| self.is_sound(row)), "enemies")
    }

    fn is_sound(&self, row: usize) -> bool {
        let (SimState { world, lod, .. }, rows) = (&self.state, &self.rows);
        let (body, mind) = (&rows.bodies[row], &rows.minds[row]);
        let brain = self.rules.brains.get(body.archetype.index());
        let state = brain.and_then(|brain| brain.machine.states.get(mind.state.index()));
        state.is_some_and(|state| state.initial.is_none())
            && (body.life != Life::Gone || !body.is_alive())
            && self.rules.factions.knows(body.faction)
            && world.map.contains(body.at)
            && body.heading().is_finite()
            && body.z.is_finite()
            && mind.retries < 8 && rows.characters[row].origin.size as usize <= Enemies::MAX
            && lod.awake.is_known(rows.lod_states[row].lod_cell)
            && body.velocity.is_finite()
            // One that has left never thinks or moves again.
            && (body.life == Life::Gone
                || (world.nav.knows(rows.steerings[row].profile)
                    && rows.routes[row].is_sound(&world.nav, &world.map)))
    }
}
