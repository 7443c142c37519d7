//! A player's rules, and the short buffer between its client and the tick.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use throng_protocol::{Area, EntityId, Gait, Input};

use crate::authoring::Located;
use crate::faction::Faction;
use crate::time::Ticks;

/// Past this many waiting inputs, the oldest is skipped.
const MAX_WAITING: usize = 8;
/// A missing input is replaced by the one before, this many times.
const MAX_REPEATS: u8 = 3;
/// A buffer that stays longer than this for [`PATIENCE`] ticks is only adding delay, and is cut by one.
const USUAL_WAITING: usize = 2;
const PATIENCE: u8 = 30;

/// The `[player]` table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayerRules {
    /// Its melee attack.
    pub strike: Strike,
    /// Its shot.
    pub shot: Shot,
    pub(crate) gait: Gait,
    pub(crate) spawn_areas: Vec<Located<Area>>,
    pub(crate) health: f32,
    pub(crate) faction: Faction,
    pub(crate) respawn: Ticks,
}

/// A player's melee attack.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Strike {
    /// From centre to centre.
    pub range: f32,
    /// The full angle.
    pub cone_deg: f32,
    /// To each victim.
    pub damage: f32,
    /// The least time between two blows.
    pub cooldown: Ticks,
    /// How many it strikes at once, the nearest first.
    pub victims: u32,
}

/// A player's shot.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Shot {
    /// How far it flies.
    pub range: f32,
    /// Metres a second.
    pub speed: f32,
    /// To its victim.
    pub damage: f32,
    /// The least time between two shots.
    pub cooldown: Ticks,
}

/// An input, with whom the server judged its strike to hit.
type Order = (Input, Option<Vec<EntityId>>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Controls {
    waiting: VecDeque<(u64, Order)>,
    /// The number of the last input that was applied.
    pub applied: u64,
    last: Input,
    repeats: u8,
    crowded_for: u8,
    pub strike_in: Ticks,
    pub shot_in: Ticks,
}

impl Controls {
    /// Inputs may come twice and out of order.
    pub fn offer(&mut self, seq: u64, order: Order) {
        let place = self.waiting.binary_search_by_key(&seq, |(seq, _)| *seq);
        if let (Err(place), true) = (place, seq > self.applied) {
            self.waiting.insert(place, (seq, order));
        }
        if self.waiting.len() > MAX_WAITING {
            self.skip();
        }
    }

    /// The one input of this tick.
    pub fn next(&mut self) -> Order {
        self.crowded_for =
            if self.waiting.len() > USUAL_WAITING { self.crowded_for + 1 } else { 0 };
        if self.crowded_for > PATIENCE {
            self.skip();
        }
        if let Some((seq, order)) = self.waiting.pop_front() {
            (self.applied, self.last, self.repeats) = (seq, order.0, 0);
            (self.last.strike, self.last.shoot) = (false, false);
            return order;
        }
        if self.repeats == MAX_REPEATS {
            (self.last.walk, self.last.rise) = Default::default();
        } else {
            self.repeats += 1;
        }
        (self.last, None)
    }

    /// Drops the oldest input's step, but not its attack.
    fn skip(&mut self) {
        self.crowded_for = 0;
        let Some((seq, (skipped, struck))) = self.waiting.pop_front() else { return };
        self.applied = seq;
        if let Some((_, (next, next_struck))) = self.waiting.front_mut() {
            next.shoot |= skipped.shoot;
            if skipped.strike && !next.strike {
                (next.strike, *next_struck) = (true, struck);
            }
        }
    }
}
