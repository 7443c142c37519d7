//! Finds an enemy's neighbours. It is rebuilt every tick by a counting sort.
//!
//! Each row of tiles is a band with arrays of its own, so bands are sorted in parallel. A band is
//! cut into strips about 2 m high, and a strip into as many buckets as its crowd deserves. The
//! neighbours in one strip then lie side by side in memory.

use std::ops::ControlFlow;

use glam::Vec2;
use rayon::prelude::*;

use super::Tiling;
use crate::enemy::{Body, Pace, Traits};

/// How many neighbours are read at once. Every array has this much padding.
pub(crate) const LANES: usize = 4;
const STRIPS_IN_BAND: usize = 8;
/// Rows in one unit of parallel work.
const SHARD: usize = 8192;
const MAX_BUCKETS_PER_METRE: f32 = 2.0;

/// The living enemies that step in this tick, where they stood at its start.
#[derive(Clone)]
pub(crate) struct Grid {
    strips_per_metre: f32,
    width: f32,
    bands: Vec<Band>,
    shards: Vec<Shard>,
    /// The radius of the widest.
    pub widest: f32,
}

#[derive(Clone, Default)]
struct Band {
    columns: usize,
    columns_per_metre: f32,
    /// Where each bucket starts, and then where the last one ends.
    starts: Vec<u32>,
    xs: Vec<f32>,
    ys: Vec<f32>,
    radii: Vec<f32>,
    rows: Vec<u32>,
}

#[derive(Default)]
struct Shard {
    by_band: Vec<Vec<Entry>>,
    widest: f32,
}

/// A shard is only working space.
impl Clone for Shard {
    fn clone(&self) -> Shard {
        Shard::default()
    }
}

#[derive(Clone, Copy)]
struct Entry {
    at: Vec2,
    radius: f32,
    row: u32,
    strip: u32,
}

/// Enemies that lie side by side in one strip.
pub(crate) struct Span<'a> {
    band: &'a Band,
    pub start: usize,
    pub end: usize,
}

impl Span<'_> {
    /// The x, y and radius of [`LANES`] enemies from `index` on. Those past the end mean nothing.
    #[inline(always)]
    pub fn lanes(&self, index: usize) -> [&[f32]; 3] {
        [&self.band.xs, &self.band.ys, &self.band.radii].map(|column| &column[index..index + LANES])
    }
}

impl Grid {
    pub fn new(tiling: Tiling) -> Grid {
        let mut band = Band::default();
        band.sort(0, &[], 1.0);
        Grid {
            strips_per_metre: tiling.per_metre * STRIPS_IN_BAND as f32,
            width: tiling.side * f32::from(tiling.columns),
            bands: vec![band; tiling.rows.into()],
            shards: Vec::new(),
            widest: 0.0,
        }
    }

    /// `set_pace` first decides whether each enemy steps.
    pub fn rebuild(
        &mut self,
        bodies: &[Body],
        paces: &mut [Pace],
        traits: &[Traits],
        set_pace: impl Fn(&Body, &mut Pace) + Sync,
    ) {
        let mut shards = std::mem::take(&mut self.shards);
        shards.resize_with(bodies.len().div_ceil(SHARD), Shard::default);
        let work = (bodies.par_chunks(SHARD), paces.par_chunks_mut(SHARD), &mut shards);
        work.into_par_iter().enumerate().for_each(|(index, (bodies, paces, shard))| {
            shard.by_band.resize_with(self.bands.len(), Vec::new);
            shard.by_band.iter_mut().for_each(Vec::clear);
            let mut widest = 0.0;
            for ((body, pace), row) in bodies.iter().zip(paces).zip((index * SHARD) as u32..) {
                set_pace(body, pace);
                if pace.steps > 0 && body.is_alive() {
                    let (strip, radius) =
                        (self.strip(body.at.y), traits[body.archetype.index()].radius);
                    let entry =
                        Entry { at: body.at, radius, row, strip: (strip % STRIPS_IN_BAND) as u32 };
                    shard.by_band[strip / STRIPS_IN_BAND].push(entry);
                    widest = if radius > widest { radius } else { widest };
                }
            }
            shard.widest = widest;
        });
        self.widest = shards.iter().map(|shard| shard.widest).fold(0.0, f32::max);

        // A small crowd is not worth waking another thread.
        let least = if shards.len() > 1 { 1 } else { usize::MAX };
        let bands = self.bands.par_iter_mut().enumerate().with_min_len(least);
        bands.for_each(|(index, band)| band.sort(index, &shards, self.width));
        self.shards = shards;
    }

    #[inline(always)]
    fn strip(&self, y: f32) -> usize {
        ((y * self.strips_per_metre) as u32 as usize).min(self.bands.len() * STRIPS_IN_BAND - 1)
    }

    /// Spans that hold everyone within `reach` along each axis, and a few more.
    #[inline(always)]
    pub fn spans(&self, centre: Vec2, reach: f32) -> impl Iterator<Item = Span<'_>> {
        let strips = self.strip(centre.y - reach)..self.strip(centre.y + reach) + 1;
        strips.map(move |strip| self.span(strip, centre.x, reach))
    }

    #[inline(always)]
    fn span(&self, strip: usize, x: f32, reach: f32) -> Span<'_> {
        let band = &self.bands[strip / STRIPS_IN_BAND];
        let first = strip % STRIPS_IN_BAND * band.columns;
        let (left, right) = (band.column(x - reach), band.column(x + reach));
        let (start, end) = (band.starts[first + left], band.starts[first + right + 1]);
        Span { band, start: start as usize, end: end as usize }
    }

    /// Visits the row and place of each enemy within `radius`, until `visit` breaks. The nearest
    /// strips come first, so that a search that gives up early is not lopsided.
    #[inline]
    pub fn search(
        &self,
        centre: Vec2,
        radius: f32,
        mut visit: impl FnMut(usize, Vec2) -> ControlFlow<()>,
    ) {
        let [top, middle, bottom] = [-radius, 0.0, radius].map(|dy| self.strip(centre.y + dy));
        let (mut above, mut below) = ((top..middle).rev(), middle..bottom + 1);
        while above.len() + below.len() > 0 {
            for strip in [below.next(), above.next()].into_iter().flatten() {
                let Span { band, start, end } = self.span(strip, centre.x, radius);
                let places = band.xs[start..end].iter().zip(&band.ys[start..end]);
                for ((&x, &y), &row) in places.zip(&band.rows[start..end]) {
                    let at = Vec2::new(x, y);
                    if at.distance_squared(centre) <= radius * radius
                        && visit(row as usize, at).is_break()
                    {
                        return;
                    }
                }
            }
        }
    }

    /// Visits the row and place of every enemy within `radius`.
    #[inline]
    pub fn for_each(&self, centre: Vec2, radius: f32, mut visit: impl FnMut(usize, Vec2)) {
        self.search(centre, radius, |row, at| {
            visit(row, at);
            ControlFlow::Continue(())
        });
    }
}

impl Band {
    #[inline(always)]
    fn column(&self, x: f32) -> usize {
        ((x * self.columns_per_metre) as u32 as usize).min(self.columns - 1)
    }

    fn sort(&mut self, index: usize, shards: &[Shard], width: f32) {
        let lists = || shards.iter().map(|shard| &shard.by_band[index]);
        let count: usize = lists().map(Vec::len).sum();
        let finest = (width * MAX_BUCKETS_PER_METRE) as usize;
        self.columns = (4 * count / STRIPS_IN_BAND).min(finest).max(1);
        self.columns_per_metre = self.columns as f32 / width;

        // Counts go two places on, so that placing the entries leaves each start where it belongs.
        let mut starts = std::mem::take(&mut self.starts);
        starts.clear();
        starts.resize(self.columns * STRIPS_IN_BAND + 2, 0);
        let bucket = |band: &Band, entry: &Entry| {
            entry.strip as usize * band.columns + band.column(entry.at.x)
        };
        lists().flatten().for_each(|entry| starts[bucket(self, entry) + 2] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        for column in [&mut self.xs, &mut self.ys, &mut self.radii] {
            column.truncate(count);
            column.resize(count + LANES, 0.0);
        }
        self.rows.resize(count, 0);
        lists().flatten().for_each(|entry| {
            let next = &mut starts[bucket(self, entry) + 1];
            let place = *next as usize;
            *next += 1;
            (self.xs[place], self.ys[place]) = (entry.at.x, entry.at.y);
            (self.radii[place], self.rows[place]) = (entry.radius, entry.row);
        });
        self.starts = starts;
    }
}
