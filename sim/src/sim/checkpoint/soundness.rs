//! What must hold of a decoded state before a tick may trust it.

use std::collections::HashSet;

use super::Checkpoint;
use crate::enemy::{Enemies, Life};
use crate::hazard::{Fires, Patch, Props, Wards};
use crate::pilot::{Driver, MAX_PILOTS};
use crate::sim::State;

/// A tick or an id past this could overflow as it counts on.
const MAX_COUNTER: u64 = 1 << 56;

fn require(holds: bool, what: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(what)
}

impl Checkpoint {
    /// The error is what does not fit, in the plural.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let (State { stage, profiles, .. }, rules) = (&self.state, &*self.rules);
        let next_id = stage.directory.upcoming();
        require(stage.tick.0 < MAX_COUNTER && next_id.get() < MAX_COUNTER, "counters")?;
        require(stage.fires.count() <= Fires::MAX && stage.fires.fit(&stage.map), "fires")?;
        require(stage.props.count() <= Props::MAX && stage.wards.count() <= Wards::MAX, "props")?;

        require(stage.stale_cells.fit(Patch::of_map(&stage.map)), "cells")?;

        let pilots = Vec::from_iter(stage.pilots.iter());
        let sound = pilots.iter().all(|pilot| {
            stage.map.contains(pilot.at.truncate())
                && pilot.at.is_finite()
                && rules.factions.knows(pilot.faction)
                && !matches!(&pilot.driver, Driver::Wander(wander) if !wander.is_sound())
        });
        let ordered = pilots.is_sorted_by(|a, b| a.id < b.id);
        require(sound && ordered && pilots.len() <= MAX_PILOTS, "players")?;
        let mut shots = stage.projectiles.iter();
        require(shots.all(|(_, shot)| shot.is_sound(&rules.factions)), "shots")?;
        let mut stimuli = stage.stimuli.iter();
        require(stimuli.all(|stimulus| stimulus.is_sound(&rules.factions)), "noises")?;

        let known = profiles.iter().flatten().all(|&profile| stage.nav.knows(profile));
        require(known && profiles.len() == rules.traits.len(), "paths")?;
        let count = self.rows.count().filter(|&count| count <= Enemies::MAX).ok_or("columns")?;
        let mut ids: HashSet<_> = pilots.iter().map(|pilot| pilot.id).collect();
        require(
            self.rows.bodies.iter().all(|body| body.id < next_id && ids.insert(body.id)),
            "ids",
        )?;
        require((0..count).all(|row| self.is_sound(row)), "enemies")
    }

    fn is_sound(&self, row: usize) -> bool {
        let (State { stage, lod, .. }, rows) = (&self.state, &self.rows);
        let (body, mind) = (&rows.bodies[row], &rows.minds[row]);
        let brain = self.rules.brains.get(body.archetype.index());
        let state = brain.and_then(|brain| brain.machine.states.get(mind.state.index()));
        state.is_some_and(|state| state.initial.is_none())
            && (body.life != Life::Gone || !body.is_alive())
            && self.rules.factions.knows(body.faction)
            && stage.map.contains(body.at)
            && body.heading().is_finite()
            && body.z.is_finite()
            && mind.retries < 8
            && lod.awake.is_known(rows.paces[row].zone)
            && body.velocity.is_finite()
            // One that has left never thinks or moves again.
            && (body.life == Life::Gone
                || (stage.nav.knows(rows.steerings[row].profile)
                    && rows.routes[row].is_sound(&stage.nav, &stage.map)))
    }
}
