//! Throng's deterministic world: enemies that sense, decide and find their way.
//!
//! Its goals, in order: the same result every time, speed, and enemies that designers write as data.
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

mod action;
mod actor;
mod authoring;
mod check;
mod combat;
mod config;
mod crowd;
mod decide;
mod diagram;
mod digest;
mod enemy;
mod faction;
mod hazard;
mod level;
mod lint;
mod machine;
mod map;
mod motion;
mod nav;
mod pilot;
mod population;
mod random;
mod rules;
mod scenario;
mod sense;
mod sim;
mod stage;
mod time;
mod vector;
mod wander;
mod world;

pub use action::{Action, Needs, Registry, Status};
pub use actor::{Actor, Target, Unreachable, Walk};
pub use authoring::kind::{self, Unit};
pub use authoring::{Disk, Loader, Params, Problem, Problems, Severity};
pub use decide::{FactReading, RuleReading};
pub use diagram::{Diagram, UnknownMachine};
pub use enemy::Progress;
pub use machine::Verdict;
pub use random::Dice;
pub use scenario::{Failure, Scenario};
pub use sense::Sighting;
pub use sim::{Checkpoint, EnemyState, Inspection, Outcome, PathStats, Recollection, Refusal};
pub use sim::{SightCone, Sim, TickReport};
pub use throng_protocol as protocol;
pub use time::Ticks;
pub use world::World;

/// What Throng's own crates and tests share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::authoring::read_text;
    pub use crate::config::NetSettings;
    pub use crate::decide::Hindrance;
    pub use crate::map::{Changes, Map, MapError, Medium, Query, generate};
    pub use crate::nav::{
        Asker, CellPath, Expanded, Heading, Nav, NavSettings, NavStats, Notice, Planner, Priority,
        Profile, ProfileId, Route, Trip, Waits,
    };
    pub use crate::pilot::{PlayerRules, Shot, Strike};
    pub use crate::sim::search::Match;
    pub use crate::sim::survey::{Census, Density, Edge, Sketch, WorkMap};
    pub use crate::sim::{
        BadImage, Difference, Explanation, IMAGE_FORMAT, Look, RULES_VERSION, Spare,
    };
    pub use crate::world::{Outlines, Packed};
}
