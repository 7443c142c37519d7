//! Throng's deterministic world: enemies that sense, decide and find their way.
//!
//! Its goals, in order: the same result every time, speed, and enemies that designers write as
//! data.
//! It has no socket, no async and no thread of its own, and reads files only through a [`Loader`].
//!
//! ```
//! use throng_sim::{Sim, World, protocol::command::PutTarget};
//!
//! let world = World::from_toml(r#"
//!     map.rows = ["..........", "..........", ".........."]
//!     spawn = [{ archetype = "guard", name = "gate", at = [1.5, 1.5] }]
//! "#)?;
//! let mut sim = Sim::new(&world);
//! sim.apply(&[PutTarget::new("hero", [8.5, 1.5]).into()])?;
//! sim.step();
//! assert_eq!(sim.state_of(&"gate".into()).unwrap().state, "alert/chase");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To add an action or a fact of your own, see [`Action`] and [`Registry`].

mod base;
mod behaviour;
mod load;
mod physics;
mod rules;
mod space;
mod state;
mod tick;
mod trial;
mod world;

pub use base::keys::kind::{self, Unit};
pub use base::keys::{Disk, Loader, Params, Problem, Problems, Severity};
pub use base::random::Dice;
pub use base::time::Ticks;
pub use behaviour::action::{Action, Needs, Registry, Status};
pub use behaviour::actor::{Actor, Target, Unreachable, Walk};
pub use behaviour::decide::{FactReading, RuleReading};
pub use behaviour::sense::SightResult;
pub use rules::key::{Effects, Group};
pub use rules::machine::Verdict;
pub use state::enemy::{Progress, Setback};
pub use state::world::Member;
pub use throng_protocol as protocol;
pub use tick::{ActiveStatus, FailedAction, LinkState, SightCone, Sim, TickReport};
pub use tick::{Checkpoint, EnemyState, Inspection, Outcome, PathStats, Refusal, TargetMemory};
pub use trial::scenario::{Failure, Scenario};
pub use world::World;
pub use world::diagram::{Diagram, UnknownMachine};

/// What Throng's own crates and tests share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::base::keys::{decode_text, read_text};
    pub use crate::behaviour::decide::SkipReason;
    pub use crate::load::world_file::{BESTIARY, NetSettings};
    pub mod playtest {
        pub use crate::trial::playtest::*;
    }
    pub use crate::space::map::{
        Changes, Hull, Island, Link, Map, MapError, Medium, Query, bake, generate,
    };
    pub use crate::space::nav::{
        CellPath, Expanded, FoundPath, Heading, Nav, NavSettings, NavStats, PathRequester, Planner,
        Priority, Profile, ProfileId, RepathNotice, Route, Trip, Waits,
    };
    pub use crate::state::avatar::{Kit, PlayerRules, Shot, Strike};
    pub use crate::tick::overview::{Density, Edge, MachineOutline, StateCounts, WorkMap};
    pub use crate::tick::search::Match;
    pub use crate::tick::{BorderError, BorderMessage, Chart, Plot, Whereabouts, ZoneStats};
    pub use crate::tick::{
        CheckpointBuffers, Difference, Explanation, IMAGE_FORMAT, ImageError, RULES_VERSION,
        SightCheck,
    };
    pub use crate::world::{Outlines, PackedWorld};
}
