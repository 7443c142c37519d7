//! Judges expectations against a running world, and says what it found.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use throng_protocol::{Entity, EntityId, EntityKind, Event, Frame, NameId, Tick, Tile, Watch};

use super::expectation::{EventPattern, Expectation, Field, Location, Measure, Subject, Test};
use crate::base::keys::quoted;
use crate::rules::machine::is_inside;
use crate::tick::Sim;

/// A world, with all that expectations can ask about it.
pub(super) struct ScenarioView {
    pub sim: Sim,
    frame: Frame,
    /// Each entity's events, as `--events` writes them.
    log: BTreeMap<EntityId, Vec<Json>>,
    /// What each name last stood for, as it was last seen, so that a corpse can be asked about.
    named: BTreeMap<String, Entity>,
    /// Whether any expectation is about an archetype, and so the events of the unnamed must be
    /// kept.
    logs_everyone: bool,
}

impl ScenarioView {
    pub fn new(sim: Sim, logs_everyone: bool) -> ScenarioView {
        let (frame, log, named) = (sim.frame(&[]), BTreeMap::new(), BTreeMap::new());
        let mut view = ScenarioView { sim, frame, log, named, logs_everyone };
        view.look();
        view
    }

    pub fn step(&mut self) {
        let kept = |event: &&Event| self.logs_everyone || event.name.is_some();
        for event in self.sim.step().events.iter().filter(kept) {
            self.log.entry(event.who).or_default().push(json!(event));
        }
        self.look();
    }

    /// Catches up with the world.
    pub fn look(&mut self) {
        self.frame = self.sim.frame(&[Watch::Everything]);
        self.frame.entities.extend(self.sim.directors());
        self.frame.entities.sort_unstable_by_key(|entity| entity.id);
        let named = |entity: &Entity| Some((self.sim.name_of(entity.id)?.to_owned(), *entity));
        self.named.extend(self.frame.entities.iter().filter_map(named));
    }

    pub fn entity(&self, name: &str) -> Option<&Entity> {
        self.named.get(name)
    }

    pub fn events_of(&self, id: EntityId) -> &[Json] {
        self.log.get(&id).map_or(&[], Vec::as_slice)
    }

    /// `since` is the first tick of the step.
    pub fn holds(&self, expectation: &Expectation, since: Tick) -> bool {
        let subjects = self.subjects(expectation);
        let passing =
            subjects.iter().filter(|entity| self.passes(expectation, entity, since)).count();
        match expectation.subject {
            Subject::Some(_, count) => count.hold(passing as f32),
            _ => passing == subjects.len() && passing > 0,
        }
    }

    /// What the expectation's tests find, in words, and the entity that shows it best.
    pub fn findings(
        &self,
        expectation: &Expectation,
        since: Tick,
        wanted: bool,
    ) -> (String, Option<EntityId>) {
        let subjects = self.subjects(expectation);
        let passes = |entity: &&Entity| self.passes(expectation, entity, since);
        let telling = subjects.iter().find(|entity| passes(entity) != wanted);
        let Some(entity) = telling.or(subjects.first()) else {
            return ("there is no such enemy".into(), None);
        };
        let mut words: Vec<_> =
            expectation.tests.iter().map(|test| self.reading(test, entity, since)).collect();
        if let Subject::All(_) | Subject::Some(..) = expectation.subject {
            let passing = subjects.iter().filter(passes).count();
            let count = format!("{passing} of {} pass", subjects.len());
            words
                .iter_mut()
                .take(1)
                .for_each(|first| *first = format!("in {}, {first}", self.call(entity.id)));
            words.insert(0, count);
        }
        (words.join("; "), (!matches!(expectation.subject, Subject::Cell(_))).then_some(entity.id))
    }

    /// Its name, or else its id.
    pub fn call(&self, id: EntityId) -> String {
        let named = self.named.iter().find(|(_, entity)| entity.id == id);
        named.map_or_else(|| format!("enemy {id}"), |(name, _)| quoted(name))
    }

    fn subjects(&self, expectation: &Expectation) -> Vec<Entity> {
        let of = |archetype: NameId| {
            self.frame
                .entities
                .iter()
                .filter(|entity| entity.archetype == archetype)
                .copied()
                .collect()
        };
        match &expectation.subject {
            Subject::Named(name) => self.entity(name).into_iter().copied().collect(),
            Subject::All(archetype) | Subject::Some(archetype, _) => of(*archetype),
            Subject::Cell(at) => {
                vec![Entity::new(EntityId::FIRST, EntityKind::Prop, at.extend(0.0))]
            }
        }
    }

    fn passes(&self, expectation: &Expectation, entity: &Entity, since: Tick) -> bool {
        expectation.tests.iter().all(|test| match test {
            Test::State(paths) => paths.iter().any(|path| is_within(self.state(entity), path)),
            Test::Guard(guard) => {
                self.sim.evaluate_guard(entity.id, guard).is_some_and(|(holds, _)| holds)
            }
            Test::Measure(Measure::Facing, bounds) => {
                [0.0, 360.0].iter().any(|turn| bounds.hold(entity.facing_deg - turn))
            }
            Test::Measure(measure, bounds) => bounds.hold(measured(*measure, entity)),
            Test::Distance(spot, bounds) => bounds.hold(self.distance(entity, spot)),
            Test::Inside(area) => area.contains(entity.at.truncate()),
            Test::Target(name) => {
                self.entity(name).is_some_and(|named| Some(named.id) == entity.target)
            }
            Test::Has(status) => {
                self.statuses(entity).split(' ').any(|word| word.split(':').next() == Some(status))
            }
            Test::Ground(ground) => self.tile(entity).ground == *ground,
            Test::Burning(burning) => self.tile(entity).burning == *burning,
            Test::Event(happening) => {
                happening.times.hold(self.count(happening, entity, since) as f32)
            }
        })
    }

    fn reading(&self, test: &Test, entity: &Entity, since: Tick) -> String {
        match test {
            Test::State(_) => format!("the state is {}", quoted(self.state(entity))),
            Test::Guard(guard) => self
                .sim
                .evaluate_guard(entity.id, guard)
                .map_or("it is gone".into(), |(_, facts)| facts),
            Test::Measure(measure, _) => {
                format!(
                    "{} is {:.2}",
                    Measure::ALL[*measure as usize].0,
                    measured(*measure, entity)
                )
            }
            Test::Distance(spot, _) => {
                format!("the distance is {:.2}", self.distance(entity, spot))
            }
            Test::Inside(_) => format!("it is at [{:.2}, {:.2}]", entity.at.x, entity.at.y),
            Test::Target(_) => format!(
                "its target is {}",
                entity.target.map_or("nobody".into(), |id| self.call(id))
            ),
            Test::Has(_) => format!("its statuses are {}", quoted(self.statuses(entity))),
            Test::Ground(_) => format!("the ground is {}", self.tile(entity).ground.name()),
            Test::Burning(_) => format!("burning is {}", self.tile(entity).burning),
            Test::Event(happening) => {
                format!(
                    "the count of `{}` is {}",
                    happening.event,
                    self.count(happening, entity, since)
                )
            }
        }
    }

    fn state(&self, entity: &Entity) -> &str {
        self.frame.names.get(entity.state)
    }

    fn statuses(&self, entity: &Entity) -> &str {
        self.frame.names.get(entity.statuses)
    }

    fn tile(&self, entity: &Entity) -> Tile {
        self.frame.terrain.tile(self.frame.terrain.cell_at(entity.at.truncate()))
    }

    fn distance(&self, entity: &Entity, spot: &Location) -> f32 {
        match spot {
            Location::Named(name) => {
                self.entity(name).map_or(f32::INFINITY, |other| other.at.distance(entity.at))
            }
            Location::At(at) => at.or_at_height(entity.at.z).distance(entity.at),
        }
    }

    fn count(&self, happening: &EventPattern, entity: &Entity, since: Tick) -> usize {
        let fits = |value: &Json, field: &Field| match field {
            Field::Named(name) => self.entity(name).is_some_and(|named| *value == named.id.get()),
            Field::State(path) => value.as_str().is_some_and(|state| is_within(state, path)),
            Field::Text(text) => value == text,
            Field::Amount(bounds) => {
                value.as_f64().is_some_and(|amount| bounds.hold(amount as f32))
            }
        };
        let latest_first = self.events_of(entity.id).iter().rev();
        latest_first
            .take_while(|event| happening.in_all || event["tick"].as_u64() >= Some(since.0))
            .filter(|event| event["event"] == happening.event)
            .filter(|event| happening.fields.iter().all(|(key, field)| fits(&event[key], field)))
            .count()
    }
}

fn is_within(state: &str, path: &str) -> bool {
    state == path || is_inside(state, path)
}

fn measured(measure: Measure, entity: &Entity) -> f32 {
    match measure {
        Measure::Health => entity.health,
        Measure::Speed => entity.speed,
        Measure::X => entity.at.x,
        Measure::Y => entity.at.y,
        Measure::Z => entity.at.z,
        Measure::Facing => entity.facing_deg,
    }
}
