//! Where an enemy is in its machine.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_protocol::{EntityId, NameId};

use crate::base::time::Ticks;
use crate::rules::machine::{MAX_DEPTH, StateId};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(align(64))]
pub(crate) struct Mind {
    /// The active leaf.
    pub state: StateId,
    pub run: ActionPhase,
    /// How long each active state has been so, from the outside in.
    pub ages: [Ticks; MAX_DEPTH],
    /// Since the action last started.
    pub acting_for: Ticks,
    pub progress: Progress,
    /// Failures in a row, for the back-off.
    pub retries: u8,
    /// The fact `chance`, out of 65,536.
    pub luck: u16,
    pub stunned_for: Ticks,
    pub forced: Option<ForcedTransition>,
    pub cooldowns: Cooldowns,
    /// Whether it was lately hurt in a state that has `evade`. The rest is among its extras.
    pub evading: bool,
    /// The state whose action failed last, and why.
    pub setback: Option<(StateId, Setback)>,
}

/// Why an action failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Setback {
    /// It has no target.
    NoTarget,
    /// Its target is too far away.
    OutOfRange,
    /// Its target is out of sight.
    OutOfSight,
    /// No path leads there.
    NoPath,
    /// It has made no headway for too long.
    Stuck,
    /// It found no place that would do.
    NoPlace,
    /// The group that it needs is empty.
    Nobody,
    /// None of the slots among which it chooses can be used.
    NoChoice,
    /// It was hurt enough to be interrupted.
    Interrupted,
    /// It ran into a wall.
    HitAWall,
    /// Its state's `timeout` ran out.
    Timeout,
    /// The action did not say.
    Unknown,
}

impl std::fmt::Display for Setback {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Setback::NoTarget => "it has no target",
            Setback::OutOfRange => "its target is out of range",
            Setback::OutOfSight => "its target is out of sight",
            Setback::NoPath => "no path leads there",
            Setback::Stuck => "it made no headway",
            Setback::NoPlace => "it found no place that would do",
            Setback::Nobody => "there is nobody for it to turn to",
            Setback::NoChoice => "none of its slots can be used",
            Setback::Interrupted => "it was interrupted",
            Setback::HitAWall => "it ran into a wall",
            Setback::Timeout => "its `timeout` ran out",
            Setback::Unknown => "the action gave no cause",
        })
    }
}

/// Only those that are running.
pub(crate) type Cooldowns = SmallVec<[(NameId, Ticks); 2]>;

/// How far the leaf's action has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ActionPhase {
    /// No state has been entered: it has just spawned, or a reload took away the state named here.
    Unborn(Option<NameId>),
    Running,
    Done,
    Failed,
    /// The action has exited, and starts again after this long.
    Resting(Ticks),
}

/// A change of state that a command asked for. It happens when the enemy next decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ForcedTransition {
    Order,
    Force(NameId),
}

/// What an action keeps in an enemy between ticks. Each action gives the fields its own meanings.
/// They are all zero when it is entered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// Which part of the action it is in.
    pub step: u8,
    /// A timer.
    pub timer: Ticks,
    /// Another timer.
    pub pause: Ticks,
    /// A place or a direction.
    pub point: Vec3,
    /// A creature.
    pub other: Option<EntityId>,
    /// A velocity.
    pub velocity: Vec3,
    /// Whether its rules wait, as they do for a telegraph that stays where it was drawn.
    pub commits: bool,
    /// Of an attack: the strikes still to come, and its health as it began.
    pub(crate) strikes: u8,
    pub(crate) health: f32,
    /// Of `choose`: the slot that is running, from 1.
    pub(crate) choice: u8,
}

impl Mind {
    pub fn new(state: StateId) -> Mind {
        Mind {
            state,
            run: ActionPhase::Unborn(None),
            ages: [Ticks::ZERO; MAX_DEPTH],
            acting_for: Ticks::ZERO,
            progress: Progress::default(),
            retries: 0,
            luck: 0,
            stunned_for: Ticks::ZERO,
            forced: None,
            cooldowns: SmallVec::new(),
            evading: false,
            setback: None,
        }
    }

    #[inline]
    pub fn pass_time(&mut self, elapsed: Ticks) {
        self.ages.iter_mut().for_each(|age| age.count_up(elapsed));
        self.acting_for.count_up(elapsed);
        if !self.cooldowns.is_empty() {
            self.cooldowns.retain(|(_, left)| !left.count_down(elapsed));
        }
    }

    /// Every name that it holds.
    pub fn names(&self) -> impl Iterator<Item = NameId> {
        let lost = if let ActionPhase::Unborn(lost) = self.run { lost } else { None };
        let forced =
            if let Some(ForcedTransition::Force(path)) = self.forced { Some(path) } else { None };
        self.cooldowns.iter().map(|(key, _)| *key).chain(lost).chain(forced)
    }

    #[inline]
    pub fn is_cooling(&self, key: NameId) -> bool {
        self.cooldowns.iter().any(|(running, _)| *running == key)
    }

    pub fn start_cooldown(&mut self, key: NameId, length: Ticks) {
        if !length.is_zero() {
            self.cooldowns.retain(|(running, _)| *running != key);
            self.cooldowns.push((key, length));
        }
    }
}
