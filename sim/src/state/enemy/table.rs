//! All the enemies, as the columns of one hecs archetype.
//!
//! A state change is a field write, so no enemy ever leaves that archetype. The hecs entities only
//! hold rows open: enemies move between rows to stay in spatial order, and the [`RowIndex`] finds
//! them.

use std::collections::HashMap;
use std::ops::Range;

use hecs::{Archetype, ArchetypeColumn, ArchetypeColumnMut, Component};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use throng_protocol::EntityId;
use throng_protocol::internal::IdHash;

use super::{Body, Character, Life, LodState, Memory, Mind, Steering};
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
        #[derive(Clone, hecs::Bundle, Serialize, Deserialize)]
        pub(crate) struct Enemy {
            $(pub $field: $component,)*
        }

        /// Every column, borrowed for writing.
        pub(crate) struct Columns<'a> {
            $(pub $column: ArchetypeColumnMut<'a, $component>,)*
        }

        /// Every column, apart from the table.
        #[derive(Default)]
        pub(crate) struct Rows {
            $(pub $column: Vec<$component>,)*
        }

        impl Rows {
            pub fn clear(&mut self) {
                $(self.$column.clear();)*
            }

            /// How many there are, if every column has as many.
            pub fn count(&self) -> Option<usize> {
                let count = self.bodies.len();
                ($(self.$column.len() == count)&&*).then_some(count)
            }

            fn enemy(&self, row: usize) -> Enemy {
                Enemy { $($field: self.$column[row].clone(),)* }
            }
        }

        impl Enemies {
            /// Appends every row. Each column is a job of its own, so that no two threads count
            /// references to one origin.
            pub fn copy_to(&self, rows: &mut Rows) {
                rayon::scope(|jobs| {
                    $(jobs.spawn(|_| rows.$column.extend_from_slice(&self.column::<$component>()));)*
                });
            }

            pub fn columns(&mut self) -> (Columns<'_>, &RowIndex) {
                let table = self.table();
                (Columns { $($column: table.get::<&mut $component>().expect(WHOLE),)* }, &self.row_index)
            }

            pub fn reserve(&mut self, more: u32) {
                self.world.reserve::<Enemy>(more);
                self.row_index.slots.reserve(more as usize);
                if more as usize > BLOCK {
                    $(prefer_huge_pages(&self.column::<$component>(), self.rows() + more as usize);)*
                }
            }

            /// Copies of the enemies in some rows.
            pub fn copies(&self, rows: Range<usize>) -> impl Iterator<Item = Enemy> {
                $(let $column = self.column::<$component>();)*
                rows.map(move |row| Enemy { $($field: $column[row].clone(),)* })
            }

            pub fn replace(&mut self, row: usize, enemy: Enemy) {
                let (mut columns, _) = self.columns();
                $(columns.$column[row] = enemy.$field;)*
            }

            pub fn digest(&self, rows: Range<usize>, digest: &mut StateHasher) {
                $(digest.put(&self.column::<$component>()[rows.clone()]);)*
            }
        }

        impl Columns<'_> {
            fn swap_all(&mut self, swaps: &[(u32, u32)]) {
                $(let $column = &mut *self.$column;)*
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

const WHOLE: &str = "the table is made with every column";

pub(crate) struct Enemies {
    world: hecs::World,
    /// The entity that holds each row open.
    holders: Vec<hecs::Entity>,
    pub row_index: RowIndex,
    /// The rows of those that have left since the last sweep.
    gone: Vec<u32>,
    swaps: Vec<(u32, u32)>,
}

impl Default for Enemies {
    fn default() -> Enemies {
        let mut world = hecs::World::new();
        world.reserve::<Enemy>(0);
        let row_index = RowIndex::default();
        Enemies { world, holders: Vec::new(), row_index, gone: Vec::new(), swaps: Vec::new() }
    }
}

impl Enemies {
    /// In one world, corpses included.
    pub const MAX: usize = 4_000_000;

    pub fn from_rows(rows: &Rows) -> Enemies {
        let mut enemies = Enemies::default();
        enemies.reserve(rows.bodies.len() as u32);
        for (row, body) in rows.bodies.iter().enumerate() {
            enemies.add(rows.enemy(row));
            if body.life == Life::Gone {
                enemies.row_index.strike(body.id);
                enemies.gone.push(row as u32);
            }
        }
        enemies
    }

    fn table(&self) -> &Archetype {
        self.world.archetypes().find(|table| table.has::<Body>()).expect(WHOLE)
    }

    pub fn column<T: Component>(&self) -> ArchetypeColumn<'_, T> {
        self.table().get::<&T>().expect(WHOLE)
    }

    /// How many there are, corpses included.
    pub fn count(&self) -> usize {
        self.rows() - self.gone.len()
    }

    pub fn rows(&self) -> usize {
        self.holders.len()
    }

    pub fn add(&mut self, mut enemy: Enemy) {
        enemy.character.slot = self.row_index.enrol(enemy.body.id, self.rows());
        self.holders.push(self.world.spawn(enemy));
    }

    /// Takes an enemy out of the world. Every row keeps its number until [`Enemies::sweep`].
    pub fn remove(&mut self, row: usize) {
        let id = {
            let (mut columns, _) = self.columns();
            columns.lod_states[row].rouse();
            let body = &mut columns.bodies[row];
            (body.life, body.health) = (Life::Gone, 0.0);
            body.id
        };
        self.row_index.strike(id);
        self.gone.push(row as u32);
    }

    /// Fills the rows of those that have left from the end of the table.
    pub fn sweep(&mut self) {
        self.gone.sort_unstable_by(|a, b| b.cmp(a));
        let lasts = (0..self.rows() as u32).rev();
        self.swaps.clear();
        self.swaps.extend(self.gone.iter().copied().zip(lasts));
        self.swap_rows();
        for holder in self.holders.drain(self.holders.len() - self.gone.len()..).rev() {
            self.world.despawn(holder).expect("a holder lives as long as its row");
        }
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
        if self.swaps.is_empty() {
            return;
        }
        let swaps = std::mem::take(&mut self.swaps);
        self.columns().0.swap_all(&swaps);
        let mut rows = std::mem::take(&mut self.row_index.rows);
        let (bodies, characters) = (self.column::<Body>(), self.column::<Character>());
        for row in swaps.iter().flat_map(|&(a, b)| [a, b]) {
            let body = &bodies[row as usize];
            if body.life != Life::Gone {
                rows[characters[row as usize].slot as usize] = row;
            }
        }
        drop((bodies, characters));
        (self.row_index.rows, self.swaps) = (rows, swaps);
    }
}

/// Finds an enemy's row from its id. It goes by way of a slot, so that moving rows hashes nothing.
#[derive(Default)]
pub(crate) struct RowIndex {
    /// Never iterated.
    slots: HashMap<EntityId, u32, IdHash>,
    rows: Vec<u32>,
    free_slots: Vec<u32>,
}

impl RowIndex {
    #[inline]
    pub fn row(&self, id: EntityId) -> Option<usize> {
        self.slots.get(&id).map(|&slot| self.rows[slot as usize] as usize)
    }

    fn enrol(&mut self, id: EntityId, row: usize) -> u32 {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.rows.push(0);
            self.rows.len() as u32 - 1
        });
        self.rows[slot as usize] = row as u32;
        self.slots.insert(id, slot);
        slot
    }

    fn strike(&mut self, id: EntityId) {
        self.free_slots.extend(self.slots.remove(&id));
    }
}
