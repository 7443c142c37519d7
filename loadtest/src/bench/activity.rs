//! What shows that the enemies were really working.

use std::collections::{BTreeMap, HashMap};

use glam::{Vec2, Vec3};
use serde::Serialize;
use throng_protocol::command::PutTarget;
use throng_protocol::internal::direction_of;
use throng_protocol::{EntityKind, Event, EventKind, Watch};
use throng_sim::internal::Hull;
use throng_sim::{EnemyState, Sim};

use super::overlap::{DEEP, Overlap};

/// Shares of all enemies, from some looks at the world.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Activity {
    /// The mean in each state.
    pub states: BTreeMap<String, f64>,
    /// Of the living, those that are more than a quarter into another: at the last look, and in the worst tick.
    pub overlap: f64,
    pub overlap_at_worst: f64,
    #[serde(skip)]
    looks: f64,
}

impl Activity {
    pub fn look(&mut self, sim: &Sim) {
        let mut frame = sim.frame(&[Watch::Everything]);
        frame.entities.retain(|entity| entity.kind == EntityKind::Enemy);
        let mut counts = BTreeMap::new();
        frame.entities.iter().for_each(|enemy| *counts.entry(enemy.state).or_insert(0.0) += 1.0);

        self.looks += 1.0;
        let (kept, each) =
            (1.0 - 1.0 / self.looks, 1.0 / self.looks / frame.entities.len().max(1) as f64);
        self.states.values_mut().for_each(|share| *share *= kept);
        for (state, count) in counts {
            *self.states.entry(frame.names.get(state).to_string()).or_default() += count * each;
        }
        let living = frame.entities.iter().filter(|enemy| enemy.health > 0.0);
        self.overlap = Overlap::of(living.map(|enemy| (enemy.at, enemy.radius)).collect()).share;
        self.overlap_at_worst = self.overlap_at_worst.max(self.overlap);
    }

    /// Call it after every tick. It is far quicker than a look, since the sim has its neighbours sorted.
    pub fn glance(&mut self, sim: &Sim) {
        self.overlap_at_worst = self.overlap_at_worst.max(sim.share_overlapping(DEEP));
    }
}

/// What shows that a fight was one.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Blows {
    pub swung: u64,
    pub landed: u64,
}

impl Blows {
    pub fn count(&mut self, events: &[Event]) {
        for event in events {
            self.swung += u64::from(matches!(event.kind, EventKind::Windup { .. }));
            self.landed += u64::from(matches!(event.kind, EventKind::Hit { .. }));
        }
    }
}

/// Puts a target in plain view of some walkers who see none, and gives the mean ticks until they do.
pub fn ticks_to_notice(sim: &mut Sim) -> anyhow::Result<Option<f64>> {
    const SAMPLE: usize = 200;
    /// How far in front, in metres, and the ticks that count for one who never sees it.
    const AHEAD: f32 = 2.0;
    const NEVER: usize = 30;
    let sees = |sim: &Sim, enemy: &EnemyState| {
        sim.inspect(&enemy.who.into()).and_then(|it| it.target).is_some_and(|target| target.sees)
    };
    let (enemies, mut waiting) = (sim.states(), Vec::new());
    for enemy in enemies.iter().step_by(enemies.len().div_ceil(SAMPLE).max(1)) {
        let (feet, ahead) = (enemy.at.or_at_height(0.0), direction_of(enemy.facing_deg) * AHEAD);
        let (place, map) = (feet + ahead.extend(0.0), sim.map());
        let can_see = sim.inspect(&enemy.who.into()).is_some_and(|it| it.sight.range > AHEAD)
            && enemy.health > 0.0
            && map.fits(Hull::walker(0.4), place)
            && map.ground(place) == feet.z
            && sim.line_of_sight(feet + Vec3::Z / 4.0, place + Vec3::Z / 4.0).is_none();
        if can_see && !sees(sim, enemy) {
            sim.apply(&[PutTarget::new(format!("bait {}", enemy.who), place).into()])?;
            waiting.push(enemy);
        }
    }
    let (count, mut ticks) = (waiting.len(), 0);
    for _ in 0..NEVER {
        if !waiting.is_empty() {
            ticks += waiting.len();
            sim.step();
            waiting.retain(|enemy| !sees(sim, enemy));
        }
    }
    Ok((count > 0).then(|| ticks as f64 / count as f64))
}

/// Adds up how far each enemy moves from one tick to the next.
#[derive(Default)]
pub struct Odometer {
    places: HashMap<u64, Vec2>,
    metres: f64,
}

impl Odometer {
    pub fn read(&mut self, sim: &Sim) {
        for enemy in sim.frame(&[Watch::Everything]).entities {
            let before = self.places.insert(enemy.id.get(), enemy.at.truncate());
            self.metres +=
                before.map_or(0.0, |before| f64::from(before.distance(enemy.at.truncate())));
        }
    }

    pub fn mean_m(&self) -> f64 {
        self.metres / self.places.len().max(1) as f64
    }
}
