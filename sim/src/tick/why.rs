//! Watches one enemy decide.

use std::sync::Arc;

use serde::Serialize;
use throng_protocol::{EntityId, Event, Tile, Who};

use super::{FailedAction, Inspection, Sim};
use crate::behaviour::actor::Actor;
use crate::behaviour::decide::{SkipReason, rehearse};
use crate::behaviour::sense::{SightResult, look};
use crate::state::enemy::Creature;

/// Besides its target, an explanation tells of this many of the nearest foes, and of the nearest
/// that it could see.
const MAX_LOOKS: usize = 4;

/// All that went into one enemy's decision in one tick, and what came of it.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// The enemy and its rules, as they were when it decided.
    #[serde(flatten)]
    pub before: Inspection,
    /// Its target, and then the nearest foes.
    pub looks: Vec<SightCheck>,
    /// Those that were raised for it.
    pub signals: Vec<String>,
    /// Why it did not try its rules, if it did not.
    pub hindrance: Option<SkipReason>,
    /// Its events in that tick.
    pub events: Vec<Event>,
    /// Its action, if that failed in that tick.
    pub fails: Option<FailedAction>,
}

/// How a look at one foe goes.
#[derive(Clone, Debug, Serialize)]
pub struct SightCheck {
    /// At whom.
    pub who: EntityId,
    /// Its name, if it has one.
    pub name: Option<Arc<str>>,
    /// In metres.
    pub distance: f32,
    /// From straight ahead.
    pub off_centre_deg: f32,
    /// How far the look gets.
    #[serde(flatten)]
    pub sighting: SightResult,
    /// What its own floor has in the column that stops the ray.
    pub obstacle: Option<Tile>,
    /// The top left corner of that cell, in metres.
    pub obstacle_at: Option<glam::Vec2>,
}

impl Sim {
    /// Runs one tick, just as [`Sim::step`] does. `None` if no such enemy lives in it.
    #[doc(hidden)]
    pub fn step_explaining(&mut self, who: &Who) -> Option<Explanation> {
        let mut found = None;
        let report = self.step_with(|sim| found = sim.explain(who));
        let mut explanation = found?;
        let own = report.events.iter().filter(|event| event.who == explanation.before.outside.who);
        explanation.events = own.cloned().collect();
        let was_failing =
            explanation.before.failure.as_ref().is_some_and(|failure| failure.is_fresh)
                && explanation.hindrance.is_some();
        explanation.fails = self
            .inspect(who)
            .and_then(|after| after.failure)
            .filter(|failure| failure.is_fresh && !was_failing);
        Some(explanation)
    }

    fn explain(&self, who: &Who) -> Option<Explanation> {
        let row = self.row_of(who)?;
        Some(self.as_copy(row, |me, brain| {
            let steps = !self.settings.lod || me.lod_state.stepped == self.tick().0 as u8;
            let hindrance = if steps { rehearse(me, brain) } else { Some(SkipReason::Dozing) };
            let mut before = self.look_inside(me, brain);
            before.outside.tick = self.tick();
            if hindrance.is_some() {
                before.rules.clear();
            }
            let signals = brain.facts.vocabulary.signal_names(me.memory.signals);
            let signals = signals.map(String::from).collect();
            Explanation {
                before,
                looks: self.looks(me),
                signals,
                hindrance,
                events: Vec::new(),
                fails: None,
            }
        }))
    }

    fn looks(&self, me: &Actor) -> Vec<SightCheck> {
        let (view, target) = (me.view, me.memory.target);
        let avatars = view.world.avatars.iter().filter_map(|avatar| view.creature(avatar.id));
        let creatures = avatars.chain(
            (0..view.bodies.len())
                .filter(|&row| view.stats_of(&view.bodies[row]).has_body())
                .map(|row| view.enemy(row)),
        );
        let foes = view.factions.foes(me.body.faction);
        let mut foes: Vec<_> = creatures
            .filter(|other| other.alive && foes.contains(other.faction) && Some(other.id) != target)
            .collect();
        let distance = |other: &Creature| other.at.distance(me.position());
        foes.sort_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.id.cmp(&b.id)));

        let target = target.and_then(|id| view.creature(id));
        let one = |other: &Creature| {
            let (sight, map) = (&me.stats.sight, &view.world.map);
            let tracked = sight.tracks && me.memory.sees && me.memory.target == Some(other.id);
            let cone = (!tracked).then_some(sight.cone);
            let sighting =
                look(map, me.body, me.stats, me.stats.sees_from(me.body, other), cone, other);
            let bearing = me.stats.bearing(me.body, other.at).normalize_or(me.heading());
            let by = if let SightResult::Hidden { by } = sighting { Some(by) } else { None };
            SightCheck {
                who: other.id,
                name: view.world.directory.name(other.id).cloned(),
                distance: distance(other),
                off_centre_deg: me.heading().angle_between(bearing).to_degrees(),
                sighting,
                obstacle: by.map(|by| map.tile(map.floor_at(me.position()).cell(by))),
                obstacle_at: by.map(|by| map.in_metres(by.corner())),
            }
        };
        let (nearest, rest) = foes.split_at(foes.len().min(MAX_LOOKS));
        let visible = rest.iter().map(one).find(|look| look.sighting == SightResult::Clear);
        target.iter().chain(nearest).map(one).chain(visible).collect()
    }
}
