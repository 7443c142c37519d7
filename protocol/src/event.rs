//! What happens in a world.

use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::{Cursor, EntityId, Name, Tick};

/// Something that an entity did, or that befell it. It serialises as a line of `--events`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub tick: Tick,
    /// What.
    #[serde(flatten)]
    pub kind: EventKind,
    /// Whose event it is.
    pub who: EntityId,
    /// Its name, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Arc<str>>,
    /// Where it stood.
    pub at: Vec2,
    /// Its number, if it came by a subscription or from storage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<Cursor>,
}

impl Event {
    /// An event of an entity that has no name.
    pub fn new(tick: Tick, who: EntityId, at: Vec2, kind: EventKind) -> Event {
        Event { tick, kind, who, name: None, at, cursor: None }
    }
}

/// The kinds of [`Event`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// An enemy changed state.
    Transition {
        /// The full path of the state that it left; `None` at spawn.
        from: Option<Name>,
        /// The full path of the state that it entered.
        to: Name,
        /// The rule that fired. A player is not told, and gets the empty name.
        why: Name,
    },
    /// It began an attack or a healing.
    Windup {
        /// Whom it aims at.
        target: EntityId,
    },
    /// Its blow or shot landed.
    Hit {
        /// Who was struck.
        target: EntityId,
        /// The damage.
        amount: f32,
    },
    /// It healed an ally.
    Heal {
        /// Who was healed.
        target: EntityId,
        /// The health given.
        amount: f32,
    },
    /// It died.
    Death {
        /// Who dealt the last blow, if anyone did.
        by: Option<EntityId>,
        /// The damage that each attacker dealt, in id order.
        damage: Vec<DamageShare>,
    },
    /// A dead player came back to life.
    Respawn,
    /// It left the world.
    Despawn,
    /// It reached the place to which it was ordered.
    Arrived,
    /// No path leads to the place to which it was ordered.
    PathFailed,
    /// Its path was planned again, because the map changed.
    Repath {
        /// How much of the path.
        kind: RepathKind,
    },
    /// It entered a ward.
    WardEnter {
        /// Which one.
        ward: EntityId,
    },
    /// It left a ward.
    WardExit {
        /// Which one.
        ward: EntityId,
    },
}

/// One attacker's part in a death.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DamageShare {
    /// The attacker.
    pub who: EntityId,
    /// The damage that it dealt in all.
    pub amount: f32,
}

impl DamageShare {
    #[doc(hidden)]
    pub fn new(who: EntityId, amount: f32) -> DamageShare {
        DamageShare { who, amount }
    }
}

/// How much of a path was planned again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RepathKind {
    /// Only the broken stretch.
    Partial,
    /// All of it.
    Full,
}
