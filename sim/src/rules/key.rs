//! How state refers to rules.

use serde::{Deserialize, Serialize};

/// A hash of a name or of a definition. Unlike a place in a table, it means the same after a reload.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub(crate) struct Key(u32);

impl Key {
    pub const MELEE: Key = Key::of("melee");
    pub const PROJECTILE: Key = Key::of("projectile");
    pub const FIRE: Key = Key::of("fire");
    /// What a creature can be immune to, besides statuses and kinds of damage.
    pub const DAMAGE: Key = Key::of("damage");
    pub const STUN: Key = Key::of("stun");
    pub const PUSH: Key = Key::of("push");
    pub const TAUNT: Key = Key::of("taunt");

    /// FNV-1a. Snapshots hold these, so it can never change.
    pub const fn of(text: &str) -> Key {
        let (mut hash, mut rest) = (0x811c_9dc5_u32, text.as_bytes());
        while let [byte, later @ ..] = rest {
            (hash, rest) = ((hash ^ *byte as u32).wrapping_mul(0x0100_0193), later);
        }
        Key(hash)
    }
}

/// A list of effects that a designer wrote. [`Params::effects`](crate::Params::effects) reads one,
/// and [`Actor::run`](crate::Actor::run) carries it out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effects(pub(crate) Option<Key>);

impl Effects {
    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }
}

/// A query for creatures that a designer wrote or named. [`Params::group`](crate::Params::group)
/// reads one, and [`Actor::members`](crate::Actor::members) answers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group(pub(crate) Key);
