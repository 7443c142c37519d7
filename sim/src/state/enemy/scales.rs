//! What statuses make of a creature, as far as every tick needs to know.

use serde::{Deserialize, Serialize};
use throng_protocol::internal::Scale;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scales {
    pub speed: Scale,
    pub sight: Scale,
    /// From how far it can be seen.
    pub exposure: Scale,
}

impl Scales {
    /// Raises its speed and its sight to another's, if that is greater.
    pub fn raise(&mut self, other: Scales) {
        self.speed.0 = self.speed.0.max(other.speed.0);
        self.sight.0 = self.sight.0.max(other.sight.0);
    }
}
