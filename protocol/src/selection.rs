//! Many creatures at once: those in a shape, of a sort, or both.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::geometry::{degrees_of, direction_of};
use crate::{Area, Heights, Position, Shape};

/// The living enemies, players and targets that pass all of its tests, the nearest to its shape's
/// point first. A shape whose point has a z takes in only those on that storey.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Selection {
    /// In this circle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub circle: Option<Circle>,
    /// In this rectangle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#box: Option<Area>,
    /// In this cone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cone: Option<Cone>,
    /// On this line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<Line>,
    /// On these floors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub z: Option<Heights>,
    /// Of this archetype.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archetype: Option<String>,
    /// With this tag, by its archetype or its spawn. Players and targets have `player`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// Of this faction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faction: Option<String>,
    /// In this state, or inside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// With no wall between them and the shape's point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_sight: Option<bool>,
    /// Only the first so many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most: Option<u32>,
}

/// One that holds a NaN is refused before it is compared.
impl Eq for Selection {}

/// A disc.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Circle {
    /// Its middle.
    pub at: Position,
    /// In metres.
    pub radius: f32,
}

/// A slice of a disc.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cone {
    /// Its tip.
    pub at: Position,
    /// Its length.
    pub radius: f32,
    /// The way that it points.
    pub facing_deg: f32,
    /// The full angle.
    pub angle_deg: f32,
}

/// A strip.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    /// Where it starts.
    pub from: Position,
    /// Where it ends.
    pub to: Position,
    /// From side to side.
    pub width: f32,
}

impl Selection {
    #[doc(hidden)]
    pub const KEYS: [&str; 11] = [
        "circle",
        "box",
        "cone",
        "line",
        "z",
        "archetype",
        "tag",
        "faction",
        "state",
        "in_sight",
        "most",
    ];

    /// Everyone in a circle.
    pub fn circle(at: impl Into<Position>, radius: f32) -> Selection {
        Selection { circle: Some(Circle { at: at.into(), radius }), ..Selection::default() }
    }

    /// Everyone with a tag.
    pub fn tagged(tag: impl Into<String>) -> Selection {
        Selection { tag: Some(tag.into()), ..Selection::default() }
    }

    /// Each of its shapes but its box, with its point and the way that it lies.
    #[doc(hidden)]
    pub fn shapes(&self) -> impl Iterator<Item = (Shape, Position, Vec2)> {
        let circle = self.circle.map(|Circle { at, radius }| (Shape::Circle(radius), at, Vec2::X));
        let cone = self.cone.map(|Cone { at, radius, facing_deg, angle_deg }| {
            (Shape::Cone(radius, angle_deg), at, direction_of(facing_deg))
        });
        let line = self.line.map(|Line { from, to, width }| {
            let along = to.xy - from.xy;
            (Shape::Line(along.length(), width), from, direction_of(degrees_of(along)))
        });
        [circle, cone, line].into_iter().flatten()
    }
}
