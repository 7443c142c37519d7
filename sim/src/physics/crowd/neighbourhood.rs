//! Finds the bodies round one enemy.

use std::ops::Range;

use glam::Vec2;
use throng_protocol::Area;

use crate::base::random::Dice;
use crate::state::spatial::{Discs, Grid, Neighbour};
use crate::state::world::WorldState;

/// The most that one body heeds. Only a pile, or a giant among ants, has more.
pub(super) const MAX_NEIGHBOURS: usize = 64;
/// Of one strip's bodies, this many are looked at for each that fits along it, which keeps a pile linear.
const MAX_DEPTH: f32 = 16.0;

/// For each byte, the places of the bits that are set in it.
static SET_BITS: [[u32; 8]; 256] = {
    let (mut table, mut index) = ([[0; 8]; 256], 0_usize);
    while index < 256 * 8 {
        let (byte, bit) = (index / 8, index % 8);
        if byte >> bit & 1 == 1 {
            table[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u32;
        }
        index += 1;
    }
    table
};

pub(crate) struct Neighbourhood {
    pub(super) count: usize,
    /// Among the grid's spots. There is room to find too many, and then keep the nearest.
    pub(super) places: [u32; 2 * MAX_NEIGHBOURS + Discs::AT_ONCE],
}

impl Default for Neighbourhood {
    fn default() -> Neighbourhood {
        Neighbourhood { count: 0, places: [0; _] }
    }
}

impl Neighbourhood {
    /// Finds those whose skins would be within `margin` of its own, if it stood at `centre`. It has
    /// no branch on any of them, since in a crowd each is a toss-up.
    #[inline(always)]
    pub fn find(
        &mut self,
        me: &Neighbour,
        centre: Vec2,
        margin: f32,
        world: &WorldState,
    ) -> &mut Self {
        let (grid, mut count) = (&world.grid, 0);
        let reach = me.radius + margin + grid.widest;
        let near = grid.discs.near(me, (centre, margin), grid.is_flat);
        for mut range in grid.ranges(Area { min: centre - reach, max: centre + reach }) {
            if range.end - range.start > MAX_NEIGHBOURS {
                range = sample(range, (me.row, me.radius), reach, world);
            }
            loop {
                if count >= 2 * MAX_NEIGHBOURS {
                    self.keep_nearest(count, me.at, grid);
                    count = MAX_NEIGHBOURS;
                }
                let within = (1 << (range.end - range.start).min(Discs::AT_ONCE)) - 1;
                let found = (near(range.start) & within) as u8;
                let places = SET_BITS[usize::from(found)].map(|bit| range.start as u32 + bit);
                self.places[count..][..Discs::AT_ONCE].copy_from_slice(&places);
                count += found.count_ones() as usize;
                range.start += Discs::AT_ONCE;
                if range.is_empty() {
                    break;
                }
            }
        }
        if count > MAX_NEIGHBOURS {
            self.keep_nearest(count, me.at, grid);
        }
        self.count = if me.mass > 0.0 { count.min(MAX_NEIGHBOURS) } else { 0 };
        self
    }

    #[cold]
    fn keep_nearest(&mut self, count: usize, at: Vec2, grid: &Grid) {
        let gap = |&place: &u32| {
            let other = &grid.spots[place as usize];
            at.distance(other.at) - other.radius
        };
        self.places[..count].sort_by(|a, b| gap(a).total_cmp(&gap(b)));
    }

    /// Forgets those that fail a test.
    #[inline]
    pub fn retain(&mut self, grid: &Grid, test: impl Fn(&Neighbour) -> bool) {
        for index in (0..self.count).rev() {
            if !test(&grid.spots[self.places[index] as usize]) {
                self.count -= 1;
                self.places[index] = self.places[self.count];
            }
        }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline(always)]
    pub fn bodies<'a>(&'a self, grid: &'a Grid) -> impl Iterator<Item = &'a Neighbour> {
        self.places[..self.count].iter().map(|&place| &grid.spots[place as usize])
    }
}

/// The part of a strip's bodies that one of some row and radius looks at in this tick.
#[cold]
fn sample(
    range: Range<usize>,
    (row, radius): (u32, f32),
    reach: f32,
    world: &WorldState,
) -> Range<usize> {
    let most = ((reach / radius.min(0.4) * MAX_DEPTH) as usize).min(range.len());
    let skipped = Dice::new(world.tick.0, row.into()).below((range.len() - most + 1) as u32);
    let first = range.start + skipped as usize;
    first..first + most
}
