//! Edits to the map, and their net effect over a tick.

use std::collections::HashMap;
use std::sync::Arc;

use throng_protocol::internal::{CHUNK_CELLS, CHUNK_SIDE, Chunk};
use throng_protocol::{Cell, Ground, Tile};

use super::{Barrier, CellDetail, CellFlags, LinkId, Map, Medium, cells_between};

const SIDE: i32 = CHUNK_SIDE as i32;

/// What a cell held before one edit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edit {
    pub cell: Cell,
    pub mark: CellFlags,
    pub detail: CellDetail,
}

/// What differs from the commit before.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    bounds: Vec<(Cell, Cell)>,
    closed_any: bool,
    links: Vec<LinkId>,
}

impl Changes {
    /// Whether every cell and link is as it was.
    pub fn is_empty(&self) -> bool {
        self.bounds.is_empty() && self.links.is_empty()
    }

    /// The links that have opened or shut.
    pub fn links(&self) -> &[LinkId] {
        &self.links
    }

    /// Whether any cell has closed to any kind of body.
    pub fn closed_any(&self) -> bool {
        self.closed_any
    }

    /// For each changed chunk, the least and greatest corner of a box round its changed cells.
    pub fn bounds(&self) -> &[(Cell, Cell)] {
        &self.bounds
    }
}

impl Map {
    /// Changes a cell's material. `level_dm` is a low obstacle's height or water's depth. No
    /// material makes a cliff or a steep slope fit to walk.
    pub fn set_ground(&mut self, cell: Cell, ground: Ground, level_dm: u8) {
        let mut tile = self.tile(cell);
        let is_steep = matches!((tile.ground, tile.level_dm), (Ground::Edge, _) | (Ground::Low, 0));
        (tile.ground, tile.level_dm) = (ground, level_dm);
        if self.has_height() && (is_steep || (tile.is_walkable() && self.is_above_a_drop(cell))) {
            return;
        }
        self.edit(cell, tile, self.fire_cost(cell), self.is_warded(cell));
    }

    fn is_above_a_drop(&self, cell: Cell) -> bool {
        let beside =
            [(1, 0), (-1, 0), (0, 1), (0, -1)].map(|(dx, dy)| self.elevation(cell.offset(dx, dy)));
        beside.into_iter().flatten().any(|z| Some(z + self.max_step()) < self.elevation(cell))
    }

    /// Stands a prop of this height in a cell; 0 removes it.
    pub fn set_prop(&mut self, cell: Cell, prop_dm: u8) {
        let mut tile = self.tile(cell);
        tile.prop_dm = prop_dm;
        self.edit(cell, tile, self.fire_cost(cell), self.is_warded(cell));
    }

    /// Says what it takes to get through the prop in a cell.
    pub(crate) fn set_barrier(&mut self, cell: Cell, barrier: Barrier) {
        let was = Edit { cell, mark: self.mark(cell), detail: self.detail(cell) };
        if barrier != was.detail.barrier && self.elevation(cell).and(self.index(cell)).is_some() {
            self.put_detail(cell, CellDetail { barrier, ..was.detail });
            self.edits.push(was);
        }
    }

    /// Lights a cell, which then costs `cost` normal ones; 0 puts it out.
    pub fn set_fire(&mut self, cell: Cell, cost: u16) {
        let mut tile = self.tile(cell);
        tile.burning = cost > 0;
        self.edit(cell, tile, cost, self.is_warded(cell));
    }

    /// Puts a cell under a ward, which makes it dear to planners, or frees it.
    pub fn set_warded(&mut self, cell: Cell, warded: bool) {
        self.edit(cell, self.tile(cell), self.fire_cost(cell), warded);
    }

    /// Brings the terrain and the clearances up to date with the edits since the last call.
    pub fn commit(&mut self) -> Changes {
        let mut edits = std::mem::take(&mut self.edits);
        // The sort is stable, so the edit that survives holds what the cell was at the last commit.
        edits.sort_by_key(|edit| self.chunk_and_slot(edit.cell));
        edits.dedup_by_key(|edit| edit.cell);
        edits.retain(|was| (was.mark, was.detail) != (self.mark(was.cell), self.detail(was.cell)));

        let links = std::mem::take(&mut self.toggled_links).into_iter().collect();
        let mut changes = Changes { links, ..Changes::default() };
        let chunk_of = |edit: &Edit| Cell::new(edit.cell.x / SIDE, edit.cell.y / SIDE);
        for in_chunk in edits.chunk_by(|a, b| chunk_of(a) == chunk_of(b)) {
            let (mut low, mut high) = (in_chunk[0].cell, in_chunk[0].cell);
            let mut land_changed = false;
            for &Edit { cell, mark: was, .. } in in_chunk {
                low = Cell::new(low.x.min(cell.x), low.y.min(cell.y));
                high = Cell::new(high.x.max(cell.x), high.y.max(cell.y));
                let closed = |medium| was.is_open(medium) && !self.is_open(cell, medium);
                changes.closed_any |= Medium::ALL.into_iter().any(closed);
                land_changed |= was.is_open(Medium::Land) != self.is_open(cell, Medium::Land);
            }
            if land_changed {
                self.measure_clearance(low, high);
            }
            self.publish(chunk_of(&in_chunk[0]));
            changes.bounds.push((low, high));
        }
        edits.clear();
        edits.shrink_to(1 << 16);
        self.edits = edits;
        self.clearance_mask = u8::MAX;
        changes
    }

    pub(super) fn edit(&mut self, cell: Cell, tile: Tile, fire_cost: u16, warded: bool) {
        // A hole in a floor cannot be filled.
        let Some(index) = self.elevation(cell).and(self.index(cell)) else { return };
        let was = Edit { cell, mark: self.cells[index].mark, detail: self.detail(cell) };
        let detail = CellDetail { barrier: was.detail.barrier, ..CellDetail::new(tile, fire_cost) };
        let mark = self.flags_of(cell, tile, warded);
        if (mark, detail) == (was.mark, was.detail) {
            return;
        }
        self.cells[index].mark = mark;
        self.burning[index / CHUNK_CELLS] += u16::from(mark.is_burning());
        self.burning[index / CHUNK_CELLS] -= u16::from(was.mark.is_burning());
        if detail != was.detail {
            self.put_detail(cell, detail);
        }
        for medium in Medium::ALL {
            self.open_cells[medium as usize] += usize::from(mark.is_open(medium));
            self.open_cells[medium as usize] -= usize::from(was.mark.is_open(medium));
            let in_chunk = &mut self.open_in_chunk[index / CHUNK_CELLS][medium as usize];
            *in_chunk =
                *in_chunk + u16::from(mark.is_open(medium)) - u16::from(was.mark.is_open(medium));
        }
        if was.mark.is_open(Medium::Land) && !mark.is_open(Medium::Land) {
            self.clearance_mask = 0;
        }
        self.edits.push(was);
    }

    /// Fills the terrain of a new map. Chunks that are all one tile, at the same heights, are shared.
    pub(super) fn publish_all(&mut self) {
        let mut uniform = HashMap::new();
        let last = self.last_cell();
        let last = Cell::new(last.x.div_euclid(SIDE), last.y.div_euclid(SIDE));
        for at in cells_between(Cell::new(0, 0), last) {
            let index = self.chunk_and_slot(Cell::new(at.x * SIDE, at.y * SIDE)).0;
            let relief = self.stack.as_ref().and_then(|stack| stack.reliefs[index].clone());
            if self.has_height() && relief.is_none() {
                continue;
            }
            let (tiles, heights) = (self.tiles_of(at), relief.as_ref().map(Arc::as_ptr));
            let fresh = || Arc::new(Chunk { version: 1, tiles, relief });
            let chunk = if tiles.iter().all(|tile| *tile == tiles[0]) {
                uniform.entry((tiles[0], heights)).or_insert_with(fresh).clone()
            } else {
                fresh()
            };
            let [floor, column, row] = self.place_in_terrain(at);
            self.terrain.put_chunk(floor, column, row, chunk);
        }
    }

    /// The floor, the column and the row by which the terrain knows a chunk of the grid.
    fn place_in_terrain(&self, chunk: Cell) -> [usize; 3] {
        let first = Cell::new(chunk.x * SIDE, chunk.y * SIDE);
        let column = self.column_of(first);
        [self.floor_number(first), (column.x / SIDE) as usize, (column.y / SIDE) as usize]
    }

    fn publish(&mut self, at: Cell) {
        let ([floor, column, row], tiles) = (self.place_in_terrain(at), self.tiles_of(at));
        let Some(old) = self.terrain.chunk(floor, column, row) else { return };
        if old.tiles != tiles {
            let chunk = Chunk { version: old.version + 1, tiles, relief: old.relief.clone() };
            self.terrain.put_chunk(floor, column, row, Arc::new(chunk));
        }
        // Else a fire that roams would leave details behind in every chunk.
        let (index, _) = self.chunk_and_slot(Cell::new(at.x * SIDE, at.y * SIDE));
        self.details[index].take_if(|details| details.iter().all(|d| *d == CellDetail::default()));
    }

    fn tiles_of(&self, chunk: Cell) -> [Tile; CHUNK_CELLS] {
        let origin = Cell::new(chunk.x * SIDE, chunk.y * SIDE);
        std::array::from_fn(|slot| self.tile(origin.offset(slot as i32 % SIDE, slot as i32 / SIDE)))
    }
}
