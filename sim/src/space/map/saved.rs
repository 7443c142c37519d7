//! A map as a snapshot holds it.

use serde::{Deserialize, Serialize};
use throng_protocol::internal::CHUNK_CELLS;
use throng_protocol::{Cell, Tile};

use super::{CellDetail, CellFlags, LinkId, Map, cells_between};

/// The cells as they were at the last commit, and the edits since.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedMap {
    size: [u32; 2],
    /// Row by row.
    marks: Vec<u8>,
    /// Only those that are not bare, each with its place in `marks`, in order.
    details: Vec<(u32, CellDetail)>,
    edits: Vec<(Cell, u8, CellDetail)>,
    #[serde(default)]
    shut_links: Vec<LinkId>,
    #[serde(default)]
    toggled_links: Vec<LinkId>,
}

impl Map {
    pub(crate) fn save(&self) -> SavedMap {
        let now = |cell| (cell, self.mark(cell).0, self.detail(cell));
        let edits = self.edits.iter().map(|edit| now(edit.cell)).collect();
        let mut committed = self.clone();
        for was in self.edits.iter().rev() {
            committed.put(was.cell, was.mark.0, was.detail);
        }
        let mut marks = Vec::with_capacity(self.details.len() * CHUNK_CELLS);
        let mut details = Vec::new();
        for (cell, place) in cells_between(Cell::new(0, 0), self.last_cell()).zip(0..) {
            marks.push(committed.mark(cell).0);
            let detail = committed.detail(cell);
            details.extend((detail != CellDetail::default()).then_some((place, detail)));
        }
        let shut_links =
            self.shut_links.symmetric_difference(&self.toggled_links).copied().collect();
        let toggled_links = self.toggled_links.iter().copied().collect();
        SavedMap {
            size: [self.width, self.height],
            marks,
            details,
            edits,
            shut_links,
            toggled_links,
        }
    }

    /// Turns a world's first map into a saved one. `settled` sees it as it was at its last commit.
    pub(crate) fn restore<T>(
        &mut self,
        saved: SavedMap,
        settled: impl FnOnce(&Map) -> T,
    ) -> Option<T> {
        let count = self.width as usize * self.height as usize;
        if saved.size != [self.width, self.height] || saved.marks.len() != count {
            return None;
        }
        let mut details = saved.details.into_iter().peekable();
        let cells = cells_between(Cell::new(0, 0), self.last_cell());
        for ((cell, mark), place) in cells.zip(saved.marks).zip(0..) {
            let detail = details.next_if(|(at, _)| *at == place).unwrap_or_default().1;
            if (mark, detail) != (self.mark(cell).0, self.detail(cell)) {
                self.put(cell, mark, detail);
            }
        }
        let links = self.links().len() as u32;
        saved.shut_links.iter().chain(&saved.toggled_links).all(|id| id.0 < links).then_some(())?;
        (0..links).map(LinkId).for_each(|id| self.set_link(id, true));
        saved.shut_links.into_iter().for_each(|id| self.set_link(id, false));
        self.commit();
        let seen = settled(self);
        saved.edits.into_iter().for_each(|(cell, mark, detail)| self.put(cell, mark, detail));
        saved.toggled_links.into_iter().for_each(|id| self.set_link(id, !self.is_link_open(id)));
        Some(seen)
    }

    fn put(&mut self, cell: Cell, mark: u8, detail: CellDetail) {
        let mark = CellFlags(mark);
        let mut tile = Tile::new(mark.ground());
        tile.level_dm = tile.level_dm.wrapping_add(detail.level_offset_dm);
        (tile.prop_dm, tile.burning) = (detail.prop_dm, mark.is_burning());
        self.edit(cell, tile, detail.fire_cost, mark.is_warded());
        self.set_barrier(cell, detail.barrier);
    }
}
