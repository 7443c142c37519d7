//! Every question that can be put to a world. None changes it.
//!
//! They are made as [commands](crate::command) are, and each gets one [`Answer`].

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::vocabulary::vocabulary;
use crate::{EntityId, Position, Selection, Who};

vocabulary! {
    /// A question about a world. In JSON it is an object whose `query` names the variant.
    Query: "query", "query";

    /// The path that a body would take.
    "path" => Path {
        /// Where it starts.
        from: Position,
        /// Where it ends.
        to: Position;
        /// Whose body; a player's by default.
        archetype: String,
    }

    /// The nearest place in which a body fits.
    "nearest_walkable" => NearestWalkable {
        /// To where.
        at: Position;
        /// Whose body; a player's by default.
        archetype: String,
    }

    /// A random place to which a path leads.
    "random_point" => RandomPoint {
        /// From where.
        at: Position,
        /// How far from there it may be.
        radius: f32;
        /// Whose body; a player's by default.
        archetype: String,
        /// The same seed gives the same place. By default each query has another.
        seed: u64,
    }

    /// The height of the ground.
    "ground" => GroundHeight {
        /// At or just below this point.
        at: Position;
    }

    /// The first terrain, prop or creature on a line.
    "ray" => Ray {
        /// Where it starts. With no z, that is 1 m above the ground.
        from: Position,
        /// Where it ends, likewise.
        to: Position;
        /// It passes through this one. It always passes through one in whom it starts.
        ignore: Who,
        /// Creatures are where a player saw them this many ticks ago. Only a server keeps the past.
        ticks_ago: u32,
    }

    /// Whether terrain and props leave a line clear.
    "line_of_sight" => LineOfSight {
        /// Where it starts. With no z, that is 1 m above the ground.
        from: Position,
        /// Where it ends, likewise.
        to: Position;
    }

    /// The living creatures in a shape or of a sort, the nearest first.
    "within" => Within {
        /// Which of them. In JSON its keys stand beside `query`.
        who: Selection;
    }

    /// Every player and target, living or not.
    "players" => Players { ; }

    /// One creature or prop.
    "entity" => OneEntity {
        /// Which one.
        who: Who;
    }
}

/// What a [`Query`] found. In JSON it is an object of its variant's fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Answer {
    /// Of `path`. Both are `None` if there is no way.
    Path {
        /// Its corners, with both ends.
        #[serde(deserialize_with = "Option::deserialize")]
        points: Option<Vec<Position>>,
        /// In metres.
        length: Option<f32>,
    },
    /// Of `nearest_walkable` and `random_point`.
    Point {
        /// `None` if there is no such place.
        #[serde(deserialize_with = "Option::deserialize")]
        at: Option<Position>,
    },
    /// Of `ground`.
    Ground {
        /// `None` where there is no ground.
        #[serde(deserialize_with = "Option::deserialize")]
        z: Option<f32>,
    },
    /// Of `ray`.
    Ray {
        /// `None` if the line is clear.
        #[serde(deserialize_with = "Option::deserialize")]
        hit: Option<Hit>,
    },
    /// Of `line_of_sight`.
    Sight {
        /// Whether nothing is in the way.
        clear: bool,
    },
    /// Of `within` and `players`.
    Entities {
        /// In order.
        entities: Vec<Found>,
        /// Whether there were too many to list them all.
        more: bool,
    },
    /// Of `entity`.
    Entity {
        /// `None` if there is none.
        #[serde(deserialize_with = "Option::deserialize")]
        entity: Option<Box<Found>>,
    },
}

/// Where a ray stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    /// The point.
    pub at: Position,
    /// The creature or the prop; `None` for terrain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub who: Option<EntityId>,
}

/// A creature or a prop in an [`Answer`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Found {
    /// Its id.
    pub who: EntityId,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// `enemy`, `player`, `target` or `prop`.
    pub kind: String,
    /// Where its feet are.
    pub at: Position,
    /// Where it faces.
    pub facing_deg: f32,
    /// `None` for what cannot be hurt.
    pub health: Option<f32>,
    /// The full path of an enemy's state.
    pub state: Option<String>,
    /// What it is.
    #[serde(flatten)]
    pub about: About,
}

impl Found {
    #[doc(hidden)]
    pub fn new(who: EntityId, kind: &str, at: Position, about: About) -> Found {
        Found {
            who,
            name: None,
            kind: kind.into(),
            at,
            facing_deg: 0.0,
            health: None,
            state: None,
            about,
        }
    }
}

/// What an entity is. Whatever it lacks is left out of the JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct About {
    /// An enemy's archetype, or a player's class.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archetype: Option<String>,
    /// Those of its archetype, and then those of its spawn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Its side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faction: Option<String>,
    /// The game's own value, which its spawn gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    /// In a `death`: the name of the killer, if that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_name: Option<String>,
}
