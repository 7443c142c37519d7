//! Finds an enemy's neighbours. It is rebuilt every tick by a counting sort.
//!
//! Each row of tiles is a band, and bands are sorted in parallel. A band is cut into strips about
//! 1 m high, and a strip into as many buckets as its crowd deserves. The neighbours in one strip
//! then lie side by side in memory.

use std::ops::{ControlFlow, Range};

use glam::Vec2;
use rayon::prelude::*;
use throng_protocol::Area;

use super::{Discs, Neighbour, Tiling};
use crate::base::lanes::clamped;
use crate::base::pages::prefer_huge_pages;
use crate::base::prefetch::{lines, places_ahead, prefetch, warm};
use crate::base::simd::widest;
use crate::rules::archetype::ArchetypeStats;
use crate::state::enemy::{BLOCK, Body, Creature};

const STRIPS_IN_BAND: usize = 16;
/// The most buckets that a strip has in one tile.
const COLUMNS_IN_TILE: usize = 32;
/// The most buckets for each body in a band.
const BUCKETS_EACH: usize = 6;
/// Blocks in one unit of parallel work.
const SHARD: usize = 8;
/// Most of a band's rows and their neighbours are within this many strips of it.
const STRAY: usize = 3;

/// The living enemies that step in this tick, and the living avatars, where they stood at its start.
pub(crate) struct Grid {
    tiling: Tiling,
    /// Of the finest columns and of the strips: how many are in a metre, and the last.
    per_metre: Vec2,
    last: Vec2,
    bands: Vec<Band>,
    shards: Vec<Shard>,
    /// Band by band, strip by strip, and roughly from left to right.
    pub spots: Vec<Neighbour>,
    pub discs: Discs,
    /// For each block of rows, the places in it of all who step, living or not.
    pub stepping: Vec<Vec<u16>>,
    /// The radius of the widest.
    pub widest: f32,
    /// Whether all are at a height of 0.
    pub is_flat: bool,
}

#[derive(Clone, Default)]
struct Band {
    /// A bucket is two to the power of this of the finest columns wide.
    coarseness: u32,
    columns: usize,
    /// Where each bucket starts among the spots, and then where the last one ends.
    starts: Vec<u32>,
    /// For each tile, whether anyone in it has lost health.
    wounded: Vec<bool>,
}

#[derive(Default)]
struct Shard {
    by_band: Vec<Vec<Entry>>,
    widest: f32,
    is_flat: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    /// An enemy's row, or past those the place of an avatar.
    who: u32,
    column: u16,
    strip: u16,
}

impl Grid {
    pub fn new(tiling: Tiling) -> Grid {
        let in_tile = Vec2::new(COLUMNS_IN_TILE as f32, STRIPS_IN_BAND as f32);
        let mut grid = Grid {
            tiling,
            per_metre: in_tile * tiling.per_metre,
            last: in_tile * Vec2::new(tiling.columns.into(), tiling.rows.into()) - 1.0,
            bands: vec![Band::default(); tiling.rows.into()],
            shards: Vec::new(),
            spots: Vec::new(),
            discs: Discs::default(),
            stepping: Vec::new(),
            widest: 0.0,
            is_flat: true,
        };
        grid.rebuild(&[], &[], std::iter::empty());
        grid
    }

    /// Each avatar comes with whether it is a player.
    pub fn rebuild<'a>(
        &mut self,
        bodies: &[Body],
        stats: &[ArchetypeStats],
        avatars: impl Iterator<Item = (&'a Creature, bool)>,
    ) {
        let mut shards = std::mem::take(&mut self.shards);
        shards.resize_with(self.stepping.len().div_ceil(SHARD).max(1), Shard::default);
        shards.par_iter_mut().enumerate().with_max_len(1).for_each(|(index, shard)| {
            shard.by_band.resize_with(self.bands.len(), Vec::new);
            shard.by_band.iter_mut().for_each(Vec::clear);
            (shard.widest, shard.is_flat) = (0.0, true);
            let blocks = self.stepping.iter().zip((0..).step_by(BLOCK));
            for (stepping, first) in blocks.skip(index * SHARD).take(SHARD) {
                let rows = places_ahead(stepping).map(|[place, later]| {
                    prefetch(&bodies[first + later]);
                    first + place
                });
                let living = rows
                    .map(|row| (row, &bodies[row]))
                    .filter(|(_, body)| body.is_alive() & stats[body.archetype.index()].has_body());
                self.file(
                    shard,
                    living.map(|(row, body)| {
                        (row, body.at, body.z, stats[body.archetype.index()].radius)
                    }),
                );
            }
        });
        let avatars =
            Vec::from_iter(avatars.filter(|(avatar, _)| avatar.alive).map(Neighbour::of_avatar));
        let numbered = (bodies.len()..).zip(&avatars);
        self.file(&mut shards[0], numbered.map(|(who, one)| (who, one.at, one.z, one.radius)));
        self.widest = shards.iter().map(|shard| shard.widest).fold(0.0, f32::max);
        self.is_flat = shards.iter().all(|shard| shard.is_flat);
        self.sort(
            &shards,
            bodies,
            #[inline(always)]
            |who| match bodies.get(who as usize) {
                Some(body) => Neighbour::of(body, &stats[body.archetype.index()], who),
                None => avatars[who as usize - bodies.len()],
            },
        );
        self.shards = shards;
    }

    /// Hands each body to its band. It comes with its number, place, height and radius.
    #[inline(always)]
    fn file(&self, shard: &mut Shard, bodies: impl Iterator<Item = (usize, Vec2, f32, f32)>) {
        let (mut widest, mut is_flat) = (shard.widest, shard.is_flat);
        for (who, at, z, radius) in bodies {
            let [column, strip] = self.square(at);
            let entry = Entry {
                who: who as u32,
                column: column as u16,
                strip: (strip % STRIPS_IN_BAND) as u16,
            };
            shard.by_band[strip / STRIPS_IN_BAND].push(entry);
            widest = if radius > widest { radius } else { widest };
            is_flat &= z == 0.0;
        }
        (shard.widest, shard.is_flat) = (widest, is_flat);
    }

    fn sort(
        &mut self,
        shards: &[Shard],
        bodies: &[Body],
        spot_of: impl Fn(u32) -> Neighbour + Sync,
    ) {
        let lists = |band: usize| shards.iter().map(move |shard| &shard.by_band[band][..]);
        let count = |band| lists(band).map(<[_]>::len).sum::<usize>();
        let total = (0..self.bands.len()).map(count).sum();
        if total > self.spots.capacity() {
            self.spots = Vec::with_capacity(total + total / 8);
            prefer_huge_pages(&self.spots, total);
        }
        self.spots.resize(total, Neighbour::FAR);
        let (mut spots, mut discs, mut next) = (&mut self.spots[..], self.discs.room_for(total), 0);
        let parts = Vec::from_iter((0..self.bands.len()).map(count).map(|count| {
            next += count;
            (next - count, spots.split_off_mut(..count).unwrap_or_default(), discs.split_off(count))
        }));
        // A small crowd is not worth waking another thread.
        let (least, tiles) = (if shards.len() > 1 { 1 } else { usize::MAX }, self.tiling.columns);
        let bands = self.bands.par_iter_mut().zip(parts).enumerate().with_min_len(least);
        bands.for_each(|(index, (band, (first, spots, discs)))| {
            widest(
                #[inline(always)]
                || {
                    for list in lists(index) {
                        let rows = list.iter().filter_map(|entry| bodies.get(entry.who as usize));
                        warm(rows, |body| body.health.to_bits());
                    }
                    warm(lines(spots), |spot| spot.row);
                    band.count(lists(index), first..first + spots.len(), tiles.into());
                    band.place(lists(index), &spot_of, first, spots);
                    discs.fill(spots);
                },
            )
        });
    }

    /// The finest column and the strip that hold a point, or the nearest.
    #[inline(always)]
    fn square(&self, point: Vec2) -> [usize; 2] {
        let scaled = (point - self.tiling.origin) * self.per_metre;
        let whole = |value, last| whole_part(clamped(value, 0.0, last));
        [whole(scaled.x, self.last.x), whole(scaled.y, self.last.y)]
    }

    /// Brings into the cache the part of a band in which some rows lie, unless that band has over `most`
    /// bodies. It is given the places of the first row, the middle one and the last.
    pub fn warm(&self, places: [Vec2; 3], most: usize) {
        let [first, middle, last] = places.map(|place| self.square(place));
        let number = middle[1] / STRIPS_IN_BAND;
        let end =
            |[column, strip]: [usize; 2]| (strip / STRIPS_IN_BAND == number).then_some(column);
        let (left, right) = (end(first).unwrap_or(0), end(last).unwrap_or(self.last.x as usize));
        let band = &self.bands[number];
        if (band.starts[band.starts.len() - 1] - band.starts[0]) as usize <= most && left <= right {
            let strips = (number * STRIPS_IN_BAND).saturating_sub(STRAY)
                ..((number + 1) * STRIPS_IN_BAND + STRAY).min(self.last.y as usize + 1);
            for strip in strips {
                let (band, strip) = (&self.bands[strip / STRIPS_IN_BAND], strip % STRIPS_IN_BAND);
                let starts = &band.starts[band.bucket(strip, left)..band.bucket(strip, right) + 2];
                let places = starts[0] as usize..starts[starts.len() - 1] as usize;
                warm(lines(starts), |&start| start);
                warm(lines(&self.spots[places.clone()]), |spot| spot.row);
                self.discs.warm(places, self.is_flat);
            }
        }
    }

    /// The bodies of each strip, roughly from left to right.
    pub fn strips(&self) -> impl IndexedParallelIterator<Item = &[Neighbour]> {
        let strips = (0..self.bands.len() * STRIPS_IN_BAND).into_par_iter();
        strips.map(|strip| &self.spots[self.range(strip, 0, self.last.x as usize)])
    }

    /// Everyone in an area, and a few more: their places among the spots, for each strip.
    #[inline(always)]
    pub fn ranges(&self, Area { min, max }: Area) -> impl Iterator<Item = Range<usize>> {
        let ([left, top], [right, bottom]) = (self.square(min), self.square(max));
        (top..bottom + 1).map(
            #[inline(always)]
            move |strip| self.range(strip, left, right),
        )
    }

    /// The same, as the spots themselves.
    #[inline(always)]
    pub fn spans(&self, area: Area) -> impl Iterator<Item = &[Neighbour]> {
        self.ranges(area).map(|range| &self.spots[range])
    }

    #[inline(always)]
    fn range(&self, strip: usize, left: usize, right: usize) -> Range<usize> {
        let band = &self.bands[strip / STRIPS_IN_BAND];
        let bucket = |column| band.bucket(strip % STRIPS_IN_BAND, column);
        band.starts[bucket(left)] as usize..band.starts[bucket(right) + 1] as usize
    }

    /// False only if nobody within `radius` had lost health at the start of the tick.
    pub fn has_wounded(&self, centre: Vec2, radius: f32) -> bool {
        let [[left, top], [right, bottom]] =
            [-radius, radius].map(|offset| self.square(centre + offset));
        let bands = &self.bands[top / STRIPS_IN_BAND..=bottom / STRIPS_IN_BAND];
        bands.iter().any(|band| {
            band.wounded[left / COLUMNS_IN_TILE..=right / COLUMNS_IN_TILE].contains(&true)
        })
    }

    /// Visits each enemy within `radius`, until `visit` breaks. The nearest
    /// strips come first, so that a search that gives up early is not lopsided.
    #[inline]
    pub fn search(
        &self,
        centre: Vec2,
        radius: f32,
        mut visit: impl FnMut(&Neighbour) -> ControlFlow<()>,
    ) {
        let [[left, top], [_, middle], [right, bottom]] =
            [-radius, 0.0, radius].map(|offset| self.square(centre + offset));
        let (mut above, mut below) = ((top..middle).rev(), middle..bottom + 1);
        while above.len() + below.len() > 0 {
            for strip in [below.next(), above.next()].into_iter().flatten() {
                for spot in &self.spots[self.range(strip, left, right)] {
                    if spot.at.distance_squared(centre) <= radius * radius
                        && !spot.is_avatar()
                        && visit(spot).is_break()
                    {
                        return;
                    }
                }
            }
        }
    }

    /// Whether any enemy within `radius` passes a test.
    #[inline]
    pub fn any(&self, centre: Vec2, radius: f32, test: impl Fn(&Neighbour) -> bool) -> bool {
        let passes = |spot: &Neighbour| {
            (spot.at.distance_squared(centre) <= radius * radius) & !spot.is_avatar() && test(spot)
        };
        self.spans(Area::around(centre, radius)).any(|span| span.iter().any(passes))
    }

    /// Visits the row and place of every enemy within `radius`.
    #[inline]
    pub fn for_each(&self, centre: Vec2, radius: f32, mut visit: impl FnMut(usize, Vec2)) {
        self.search(centre, radius, |spot| {
            visit(spot.row as usize, spot.at);
            ControlFlow::Continue(())
        });
    }
}

/// Of a number from 0 to 65,535. It is quicker than a cast, which must allow for any number.
#[inline(always)]
fn whole_part(value: f32) -> usize {
    // The sum has seven bits after its point. Its rounding moves every border alike.
    ((value + 65_536.0).to_bits() >> 7 & 0xffff) as usize
}

impl Band {
    #[inline(always)]
    fn bucket(&self, strip: usize, column: usize) -> usize {
        strip * self.columns + (column >> (self.coarseness % 32))
    }

    /// Cuts it into buckets for the bodies that will have some `places`, and finds where each starts.
    #[inline(always)]
    fn count<'a>(
        &mut self,
        lists: impl Iterator<Item = &'a [Entry]>,
        places: Range<usize>,
        tiles: usize,
    ) {
        let (finest, most) =
            (tiles * COLUMNS_IN_TILE, BUCKETS_EACH * places.len() / STRIPS_IN_BAND);
        self.coarseness = finest.div_ceil(most.max(1)).next_power_of_two().ilog2();
        self.columns = finest.div_ceil(1 << self.coarseness);
        self.wounded.clear();
        self.wounded.resize(tiles, false);

        // Counts go two places on, so that placing the entries leaves each start where it belongs.
        let mut starts = std::mem::take(&mut self.starts);
        starts.clear();
        starts.resize(self.columns * STRIPS_IN_BAND + 2, 0);
        for list in lists {
            for entry in list {
                starts[self.bucket(entry.strip.into(), entry.column.into()) + 2] += 1;
            }
        }
        let mut total = places.start as u32;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        self.starts = starts;
    }

    #[inline(always)]
    fn place<'a>(
        &mut self,
        lists: impl Iterator<Item = &'a [Entry]>,
        spot_of: &impl Fn(u32) -> Neighbour,
        first: usize,
        spots: &mut [Neighbour],
    ) {
        let mut starts = std::mem::take(&mut self.starts);
        for list in lists {
            for entry in list {
                let next = &mut starts[self.bucket(entry.strip.into(), entry.column.into()) + 1];
                let spot = spot_of(entry.who);
                spots[*next as usize - first] = spot;
                *next += 1;
                if spot.wounded {
                    self.wounded[usize::from(entry.column) / COLUMNS_IN_TILE] = true;
                }
            }
        }
        self.starts = starts;
    }
}
