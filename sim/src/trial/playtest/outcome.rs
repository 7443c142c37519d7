//! What came of one run.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use serde::Serialize;
use throng_protocol::{EntityId, NameId, Tick};

use super::bot::Style;

/// How a run was decided.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The players won.
    Won,
    /// They all lay dead at once, or the world said so.
    Lost,
    /// Neither.
    TimedOut,
}

/// Something that a designer should look at, and how to see it again.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// Of the run.
    pub seed: u64,
    /// When.
    pub tick: Tick,
    /// The enemy.
    pub who: EntityId,
    /// What that is.
    pub archetype: String,
    /// The state that it was in.
    pub state: String,
    /// Where it was; of a safe spot, where the player was.
    pub at: Vec3,
    /// What happened, in words.
    pub what: String,
    /// How many like it there were in all runs.
    pub times: u32,
}

/// One run.
#[derive(Clone, Serialize)]
pub struct Outcome {
    /// Its seed.
    pub seed: u64,
    /// How its bots fought.
    pub style: Style,
    /// How it was decided.
    pub ending: Ending,
    /// When that was.
    pub seconds: f32,
    /// Of enemies that are hostile to players.
    pub enemy_deaths: u32,
    /// Of all players.
    pub player_deaths: u32,
    /// By all players.
    pub damage_taken: f32,
    /// For each second: the players' mean health in percent, and how many hostile enemies lived.
    #[serde(skip)]
    pub course: Vec<(f32, u32)>,
    /// Where players were in each second, where they died, and where enemies died.
    #[serde(skip)]
    pub places: [Vec<Vec2>; 3],
    #[serde(skip)]
    pub(super) tallies: BTreeMap<NameId, Tally>,
    /// From a player's first wound to its death.
    #[serde(skip)]
    pub(super) times_to_die: Vec<f32>,
    #[serde(skip)]
    pub(super) findings: Findings,
}

#[derive(Clone, Default)]
pub(super) struct Findings {
    pub stuck: Vec<Finding>,
    pub flapping: Vec<Finding>,
    pub safe_spots: Vec<Finding>,
    pub refused: Vec<Finding>,
}

/// What the enemies of one archetype did.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub spawned: u32,
    pub deaths: u32,
    /// From its first wound to its death.
    pub times_to_kill: Vec<f32>,
    pub slots: BTreeMap<String, SlotTally>,
    /// Each state that one was in, with the seconds of all.
    pub states: BTreeMap<NameId, f32>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct SlotTally {
    pub windups: u32,
    pub hits: u32,
    pub misses: u32,
    pub cancels: u32,
    pub damage: f32,
}
