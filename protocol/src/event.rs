//! What happens in a world.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{About, Cursor, EntityId, LinkKind, Name, Position, Telegraph, Tick};

/// Something that an entity did, or that befell it. It serialises as a line of `--events`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "EventLine", into = "EventLine")]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub tick: Tick,
    /// What.
    pub kind: EventKind,
    /// Whose event it is.
    pub who: EntityId,
    /// Its name, if it has one.
    pub name: Option<Arc<str>>,
    /// Where it stood.
    pub at: Vec2,
    /// The height of its feet, in a 3D level. JSON has it as a third number in `at`.
    pub z: Option<f32>,
    /// Of a `windup`, `hit`, `heal`, `miss` or `cancel`: the slot of the attack, or else its state
    /// or its status.
    pub slot: Option<Name>,
    /// Of a `hit`: its kind of damage.
    pub damage_kind: Option<Name>,
    /// Of a `hit`: the health that its victim has left, if that can be hurt.
    pub health: Option<f32>,
    /// Of a `death`: what died. Of any event of an enemy whose spawn gave it `data`: that. A player is
    /// not told.
    pub about: Option<Arc<About>>,
    /// Its number, if it came by a subscription or from storage.
    pub cursor: Option<Cursor>,
}

impl Event {
    /// An event of an entity that has no name.
    pub fn new(tick: Tick, who: EntityId, at: Vec2, kind: EventKind) -> Event {
        Event {
            tick,
            kind,
            who,
            name: None,
            at,
            z: None,
            slot: None,
            damage_kind: None,
            health: None,
            about: None,
            cursor: None,
        }
    }
}

/// An [`Event`] as it is written.
#[derive(Serialize, Deserialize)]
struct EventLine {
    tick: Tick,
    #[serde(flatten)]
    kind: EventKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    slot: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    damage_kind: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    health: Option<f32>,
    #[serde(flatten)]
    about: About,
    who: EntityId,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Arc<str>>,
    at: Position,
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<Cursor>,
}

impl From<Event> for EventLine {
    fn from(
        Event { tick, kind, who, name, at, z, slot, damage_kind, health, about, cursor }: Event,
    ) -> EventLine {
        let about = about.map(Arc::unwrap_or_clone).unwrap_or_default();
        EventLine {
            tick,
            kind,
            slot,
            damage_kind,
            health,
            about,
            who,
            name,
            at: Position { xy: at, z },
            cursor,
        }
    }
}

impl From<EventLine> for Event {
    fn from(
        EventLine { tick, kind, slot, damage_kind, health, about, who, name, at, cursor }: EventLine,
    ) -> Event {
        let about = (about != About::default()).then(|| Arc::new(about));
        Event {
            tick,
            kind,
            who,
            name,
            at: at.xy,
            z: at.z,
            slot,
            damage_kind,
            health,
            about,
            cursor,
        }
    }
}

/// The kinds of [`Event`]. A later release may add kinds, and fields to a kind or to the event, so
/// match with `..` and a `_` arm. What `Hit` and the kinds with no fields gain goes on [`Event`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// An enemy changed state.
    #[non_exhaustive]
    Transition {
        /// The full path of the state that it left; `None` at spawn.
        from: Option<Name>,
        /// The full path of the state that it entered.
        to: Name,
        /// The rule that fired. A player is not told, and gets the empty name.
        why: Name,
    },
    /// It began an attack or a healing, which ends in a `hit`, a `heal`, a `miss` or a `cancel`.
    #[non_exhaustive]
    Windup {
        /// Whom it aims at.
        target: EntityId,
        /// When and where it will strike. An event that the first release stored has none.
        #[serde(flatten)]
        telegraph: Option<Box<Telegraph>>,
    },
    /// Its blow or shot landed.
    Hit {
        /// Who was struck.
        target: EntityId,
        /// The damage.
        amount: f32,
    },
    /// It healed an ally.
    #[non_exhaustive]
    Heal {
        /// Who was healed.
        target: EntityId,
        /// The health given.
        amount: f32,
    },
    /// It died.
    #[non_exhaustive]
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
    #[non_exhaustive]
    Repath {
        /// How much of the path.
        kind: RepathKind,
    },
    /// It entered a ward.
    #[non_exhaustive]
    WardEnter {
        /// Which one.
        ward: EntityId,
    },
    /// It left a ward.
    #[non_exhaustive]
    WardExit {
        /// Which one.
        ward: EntityId,
    },
    /// It began to cross an off-mesh link.
    #[non_exhaustive]
    LinkStart {
        /// How.
        kind: LinkKind,
        /// Where it will arrive.
        to: Vec3,
        /// How long that will take.
        seconds: f32,
    },
    /// It got to the other end of an off-mesh link.
    #[non_exhaustive]
    LinkEnd {
        /// How.
        kind: LinkKind,
    },
    /// Its blow or shot landed on nobody.
    Miss,
    /// It broke off a windup, a volley or a channel.
    Cancel,
    /// An effect or a command asked clients to show or play something.
    #[non_exhaustive]
    Cue {
        /// What the designer called it.
        cue: Name,
    },
    /// A status began on it, changed or ended.
    #[non_exhaustive]
    Status {
        /// Which one.
        status: Name,
        /// How many stacks it now has; 0 if it has ended.
        stacks: u8,
        /// How long it has left, if it will end by itself.
        seconds: Option<f32>,
    },
    /// This door was opened, shut or locked.
    #[non_exhaustive]
    Door {
        /// How it now stands.
        door: DoorState,
    },
    /// One of its effects could not be carried out. Players are not told.
    #[non_exhaustive]
    Refused {
        /// The effect's `cmd`, and what was wrong.
        cause: Name,
    },
    /// It launched a projectile.
    #[non_exhaustive]
    Launch {
        /// Which one.
        projectile: EntityId,
    },
    /// This player joined.
    Join,
    /// This player left. Its `despawn` follows.
    Leave,
    /// It was the last that lived in a territory.
    #[non_exhaustive]
    Cleared {
        /// Which one.
        territory: Name,
    },
    /// This player pressed a button, and used its ability if that has one.
    #[non_exhaustive]
    Button {
        /// Which one.
        button: Name,
    },
}

#[doc(hidden)]
impl EventKind {
    pub fn transition(from: Option<Name>, to: Name, why: Name) -> EventKind {
        EventKind::Transition { from, to, why }
    }

    pub fn windup(target: EntityId) -> EventKind {
        EventKind::Windup { target, telegraph: None }
    }

    pub fn telegraphed(target: EntityId, telegraph: Option<Telegraph>) -> EventKind {
        EventKind::Windup { target, telegraph: telegraph.map(Box::new) }
    }

    pub fn cue(cue: Name) -> EventKind {
        EventKind::Cue { cue }
    }

    pub fn status(status: Name, stacks: u8, seconds: Option<f32>) -> EventKind {
        EventKind::Status { status, stacks, seconds }
    }

    pub fn door(door: DoorState) -> EventKind {
        EventKind::Door { door }
    }

    pub fn launch(projectile: EntityId) -> EventKind {
        EventKind::Launch { projectile }
    }

    pub fn cleared(territory: Name) -> EventKind {
        EventKind::Cleared { territory }
    }

    pub fn button(button: Name) -> EventKind {
        EventKind::Button { button }
    }

    pub fn refused(cause: &str) -> EventKind {
        EventKind::Refused { cause: cause.into() }
    }

    pub fn heal(target: EntityId, amount: f32) -> EventKind {
        EventKind::Heal { target, amount }
    }

    pub fn death(by: Option<EntityId>, damage: Vec<DamageShare>) -> EventKind {
        EventKind::Death { by, damage }
    }

    pub fn repath(kind: RepathKind) -> EventKind {
        EventKind::Repath { kind }
    }

    pub fn link_start(kind: LinkKind, to: Vec3, seconds: f32) -> EventKind {
        EventKind::LinkStart { kind, to, seconds }
    }

    pub fn link_end(kind: LinkKind) -> EventKind {
        EventKind::LinkEnd { kind }
    }

    pub fn ward_enter(ward: EntityId) -> EventKind {
        EventKind::WardEnter { ward }
    }

    pub fn ward_exit(ward: EntityId) -> EventKind {
        EventKind::WardExit { ward }
    }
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
    #[serde(other)]
    Full,
}

/// How a door stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DoorState {
    /// It blocks nothing.
    Open,
    /// It blocks, until a player or an enemy that opens doors walks up to it.
    Shut,
    /// It blocks, and only an enemy that unlocks doors can open it.
    Locked,
}

impl DoorState {
    /// Each one, at the index of its code.
    #[doc(hidden)]
    pub const ALL: [DoorState; 3] = [DoorState::Open, DoorState::Shut, DoorState::Locked];

    /// As it is written.
    pub fn name(self) -> &'static str {
        ["open", "shut", "locked"][self as usize]
    }

    /// One from a later release counts as locked.
    #[doc(hidden)]
    pub fn from_code(code: usize) -> DoorState {
        DoorState::ALL.get(code).copied().unwrap_or(DoorState::Locked)
    }
}
