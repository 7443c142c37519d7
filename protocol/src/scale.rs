//! A factor that fits in a byte.

use serde::{Deserialize, Serialize};

/// From 0 to 510%, in steps of 2%. A server and a predicting client get the same number from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scale(pub u8);

impl Scale {
    /// Nothing is left.
    pub const ZERO: Scale = Scale(0);
    /// No change.
    pub const WHOLE: Scale = Scale(50);

    /// The nearest to a factor.
    pub fn of(factor: f32) -> Scale {
        Scale((factor * 50.0 + 0.5) as u8)
    }

    /// The factor. It is exactly 1 for [`Scale::WHOLE`].
    #[inline(always)]
    pub fn get(self) -> f32 {
        f32::from(self.0) * 0.02
    }
}

impl Default for Scale {
    fn default() -> Scale {
        Scale::WHOLE
    }
}
