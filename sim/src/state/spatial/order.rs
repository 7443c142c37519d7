//! Keeps the rows in spatial order, so that neighbours share cache lines and branches.
//!
//! Sorting all the rows now and then would make one tick in many late. So a window slides along
//! the table, and a little is sorted often. The order is part of the state, like any other.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Tiling;
use crate::state::enemy::{Body, Enemies};

/// Rows sorted at once. An enemy can move half of this toward the front in one pass.
const WINDOW: usize = 8192;
/// The ticks between moves of the window, which are as many as let a pass end in time.
const MAX_INTERVAL: usize = 32;
const MIN_INTERVAL: usize = 2;
const TICKS_PER_PASS: usize = 64;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct RowOrder {
    next_row: usize,
    wait: usize,
    /// Rows added since the whole table was sorted.
    pub newcomers: usize,
    #[serde(skip)]
    keys: Vec<u64>,
    #[serde(skip)]
    order: Vec<u32>,
}

impl RowOrder {
    pub fn tidy(&mut self, enemies: &mut Enemies, tiling: Tiling) {
        let rows = enemies.rows();
        self.wait = self.wait.saturating_sub(1);
        if self.newcomers > WINDOW.min(rows / 2) && self.newcomers > rows / 4 {
            self.sort(enemies, tiling, 0, rows);
            *self = RowOrder::default();
        } else if self.wait == 0 {
            let first = if self.next_row + WINDOW / 2 < rows { self.next_row } else { 0 };
            self.sort(enemies, tiling, first, rows.min(first + WINDOW));
            self.next_row = first + WINDOW / 2;
            self.wait =
                (TICKS_PER_PASS * WINDOW / 2 / rows.max(1)).clamp(MIN_INTERVAL, MAX_INTERVAL);
            // The window catches up with a trickle by itself.
            self.newcomers -= self.newcomers.min(WINDOW / 64);
        }
    }

    /// By row of tiles, and then along it.
    fn sort(&mut self, enemies: &mut Enemies, tiling: Tiling, first: usize, end: usize) {
        let bodies = &enemies.columns.bodies;
        let key = |(body, offset): (&Body, u64)| {
            let along = ((body.at.x - tiling.origin.x) * tiling.per_metre * 8.0) as u16;
            u64::from(tiling.tile(body.at)[1]) << 48 | u64::from(along) << 32 | offset
        };
        self.keys.clear();
        self.keys.extend(bodies[first..end].iter().zip(0..).map(key));
        self.keys.par_sort_unstable();
        self.order.clear();
        self.order.extend(self.keys.iter().map(|&key| key as u32));
        enemies.rearrange(first, &mut self.order);
    }
}
