//! One enemy against one scripted target, at any tick rate.

use serde_json::{Value, json};
use throng_protocol::{Command, Event, EventKind, Vec2, Vec3};
use throng_sim::{EnemyState, Inspection, Sim, World};

pub const RATES: [u32; 5] = [10, 20, 30, 60, 120];

/// Each built-in that strikes from close by, with its `run` speed.
pub const MELEE: [(&str, f32); 7] = [
    ("guard", 4.5),
    ("goblin", 4.0),
    ("spider", 5.5),
    ("zombie", 1.6),
    ("rogue", 5.0),
    ("fish", 4.0),
    ("boss", 3.2),
];
pub const RANGED: [(&str, f32); 3] = [("skeleton_mage", 4.0), ("sentry", 3.0), ("sniper", 4.5)];
pub const PEACEFUL: [(&str, f32); 2] = [("cleric", 4.2), ("swarm_spider", 3.0)];

/// The enemy is `foe`, and the target `hero`.
pub struct Duel {
    pub sim: Sim,
    pub events: Vec<Event>,
    pub rate: u32,
    /// Where the hero was last put.
    pub hero: Vec3,
}

impl Duel {
    /// A world with nobody in it yet.
    pub fn in_world(rate: u32, world: &str) -> Duel {
        let world = World::from_toml(&format!("tick_rate = {rate}\n{world}")).unwrap();
        Duel { sim: Sim::new(&world), events: Vec::new(), rate, hero: Vec3::ZERO }
    }

    /// The foe faces +x from (20, 40) of an open field, or of a lake if it is a fish.
    pub fn in_the_open(rate: u32, archetype: &str, definitions: &str) -> Duel {
        let row = if archetype == "fish" { "W" } else { "." }.repeat(120);
        let map = format!("map.rows = {:?}\n{definitions}", vec![row; 80]);
        let mut duel = Duel::in_world(rate, &map);
        duel.spawn(archetype, Vec2::new(20.0, 40.0), 0.0);
        duel
    }

    pub fn send(&mut self, command: Value) {
        self.sim.apply(&[Command::try_from(command).unwrap()]).unwrap();
    }

    pub fn spawn(&mut self, archetype: &str, at: Vec2, facing_deg: f32) {
        self.send(json!({
            "cmd": "spawn", "archetype": archetype, "name": "foe", "at": at, "facing_deg": facing_deg
        }));
    }

    /// The height at which the hero keeps level with its foe.
    pub fn level(&self) -> f32 {
        self.foe().at.z.map_or(0.0, |_| -1.5)
    }

    pub fn put_hero(&mut self, at: Vec3) {
        self.hero = at;
        self.send(json!({ "cmd": "put_target", "name": "hero", "at": at }));
    }

    pub fn step(&mut self) {
        self.events.extend_from_slice(&self.sim.step().events);
    }

    /// Before each tick, `place` is given the seconds so far, and says where the hero is.
    pub fn play(&mut self, seconds: f32, mut place: impl FnMut(&mut Duel, f32) -> Vec3) {
        for tick in 0..(seconds * self.rate as f32).round() as u32 {
            let at = place(self, tick as f32 / self.rate as f32);
            self.put_hero(at);
            self.step();
        }
    }

    pub fn foe(&self) -> EnemyState {
        self.sim.state_of(&"foe".into()).unwrap()
    }

    pub fn inside(&self) -> Inspection {
        self.sim.inspect(&"foe".into()).unwrap()
    }

    fn count(&self, kind: fn(&EventKind) -> bool) -> usize {
        let own = self.events.iter().filter(|event| event.name.as_deref() == Some("foe"));
        own.filter(|event| kind(&event.kind)).count()
    }

    pub fn windups(&self) -> usize {
        self.count(|kind| matches!(kind, EventKind::Windup { .. }))
    }

    pub fn hits(&self) -> usize {
        self.count(|kind| matches!(kind, EventKind::Hit { .. }))
    }

    pub fn transitions(&self) -> usize {
        self.count(|kind| matches!(kind, EventKind::Transition { .. }))
    }

    /// For a failure's message.
    pub fn summary(&self) -> String {
        let states = self.events.iter().filter_map(|event| match &event.kind {
            EventKind::Transition { to, .. } => Some(format!("{}:{to}", event.tick)),
            _ => None,
        });
        let (foe, states) = (self.foe(), Vec::from_iter(states.take(40)).join(" "));
        let (hits, windups) = (self.hits(), self.windups());
        format!(
            "{} at {} Hz landed {hits} of {windups}, and ended at {} with the hero at {}: {states}",
            foe.archetype, self.rate, foe.at.xy, self.hero
        )
    }
}
