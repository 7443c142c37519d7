//! How fast a world runs.

use serde::{Deserialize, Serialize};

/// How a server is keeping up. It tells its clients whenever this changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tempo {
    /// Game seconds in a real second: 1 as a rule, less under overload, and 0 while paused.
    pub speed: f32,
    /// Whether far entities are sent less often, because ticks run late.
    pub thinned: bool,
}

impl Tempo {
    /// The fastest that a recording is played.
    pub const MAX_SPEED: f32 = 8.0;

    /// That of a server that keeps up.
    pub const FULL: Tempo = Tempo { speed: 1.0, thinned: false };
    /// That of a paused world.
    pub const PAUSED: Tempo = Tempo { speed: 0.0, thinned: false };
}
