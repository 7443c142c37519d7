//! Between a world's metres and the pixels of the editor that drew its level.

use glam::Vec2;
use serde::{Deserialize, Serialize};

/// How a world lies in its level editor. Both have x to the right and y down. A map that no editor
/// drew has one pixel to a cell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pixels {
    /// The pixel at the world's (0, 0). It is zero unless the world file moves the map.
    pub origin: Vec2,
    /// Pixels in a metre, along each axis.
    pub per_metre: Vec2,
}

impl Pixels {
    #[doc(hidden)]
    pub fn new(origin: Vec2, per_cell: Vec2, cell_size: f32) -> Pixels {
        Pixels { origin, per_metre: per_cell / cell_size }
    }

    /// The editor's pixel at a point of the world.
    pub fn to_pixels(self, metres: Vec2) -> Vec2 {
        metres * self.per_metre + self.origin
    }

    /// The point of the world at one of the editor's pixels.
    pub fn to_metres(self, pixels: Vec2) -> Vec2 {
        (pixels - self.origin) / self.per_metre
    }
}
