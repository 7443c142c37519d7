//! Level of detail: an enemy far from all that matters lives through many ticks in one step.

use throng_protocol::Tick;

use super::{Muster, TileMap, Tiling};
use crate::enemy::{Body, Life, Pace};
use crate::faction::Factions;

/// A dozing enemy steps once in this many ticks.
const PERIOD: u8 = 32;

#[derive(Clone)]
pub(crate) struct Lod {
    /// The tiles in which nobody dozes during this tick.
    pub awake: TileMap<bool>,
}

impl Lod {
    /// Metres added to the farthest that anyone can see.
    pub const MARGIN: f32 = 4.0;

    pub fn new(tiling: Tiling) -> Lod {
        Lod { awake: TileMap::new(tiling) }
    }

    #[inline(always)]
    pub fn set_pace(
        &self,
        tick: Tick,
        muster: &Muster,
        factions: &Factions,
        body: &Body,
        pace: &mut Pace,
    ) {
        // The body of one that has not moved is left out of the cache.
        let mut awake = pace.roused > 0;
        if pace.steps > 0 || awake {
            pace.tile = self.awake.tiling.tile(body.at);
            pace.roused = pace.roused.saturating_sub(1);
            awake |= body.life == Life::Ordered;
        }
        awake |= self.awake[pace.tile];
        awake |= muster.feuding && muster.near[pace.tile].meets(factions.foes(body.faction));

        // A whole row of tiles steps together, so that neighbours still keep apart. One that wakes
        // drops the ticks that it missed, rather than leap while it is watched.
        let due = tick.0.wrapping_add(pace.tile[1].into()).is_multiple_of(PERIOD.into());
        (pace.steps, pace.missed) = match awake {
            true => (1, 0),
            false if due || pace.missed >= 2 * PERIOD => (pace.missed + 1, 0),
            false => (0, pace.missed + 1),
        };
        pace.dozing = !awake;
    }
}
