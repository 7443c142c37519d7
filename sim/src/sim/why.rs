//! Watches one enemy decide.

use std::sync::Arc;

use serde::Serialize;
use throng_protocol::{EntityId, Event, Tile, Who};

use super::{Inspection, Sim};
use crate::actor::Actor;
use crate::decide::{Hindrance, rehearse};
use crate::enemy::Creature;
use crate::sense::{Sighting, look};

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
    pub looks: Vec<Look>,
    /// Those that were raised for it.
    pub signals: Vec<String>,
    /// Why it did not try its rules, if it did not.
    pub hindrance: Option<Hindrance>,
    /// Its events in that tick.
    pub events: Vec<Event>,
}

/// How a look at one foe goes.
#[derive(Clone, Debug, Serialize)]
pub struct Look {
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
    pub sighting: Sighting,
    /// What is in the cell that stops the ray.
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
        Some(explanation)
    }

    fn explain(&self, who: &Who) -> Option<Explanation> {
        self.as_copy(self.row_of(who)?, |me, brain| {
            let steps = !self.settings.lod || me.pace.stepped == self.tick().0 as u8;
            let hindrance = if steps { rehearse(me, brain) } else { Some(Hindrance::Dozing) };
            let mut before = self.look_inside(me, brain);
            before.outside.tick = self.tick();
            if hindrance.is_some() {
                before.rules.clear();
            }
            let signals = brain.facts.vocabulary.signal_names(me.memory.signals);
            let signals = signals.map(String::from).collect();
            Explanation { before, looks: self.looks(me), signals, hindrance, events: Vec::new() }
        })
    }

    fn looks(&self, me: &Actor) -> Vec<Look> {
        let (scene, target) = (me.scene, me.memory.target);
        let pilots = scene.stage.pilots.iter().filter_map(|pilot| scene.creature(pilot.id));
        let creatures = pilots.chain((0..scene.bodies.len()).map(|row| scene.enemy(row)));
        let foes = scene.factions.foes(me.body.faction);
        let mut foes: Vec<_> = creatures
            .filter(|other| other.alive && foes.contains(other.faction) && Some(other.id) != target)
            .collect();
        let distance = |other: &Creature| other.at.distance(me.position());
        foes.sort_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.id.cmp(&b.id)));

        let target = target.and_then(|id| scene.creature(id));
        let one = |other: &Creature| {
            let (sight, map) = (&me.traits.sight, &scene.stage.map);
            let tracked = sight.tracks && me.memory.sees && me.memory.target == Some(other.id);
            let cone = (!tracked).then_some(sight.cone);
            let sighting = look(map, me.body, me.traits, sight.range, cone, other);
            let bearing = me.traits.bearing(me.body, other.at).normalize_or(me.heading());
            let by = if let Sighting::Hidden { by } = sighting { Some(by) } else { None };
            Look {
                who: other.id,
                name: scene.stage.directory.name(other.id).cloned(),
                distance: distance(other),
                off_centre_deg: me.heading().angle_between(bearing).to_degrees(),
                sighting,
                obstacle: by.map(|by| map.tile(by)),
                obstacle_at: by.map(|by| map.in_metres(by.corner())),
            }
        };
        let (nearest, rest) = foes.split_at(foes.len().min(MAX_LOOKS));
        let visible = rest.iter().map(one).find(|look| look.sighting == Sighting::Clear);
        target.iter().chain(nearest).map(one).chain(visible).collect()
    }
}
