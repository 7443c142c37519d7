//! Edits to the map, and their net effect over a tick.

use throng_protocol::{Cell, Ground, Tile};

use super::{Barrier, CellDetail, CellFlags, LinkId, Map, Medium};
use crate::space::chunks::{chunk_of, slot_of};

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
        if barrier != was.detail.barrier && self.has(cell) && self.elevation(cell).is_some() {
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
        edits
            .sort_by_key(|edit| (chunk_of(edit.cell).y, chunk_of(edit.cell).x, slot_of(edit.cell)));
        edits.dedup_by_key(|edit| edit.cell);
        edits.retain(|was| (was.mark, was.detail) != (self.mark(was.cell), self.detail(was.cell)));

        let links = std::mem::take(&mut self.toggled_links).into_iter().collect();
        let mut changes = Changes { links, ..Changes::default() };
        for in_chunk in edits.chunk_by(|a, b| chunk_of(a.cell) == chunk_of(b.cell)) {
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
            self.publish(chunk_of(low));
            // Else a fire that roams would leave details behind in every chunk.
            self.details[chunk_of(low)]
                .take_if(|all| all.iter().all(|one| *one == CellDetail::default()));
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
        if !self.has(cell) || self.elevation(cell).is_none() {
            return;
        }
        let was = Edit { cell, mark: self.mark(cell), detail: self.detail(cell) };
        let detail = CellDetail { barrier: was.detail.barrier, ..CellDetail::new(tile, fire_cost) };
        let mark = self.flags_of(cell, tile, warded);
        if (mark, detail) == (was.mark, was.detail) {
            return;
        }
        let (chunk, columns) = (chunk_of(cell), chunk_of(self.column_of(cell)));
        self.cells[chunk][slot_of(cell)].mark = mark;
        self.burning[columns] += u16::from(mark.is_burning());
        self.burning[columns] -= u16::from(was.mark.is_burning());
        if detail != was.detail {
            self.put_detail(cell, detail);
        }
        for medium in Medium::ALL {
            self.open_cells[medium as usize] += usize::from(mark.is_open(medium));
            self.open_cells[medium as usize] -= usize::from(was.mark.is_open(medium));
            let in_chunk = &mut self.open_in_chunk[chunk][medium as usize];
            *in_chunk =
                *in_chunk + u16::from(mark.is_open(medium)) - u16::from(was.mark.is_open(medium));
        }
        if was.mark.is_open(Medium::Land) && !mark.is_open(Medium::Land) {
            self.clearance_mask = 0;
        }
        self.edits.push(was);
    }
}
