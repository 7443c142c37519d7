//! All the enemies, as a column for each component.
//!
//! Enemies move between rows to stay in spatial order, and the [`RowIndex`] finds them.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Body, Character, Extents, Life, LodState, Memory, Mind, RowIndex, Steering};
use crate::base::hash::StateHasher;
use crate::base::pages::prefer_huge_pages;
use crate::space::nav::Route;

/// Rows in one unit of parallel work.
pub(crate) const BLOCK: usize = 1024;

/// Replaces a list with those of some places in one block that pass a test, with no branch on any of them.
#[inline(always)]
pub(crate) fn pick(
    places: impl ExactSizeIterator<Item = u16>,
    mut test: impl FnMut(usize) -> bool,
    passed: &mut Vec<u16>,
) {
    passed.resize(places.len(), 0);
    let (list, mut count) = (&mut passed[..], 0);
    for place in places {
        list[count] = place;
        count += usize::from(test(place.into()));
    }
    passed.truncate(count);
}

macro_rules! components {
    ($($field:ident, $column:ident: $component:ty;)*) => {
        /// One whole enemy, apart from the table.
        #[derive(Clone, Serialize, Deserialize)]
        pub(crate) struct Enemy {
            $(pub $field: $component,)*
        }

        #[derive(Default)]
        pub(crate) struct Columns {
            $(pub $column: Vec<$component>,)*
            pub extents: Extents,
        }

        impl Columns {
            pub fn clear(&mut self) {
                $(self.$column.clear();)*
            }

            /// How many there are, if every column has as many.
            pub fn count(&self) -> Option<usize> {
                let count = self.bodies.len();
                ($(self.$column.len() == count)&&*).then_some(count)
            }

            pub fn reserve(&mut self, more: usize) {
                $(self.$column.reserve(more);)*
                if more > BLOCK {
                    $(prefer_huge_pages(&self.$column, self.$column.len() + more);)*
                }
            }

            /// Appends every row. Each column is a job of its own, so that no two threads count
            /// references to one origin.
            pub fn copy_to(&self, copy: &mut Columns) {
                copy.reserve(self.bodies.len());
                rayon::scope(|jobs| {
                    $(jobs.spawn(|_| copy.$column.extend_from_slice(&self.$column));)*
                });
            }

            /// A copy of the enemy in a row.
            pub fn enemy(&self, row: usize) -> Enemy {
                Enemy { $($field: self.$column[row].clone(),)* }
            }

            pub fn replace(&mut self, row: usize, enemy: Enemy) {
                self.extents.forget(row);
                $(self.$column[row] = enemy.$field;)*
            }

            pub fn digest(&self, rows: Range<usize>, digest: &mut StateHasher) {
                $(digest.put(&self.$column[rows.clone()]);)*
            }

            fn push(&mut self, enemy: Enemy) {
                self.extents.forget(self.bodies.len());
                $(self.$column.push(enemy.$field);)*
            }

            fn truncate(&mut self, rows: usize) {
                $(self.$column.truncate(rows);)*
            }

            fn swap_all(&mut self, swaps: &[(u32, u32)]) {
                $(let $column = &mut self.$column[..];)*
                let mut jobs: [&mut (dyn FnMut() + Send); _] = [
                    $(&mut || swaps.iter().for_each(|&(a, b)| $column.swap(a as usize, b as usize)),)*
                ];
                let least = if swaps.len() > BLOCK { 1 } else { jobs.len() };
                jobs.par_iter_mut().with_min_len(least).for_each(|job| job());
            }
        }
    };
}

components! {
    body, bodies: Body;
    lod_state, lod_states: LodState;
    memory, memories: Memory;
    mind, minds: Mind;
    steering, steerings: Steering;
    route, routes: Route;
    character, characters: Character;
}

impl Columns {
    /// Keeps an enemy awake for the next ticks. Call it for one that is changed from outside.
    #[inline]
    pub fn rouse(&mut self, row: usize) {
        self.keep_awake(row, 64);
    }

    /// The same, for the next tick at least.
    #[inline]
    pub fn stir(&mut self, row: usize) {
        self.keep_awake(row, 1);
    }

    #[inline]
    fn keep_awake(&mut self, row: usize, ticks: u8) {
        let lod_state = &mut self.lod_states[row];
        lod_state.roused = lod_state.roused.max(ticks);
        lod_state.nap.end();
        self.extents.forget(row);
    }
}

#[derive(Default)]
pub(crate) struct Enemies {
    pub columns: Columns,
    pub row_index: RowIndex,
    /// The rows of those that have left since the last sweep.
    gone: Vec<u32>,
    swaps: Vec<(u32, u32)>,
}

impl Enemies {
    /// In one world, corpses included.
    pub const MAX: usize = 4_000_000;

    pub fn copy_of(columns: &Columns) -> Enemies {
        let mut enemies = Enemies::default();
        enemies.columns.reserve(columns.bodies.len());
        for (row, body) in columns.bodies.iter().enumerate() {
            enemies.add(columns.enemy(row));
            if body.life == Life::Gone {
                enemies.row_index.strike(body.id);
                enemies.gone.push(row as u32);
            }
        }
        enemies
    }

    /// How many there are, corpses included.
    pub fn count(&self) -> usize {
        self.rows() - self.gone.len()
    }

    pub fn rows(&self) -> usize {
        self.columns.bodies.len()
    }

    pub fn add(&mut self, mut enemy: Enemy) {
        enemy.character.slot = self.row_index.enrol(enemy.body.id, self.rows());
        self.columns.push(enemy);
    }

    /// Takes an enemy out of the world. Every row keeps its number until [`Enemies::sweep`].
    pub fn remove(&mut self, row: usize) {
        self.columns.rouse(row);
        let body = &mut self.columns.bodies[row];
        (body.life, body.health) = (Life::Gone, 0.0);
        self.row_index.strike(body.id);
        self.gone.push(row as u32);
    }

    /// Fills the rows of those that have left from the end of the table.
    pub fn sweep(&mut self) {
        self.gone.sort_unstable_by(|a, b| b.cmp(a));
        let lasts = (0..self.rows() as u32).rev();
        self.swaps.clear();
        self.swaps.extend(self.gone.iter().copied().zip(lasts));
        self.swap_rows();
        self.columns.truncate(self.count());
        self.gone.clear();
    }

    /// Rearranges the rows from `first` on, so that the nth holds the enemy `order[n]` rows past
    /// it.
    pub fn rearrange(&mut self, first: usize, order: &mut [u32]) {
        self.swaps.clear();
        for start in 0..order.len() as u32 {
            // Follows one cycle of the permutation, marking each place as settled.
            let mut here = start;
            loop {
                let source = std::mem::replace(&mut order[here as usize], here);
                if source == start {
                    break;
                }
                self.swaps.push((first as u32 + here, first as u32 + source));
                here = source;
            }
        }
        self.swap_rows();
    }

    fn swap_rows(&mut self) {
        let Enemies { columns, row_index, swaps, .. } = self;
        columns.swap_all(swaps);
        for row in swaps.iter().flat_map(|&(a, b)| [a, b]) {
            columns.extents.forget(row as usize);
            if columns.bodies[row as usize].life != Life::Gone {
                row_index.repoint(columns.characters[row as usize].slot, row);
            }
        }
    }
}
