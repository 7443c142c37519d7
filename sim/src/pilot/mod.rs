//! The creatures that no machine drives: players, and the targets of a host or a script.

mod index;
mod player;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_protocol::{EntityId, EventKind};

pub(crate) use index::PilotIndex;
pub(crate) use player::Controls;
pub use player::{PlayerRules, Shot, Strike};

use crate::enemy::{Creature, Ledger};
use crate::faction::Faction;
use crate::map::Map;
use crate::time::Ticks;
use crate::wander::Wander;

/// Players and targets together.
pub(crate) const MAX_PILOTS: usize = 65_536;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pilot {
    pub id: EntityId,
    pub at: Vec3,
    /// Where it was at the start of the last tick.
    pub was_at: Vec3,
    pub facing_deg: f32,
    pub speed: f32,
    pub crouching: bool,
    pub faction: Faction,
    /// `None` for one that cannot die.
    pub health: Option<Health>,
    pub dead_for: Ticks,
    pub ledger: Ledger,
    pub driver: Driver,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Health {
    pub now: f32,
    pub max: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Driver {
    Host,
    Wander(Wander),
    Player(Box<Controls>),
}

impl Pilot {
    pub fn new(
        id: EntityId,
        at: Vec3,
        faction: Faction,
        health: Option<f32>,
        driver: Driver,
    ) -> Pilot {
        Pilot {
            id,
            at,
            was_at: at,
            facing_deg: 0.0,
            speed: 0.0,
            crouching: false,
            faction,
            health: health.map(|max| Health { now: max, max }),
            dead_for: Ticks::ZERO,
            ledger: Ledger::default(),
            driver,
        }
    }

    pub fn is_alive(&self) -> bool {
        self.health.is_none_or(|health| health.now > 0.0)
    }

    /// Takes health from one that can die and has not. Gives the event, if this kills it.
    pub fn hurt(&mut self, amount: f32, by: Option<EntityId>) -> Option<EventKind> {
        let health = self.health.as_mut().filter(|health| health.now > 0.0)?;
        health.now = (health.now - amount).max(0.0);
        let fatal = health.now == 0.0;
        by.into_iter().for_each(|by| self.ledger.add(by, amount, fatal));
        fatal.then(|| std::mem::take(&mut self.ledger).death())
    }

    pub fn is_player(&self) -> bool {
        matches!(self.driver, Driver::Player(_))
    }

    /// The number of the last input that was applied.
    pub fn last_input(&self) -> u64 {
        if let Driver::Player(controls) = &self.driver { controls.applied } else { 0 }
    }

    pub fn as_creature(&self, map: &Map, radius: f32) -> Creature {
        let aim_height = match (self.swims(map), self.crouching) {
            (true, _) => 0.0,
            (false, true) => 0.5,
            (false, false) => 1.0,
        };
        let Pilot { id, at, faction, .. } = *self;
        Creature { id, at, aim_z: at.z + aim_height, radius, faction, alive: self.is_alive() }
    }

    /// Where its blows and shots start.
    pub fn muzzle(&self, map: &Map) -> Vec3 {
        let submerged = self.swims(map) && self.at.z < 0.0;
        self.at
            + Vec3::Z
                * if submerged {
                    0.0
                } else if self.crouching {
                    0.6
                } else {
                    1.2
                }
    }

    fn swims(&self, map: &Map) -> bool {
        map.tile(map.cell_at(self.at.truncate())).is_swimmable()
    }
}

/// All of them, in id order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pilots(pub Vec<Pilot>);

impl Pilots {
    pub fn place(&self, id: EntityId) -> Option<usize> {
        self.0.binary_search_by_key(&id, |pilot| pilot.id).ok()
    }

    pub fn get(&self, id: EntityId) -> Option<&Pilot> {
        self.place(id).map(|place| &self.0[place])
    }

    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut Pilot> {
        self.place(id).map(|place| &mut self.0[place])
    }
}
