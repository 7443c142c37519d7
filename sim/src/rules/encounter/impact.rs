//! What an attack does where it lands, besides its damage.

use serde::{Deserialize, Serialize};
use throng_protocol::Shape;

use crate::rules::key::{Effects, Key};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Impact {
    /// Its kind of damage, if that is not the usual one.
    pub kind: Option<Key>,
    /// Whether its victims take it for a shot.
    pub is_ranged: bool,
    pub shape: Option<Shape>,
    /// Once it has struck its target, it strikes those within this radius too.
    pub splash: f32,
    pub victims: Victims,
    /// Metres; less than 0 pulls.
    pub push: f32,
    pub on_hit: Effects,
    pub on_strike: Effects,
    /// Of a shot: how many it passes through, the height of its arc, and how fast it turns, in
    /// radians a second.
    pub pierce: u8,
    pub arc: f32,
    pub homing: f32,
}

impl Impact {
    pub fn is_sound(&self) -> bool {
        let sizes =
            [self.shape.map_or(0.0, Shape::reach), self.splash, self.push, self.arc, self.homing];
        sizes.iter().all(|size| size.abs() < 1e4)
    }
}

/// Whom a shape strikes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Victims {
    #[default]
    Foes,
    Allies,
    Everyone,
}

/// An impact's place in the catalog. The default is a plain blow.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ImpactId(pub u32);
