//! The parts of an enemy that a usual tick does not touch.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use throng_protocol::{Cell, EntityId, NameId, Position, Tick};

use super::ThreatTable;
use crate::base::random::Dice;
use crate::base::time::Ticks;
use crate::rules::key::Key;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Character {
    pub dice: Dice,
    pub home: Vec3,
    /// The next stop on its origin's route.
    pub waypoint: u32,
    /// Where its aggression and fear lie in its archetype's ranges, from 0 to 1.
    pub nature: [f32; 2],
    pub origin: Arc<Origin>,
    pub extras: Option<Box<Extras>>,
    /// Its place in the row index.
    #[serde(skip)]
    pub slot: u32,
}

/// What the enemies of one spawn entry share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// The first of them, which names the pack.
    pub pack: EntityId,
    pub route: Vec<Position>,
    /// Whether the entry chose their faction, so that a reload leaves it alone.
    pub own_faction: bool,
    /// How many they were. Their ids follow one another.
    #[serde(default)]
    pub size: u32,
    /// The name of a pack that other entries may join too.
    #[serde(default)]
    pub team: Option<Key>,
    #[serde(default)]
    pub summoner: Option<EntityId>,
}

/// Which pack an enemy is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Pack {
    Named(Key),
    /// Its first id, and how many follow on from that.
    Spawned(EntityId, u32),
}

impl Origin {
    pub fn pack(&self) -> Pack {
        self.team.map_or(Pack::Spawned(self.pack, self.size), Pack::Named)
    }
}

/// What most enemies never need.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Extras {
    #[serde(rename = "ledger")]
    pub threat_table: ThreatTable,
    /// Where `move_to` sent it.
    pub order: Vec3,
    /// The declared facts that were set for it alone.
    pub facts: Vec<(NameId, f32)>,
    /// For each super-state that resumes, the child in which it was left.
    pub history: Vec<(NameId, NameId)>,
    /// The wards that it is in.
    pub wards: Vec<EntityId>,
    /// The cover marker that it last chose, and the cell that shelters it.
    pub cover: Option<(Cell, Cell)>,
    pub taunted_for: Ticks,
    /// The direction of the last shot that it was warned of, and how long that matters.
    pub incoming: Vec2,
    pub incoming_for: Ticks,
    /// How long its target has been out of reach.
    pub thwarted_for: Ticks,
    /// Where its last wound came from, and how much longer that makes it evade.
    pub evading_from: Option<Vec2>,
    pub evading_for: Ticks,
    /// Who hurt it last.
    pub attacker: Option<EntityId>,
    /// When its lifetime began, if it has one.
    pub born: Option<Tick>,
    /// Whether it has just got another archetype, and has yet to start on that one's machine.
    pub has_become: bool,
    /// When it may next strike a prop in its way.
    pub batters_at: Tick,
}

impl Extras {
    /// Every name that it holds.
    pub fn names(&self) -> impl Iterator<Item = NameId> {
        let states = self.history.iter().flat_map(|&(parent, child)| [parent, child]);
        self.facts.iter().map(|(key, _)| *key).chain(states)
    }
}

impl Character {
    /// It draws its nature from the dice.
    pub fn new(mut dice: Dice, home: Vec3, origin: Arc<Origin>) -> Character {
        let nature = [dice.share(), dice.share()];
        Character { dice, home, waypoint: 0, nature, origin, extras: None, slot: 0 }
    }

    pub fn extras(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    /// One of its extras, or the default if it has none.
    #[inline]
    pub fn extra<T: Default>(&self, get: impl FnOnce(&Extras) -> T) -> T {
        self.extras.as_deref().map(get).unwrap_or_default()
    }
}
