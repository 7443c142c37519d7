//! A frame made ready for sending: quantised, and sorted into tiles.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{UVec2, Vec2};

use super::warm::warm_array;
use crate::id::IdHash;
use crate::wire::state::{Identity, State};
use crate::{Entity, EntityId, Frame};

/// Tiles are never smaller than this, in metres. They grow when entities are few and far apart.
const MIN_TILE_M: f32 = 6.0;
const MAX_TILES_A_SIDE: f32 = 512.0;

/// All that a sender reads about one entity, in one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Row {
    pub state: State,
    pub identity: Identity,
    /// The last tick on which `state` changed.
    pub changed: u64,
    /// A small number that stays with the entity for as long as it is in every frame.
    pub handle: u32,
}

const _: () = assert!(size_of::<Row>() == 64);

impl Row {
    #[inline]
    fn new(entity: &Entity, tick: u64) -> Row {
        let identity = Identity { id: entity.id, kind: entity.kind, archetype: entity.archetype };
        Row { state: State::of(entity), identity, changed: tick, handle: 0 }
    }
}

/// What all clients share of one tick.
pub struct QuantisedFrame {
    /// The frame, without its entities.
    pub frame: Frame,
    /// In the order of their tiles.
    pub(super) rows: Vec<Row>,
    /// The place of each row.
    pub(super) places: Vec<Vec2>,
    row_of_handle: Vec<u32>,
    grid: Grid,
    /// The first row of each tile, and then the number of rows.
    tile_starts: Vec<u32>,
}

impl QuantisedFrame {
    /// The index of an entity's row, unless it has left the frames since it had this handle.
    #[inline]
    pub(super) fn find(&self, handle: u32, id: EntityId) -> Option<usize> {
        let index = *self.row_of_handle.get(handle as usize)? as usize;
        (self.rows.get(index)?.identity.id == id).then_some(index)
    }

    /// Fetches the rows within `radius` of `centre`.
    pub(super) fn warm(&self, centre: Vec2, radius: f32) {
        for rows in self.near(centre, radius) {
            warm_array(&self.places[rows.clone()], |at| at.x.to_bits().into());
            warm_array(&self.rows[rows], |row| self.row_of_handle[row.handle as usize].into());
        }
    }

    /// Runs of rows that hold everything within `radius` of `centre`, and some more.
    pub(super) fn near(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = Range<usize>> {
        let (low, high) = (self.grid.tile(centre - radius), self.grid.tile(centre + radius));
        (low.y..=high.y).map(move |y| {
            let start = |x| self.tile_starts[self.grid.index(UVec2::new(x, y))] as usize;
            start(low.x)..start(high.x + 1)
        })
    }
}

struct Grid {
    origin: Vec2,
    tiles_per_m: f32,
    last: UVec2,
}

impl Grid {
    fn covering(frame: &Frame) -> Grid {
        let places = frame.entities.iter().map(|entity| entity.at.truncate());
        let (low, high) =
            places.fold((Vec2::MAX, Vec2::MIN), |(low, high), at| (low.min(at), high.max(at)));
        let size = (high - low).max(Vec2::ZERO);
        let side = (frame.entities.len() as f32).sqrt().clamp(1.0, MAX_TILES_A_SIDE);
        let tiles_per_m = (size.max_element() / side).max(MIN_TILE_M).recip();
        Grid { origin: low, tiles_per_m, last: (size * tiles_per_m).as_uvec2() }
    }

    #[inline]
    fn tile(&self, at: Vec2) -> UVec2 {
        ((at - self.origin) * self.tiles_per_m).as_uvec2().min(self.last)
    }

    #[inline]
    fn index(&self, tile: UVec2) -> usize {
        (tile.y * (self.last.x + 1) + tile.x) as usize
    }
}

/// Makes each frame into a [`QuantisedFrame`], and remembers when each entity last changed.
#[derive(Default)]
pub struct FrameQuantiser {
    handles: HashMap<EntityId, u32, IdHash>,
    free_handles: Vec<u32>,
    /// The latest last. The others are kept until nobody reads them, and their memory is reused.
    built: Vec<Arc<QuantisedFrame>>,
}

impl FrameQuantiser {
    /// The frame of `frame`, which is of a later tick than the last, or of the very same world.
    pub fn build(&mut self, mut frame: Frame) -> Arc<QuantisedFrame> {
        let grid = Grid::covering(&frame);
        let entities = std::mem::take(&mut frame.entities);
        let tiles = entities.iter().map(|entity| grid.index(grid.tile(entity.at.truncate())));
        let (order, tile_starts) =
            sort_by_tile(&tiles.collect::<Vec<_>>(), grid.index(grid.last) + 1);

        // Each step is a loop of its own, so that the cache misses of many rows overlap.
        let sorted = || order.iter().map(|&index| &entities[index as usize]);
        let places = sorted().map(|entity| entity.at.truncate()).collect();
        let mut rows = self.unused_rows();
        rows.extend(sorted().map(|entity| Row::new(entity, frame.tick.0)));
        let row_of_handle = self.assign_handles(&mut rows);
        if let Some(previous) = self.built.last() {
            for row in &mut rows {
                let before =
                    previous.find(row.handle, row.identity.id).map(|at| &previous.rows[at]);
                let unchanged = before.filter(|before| before.state == row.state);
                row.changed = unchanged.map_or(row.changed, |before| before.changed);
            }
        }

        let quantised =
            Arc::new(QuantisedFrame { frame, rows, places, row_of_handle, grid, tile_starts });
        self.built.push(quantised.clone());
        quantised
    }

    /// Allocating this much afresh each tick, at this alignment, fragments the heap.
    fn unused_rows(&mut self) -> Vec<Row> {
        let older = ..self.built.len().saturating_sub(1);
        let unread = self.built.extract_if(older, |quantised| Arc::strong_count(quantised) == 1);
        let mut rows = unread
            .filter_map(Arc::into_inner)
            .last()
            .map_or_else(Vec::new, |quantised| quantised.rows);
        rows.clear();
        rows
    }

    /// Gives each row its handle, frees those of the absent, and returns the row of each handle.
    fn assign_handles(&mut self, rows: &mut [Row]) -> Vec<u32> {
        for row in rows.iter_mut() {
            let unused = self.handles.len() as u32;
            let new_handle = || self.free_handles.pop().unwrap_or(unused);
            row.handle = *self.handles.entry(row.identity.id).or_insert_with(new_handle);
        }
        let mut row_of_handle = vec![u32::MAX; self.handles.len() + self.free_handles.len()];
        for (index, row) in rows.iter().enumerate() {
            row_of_handle[row.handle as usize] = index as u32;
        }
        if self.handles.len() > rows.len() {
            self.handles.retain(|_, &mut handle| {
                let present = row_of_handle[handle as usize] != u32::MAX;
                self.free_handles.extend((!present).then_some(handle));
                present
            });
        }
        row_of_handle
    }
}

/// A counting sort: the indices in the order of their tiles, and where each tile starts.
fn sort_by_tile(tiles: &[usize], tile_count: usize) -> (Vec<u32>, Vec<u32>) {
    let mut starts = vec![0; tile_count + 1];
    for &tile in tiles {
        starts[tile] += 1;
    }
    let mut total = 0;
    for count in &mut starts {
        total += *count;
        *count = total;
    }
    let mut order = vec![0; tiles.len()];
    for (index, &tile) in tiles.iter().enumerate().rev() {
        starts[tile] -= 1;
        order[starts[tile] as usize] = index as u32;
    }
    (order, starts)
}
