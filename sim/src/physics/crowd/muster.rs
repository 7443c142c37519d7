//! Lines up a batch of enemies and their neighbours in lanes.
//!
//! Each enemy has a lane. The first neighbours of all form a *rank*, their second neighbours the
//! next rank, and so on. Those with the most neighbours get the first lanes, so that no rank has gaps.

use glam::Vec2;

use super::neighbourhood::{MAX_NEIGHBOURS, Neighbourhood};
use crate::base::lanes::{BATCH, Lanes, in_lanes, lanes};
use crate::state::enemy::Stance;
use crate::state::spatial::{Grid, Neighbour};

in_lanes! {
    /// What the rules of a crowd read of a [`Neighbour`].
    pub(super) struct Solid {
        pub at: Vec2,
        pub velocity: Vec2,
        pub radius: f32,
        pub mass: f32,
        pub row: u32,
        pub stance: Stance,
    }
}

impl Solid {
    #[inline(always)]
    pub fn of(&Neighbour { at, velocity, radius, mass, row, intent, .. }: &Neighbour) -> Solid {
        Solid { at, velocity, radius, mass, row, stance: Stance::of(intent) }
    }
}

pub(crate) struct Muster {
    count: usize,
    /// In the order in which they joined: each one's place in its block, and its neighbours.
    members: [u16; BATCH],
    neighbourhoods: Box<[Neighbourhood; BATCH]>,
    /// For each lane, when its enemy joined.
    order: [u8; BATCH],
    /// How many lanes each rank fills.
    widths: [u8; MAX_NEIGHBOURS + 1],
}

impl Default for Muster {
    fn default() -> Muster {
        let neighbourhoods = Box::new(std::array::from_fn(|_| Neighbourhood::default()));
        Muster { count: 0, members: [0; _], neighbourhoods, order: [0; _], widths: [0; _] }
    }
}

impl Muster {
    /// Takes on a new batch from some places in a block, for as long as they last. `joins` finds the
    /// neighbours of each, and says whether it is to have a lane. False if nobody has one.
    #[inline(always)]
    pub fn fill(
        &mut self,
        places: &mut impl Iterator<Item = u16>,
        mut joins: impl FnMut(usize, &mut Neighbourhood) -> bool,
    ) -> bool {
        let mut count = 0;
        while count < BATCH
            && let Some(place) = places.next()
        {
            self.members[count] = place;
            count += usize::from(joins(place.into(), &mut self.neighbourhoods[count]));
        }
        self.count = count;
        self.line_up();
        count > 0
    }

    /// A counting sort.
    fn line_up(&mut self) {
        let joined = &self.neighbourhoods[..self.count];
        self.widths.fill(0);
        joined.iter().for_each(|near| self.widths[near.count] += 1);
        let mut with_more = 0;
        for width in self.widths.iter_mut().rev() {
            with_more += std::mem::replace(width, with_more);
        }
        let mut next = self.widths;
        for (near, member) in joined.iter().zip(0..) {
            self.order[usize::from(next[near.count])] = member;
            next[near.count] += 1;
        }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count.min(BATCH)
    }

    /// How many have any neighbour. They have the first lanes.
    #[inline(always)]
    pub fn in_company(&self) -> usize {
        self.widths[0].into()
    }

    /// The place in its block of the enemy in a lane.
    #[inline(always)]
    pub fn member(&self, lane: usize) -> usize {
        self.members[usize::from(self.order[lane]) % BATCH].into()
    }

    #[inline(always)]
    pub fn neighbourhood(&self, lane: usize) -> &Neighbourhood {
        &self.neighbourhoods[usize::from(self.order[lane]) % BATCH]
    }

    /// How many lanes each rank fills.
    #[inline(always)]
    pub(super) fn widths(&self) -> &[u8] {
        &self.widths[..self.widths.partition_point(|&width| width > 0)]
    }

    /// Copies one rank out of the grid. The lanes that are left of its last vector hold nobody.
    #[inline(always)]
    pub(super) fn copy_rank(&self, rank: usize, grid: &Grid, others: &mut Lanes<Solid>) {
        let (rank, spots) = (rank % MAX_NEIGHBOURS, &grid.spots[..]);
        let width = usize::from(self.widths[rank]).min(BATCH);
        for four in 0..lanes(width).len() / 4 {
            let solids = [0, 1, 2, 3].map(|lane| 4 * four + lane).map(
                #[inline(always)]
                |lane| {
                    let other = spots.get(self.neighbourhood(lane).places[rank] as usize);
                    other.filter(|_| lane < width).unwrap_or(&Neighbour::FAR)
                },
            );
            for (lane, other) in (4 * four..).zip(solids) {
                others.set(lane, Solid::of(other));
            }
        }
    }
}
