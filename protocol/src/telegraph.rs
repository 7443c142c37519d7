//! What a windup shows of the strike to come.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::geometry::direction_of;

/// The ground that a strike covers, in metres from its point.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// Its radius.
    Circle(f32),
    /// Its inner and outer radius.
    Ring(f32, f32),
    /// Its length, and its full angle in degrees.
    Cone(f32, f32),
    /// Its length and width.
    Line(f32, f32),
}

impl Shape {
    /// No part of it is further than this from its point.
    pub fn reach(self) -> f32 {
        match self {
            Shape::Circle(far) | Shape::Ring(_, far) | Shape::Cone(far, _) => far,
            Shape::Line(length, width) => Vec2::new(length, width / 2.0).length(),
        }
    }

    /// Whether it covers what is at `offset` from its point, or up to `margin` beside that. `way` is
    /// the unit vector along which it lies.
    pub fn covers(self, offset: Vec2, way: Vec2, margin: f32) -> bool {
        let (distance, along) = (offset.length(), offset.dot(way));
        match self {
            Shape::Circle(far) => distance <= far + margin,
            Shape::Ring(near, far) => (near - margin..=far + margin).contains(&distance),
            Shape::Cone(far, degrees) => {
                let is_ahead =
                    degrees >= 360.0 || along >= distance * direction_of(degrees / 2.0).x;
                distance <= far + margin && is_ahead
            }
            Shape::Line(length, width) => {
                (0.0..=length + margin).contains(&along)
                    && offset.perp_dot(way).abs() <= width / 2.0 + margin
            }
        }
    }

    /// Its code, from 1, and its two sizes, as they are sent and stored.
    #[doc(hidden)]
    pub fn to_parts(self) -> (u8, [f32; 2]) {
        match self {
            Shape::Circle(radius) => (1, [radius, 0.0]),
            Shape::Ring(near, far) => (2, [near, far]),
            Shape::Cone(length, degrees) => (3, [length, degrees]),
            Shape::Line(length, width) => (4, [length, width]),
        }
    }

    /// `None` for code 0, and for one from a later release.
    #[doc(hidden)]
    pub fn from_parts(code: u8, [a, b]: [f32; 2]) -> Option<Shape> {
        let all = [Shape::Circle(a), Shape::Ring(a, b), Shape::Cone(a, b), Shape::Line(a, b)];
        all.get(usize::from(code).checked_sub(1)?).copied()
    }
}

/// When and where a windup will strike.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Telegraph {
    /// Until its last strike.
    pub seconds: f32,
    /// The middle of a circle or a ring, or the start of a cone or a line. With no shape, the place
    /// at which it aims.
    pub point: Vec3,
    /// The way that a cone or a line lies.
    pub facing_deg: f32,
    /// What it covers, if that is more than its target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<Shape>,
    /// Whether it stays where it is drawn. If not, it follows the attacker and its target.
    pub fixed: bool,
}

impl Telegraph {
    /// One with no shape, which follows its target.
    #[doc(hidden)]
    pub fn new(seconds: f32, point: Vec3, facing_deg: f32) -> Telegraph {
        Telegraph { seconds, point, facing_deg, shape: None, fixed: false }
    }

    /// Whether a place is inside its shape, as seen from above, or up to `margin` beside it.
    pub fn covers(&self, place: Vec2, margin: f32) -> bool {
        let (offset, way) = (place - self.point.truncate(), direction_of(self.facing_deg));
        self.shape.is_some_and(|shape| shape.covers(offset, way, margin))
    }
}
