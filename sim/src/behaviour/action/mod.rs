//! What enemies do. Each action is one file, and one line in [`Registry::default`].

mod attack;
mod call_for_help;
mod chase;
mod choose;
mod cover;
mod dash;
mod dead;
mod dodge;
mod flee;
mod flock;
mod forget;
mod go_home;
mod heal;
mod keep_behind;
mod last_known;
mod move_to;
mod orbit;
mod ordered;
mod patrol;
mod registry;
mod retreat;
mod search;
mod seek;
mod step_out;
mod swing;
mod time_limit;
mod wait;

pub(crate) use choose::{Alternative, Choose};
pub(crate) use dead::Dead;
pub(crate) use ordered::Ordered;
pub use registry::Registry;
pub(crate) use registry::{ConfiguredAction, CustomFact};
pub(crate) use swing::CLOSE_QUARTERS;

use crate::base::keys::Params;
use crate::behaviour::actor::{Actor, Walk};
use crate::state::enemy::Setback;

/// One thing that an enemy can do, such as `chase`.
///
/// The value holds what the designer wrote, and is shared by every enemy in that state. What
/// belongs to one enemy goes in [`Actor::progress`]. Each `enter` is followed by exactly one
/// `exit`.
pub trait Action: std::any::Any + Send + Sync {
    /// Reads the keys that stand beside `do`.
    fn read(params: &mut Params) -> Self
    where
        Self: Sized;

    /// Starts. The enemy is standing, and its progress is all zero.
    fn enter(&self, _me: &mut Actor) {}

    /// Runs each tick, from the one in which it is entered, until it ends or is interrupted. With
    /// [`Actor::wake_in`] it can skip those in which it has nothing to do.
    fn tick(&self, me: &mut Actor) -> Status;

    /// Stops, for whatever reason.
    fn exit(&self, _me: &mut Actor) {}

    /// What it must have so as not to end in the tick in which it starts. `throng check` finds
    /// the loops that this can cause.
    fn needs(&self) -> Needs {
        Needs::Nothing
    }
}

/// What an action must have in order to run.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Needs {
    /// It always runs for a while.
    Nothing,
    /// It is always done at once.
    NoTime,
    /// It goes after the target: it is done within attack range, and fails unless that is
    /// `reachable`. An enemy with such an action keeps up with its target while it attacks.
    Path,
    /// It fails unless the target is within this distance.
    TargetWithin(f32),
    /// It fails for want of something that no fact tells, such as room, cover or an ally.
    Surroundings,
}

/// How an action stands after a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It goes on.
    Running,
    /// It has succeeded, and the state's `done` applies.
    Done,
    /// It cannot go on, and the state's `failed` applies.
    Failed,
}

impl Status {
    /// `Failed`, with the cause that `throng why` then tells.
    pub fn failed(me: &mut Actor, cause: Setback) -> Status {
        me.blame(cause);
        Status::Failed
    }

    /// `Done` if `finished`, and else `Running`.
    #[inline]
    pub fn done_if(finished: bool) -> Status {
        if finished { Status::Done } else { Status::Running }
    }
}

impl From<Walk> for Status {
    #[inline]
    fn from(walk: Walk) -> Status {
        match walk {
            Walk::Underway => Status::Running,
            Walk::Arrived => Status::Done,
            Walk::Failed => Status::Failed,
        }
    }
}
