//! The floors of a 3D level, laid side by side in one grid, and the solids between them.
//!
//! Each floor takes a rectangle of the map's grid, with wall all round it. So whatever works on a
//! flat grid works within a floor, and never strays into another. The first floor spans the whole
//! level and lies at the grid's corner, so on a flat map a cell is simply its column and row.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::Vec4;
use serde::{Deserialize, Serialize};
use serde_big_array::BigArray;
use throng_protocol::Cell;
use throng_protocol::internal::{CHUNK_CELLS, CHUNK_SIDE, Relief, Vertical};

use crate::space::chunks::{ByChunk, Window, chunk_of, slot_of};

/// Where a floor lies in the grid.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Placement {
    /// The first of the level's columns that it covers, and how many it covers along x and y.
    pub first: Cell,
    pub size: [u32; 2],
    /// From a column of the level to this floor's cell there. It is a whole number of chunks.
    pub shift: Cell,
}

impl Placement {
    /// This floor's cell in a column, if it reaches that far.
    #[inline(always)]
    pub fn cell(&self, column: Cell) -> Option<Cell> {
        let (x, y) = (column.x.wrapping_sub(self.first.x), column.y.wrapping_sub(self.first.y));
        ((x as u32) < self.size[0] && (y as u32) < self.size[1])
            .then(|| column.offset(self.shift.x, self.shift.y))
    }

    #[inline]
    pub fn column(&self, cell: Cell) -> Cell {
        cell.offset(-self.shift.x, -self.shift.y)
    }

    pub fn last(&self) -> Cell {
        self.first.offset(self.size[0] as i32 - 1, self.size[1] as i32 - 1)
    }
}

/// A solid part of one column, in steps of height.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Solid {
    pub bottom: u16,
    pub top: u16,
    /// The floor in which the cell on top of it has the most room, or [`Solid::NO_FLOOR`].
    pub floor: u8,
    /// Whether that cell is on a roof or in a sealed room.
    pub cut_off: bool,
}

impl Solid {
    pub const NO_FLOOR: u8 = u8::MAX;

    #[inline]
    pub fn has_floor(&self) -> bool {
        self.floor != Solid::NO_FLOOR
    }
}

/// The solids of one chunk of columns, each column's from the bottom up.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Solids {
    #[serde(with = "BigArray")]
    pub starts: [u16; CHUNK_CELLS + 1],
    pub all: Box<[Solid]>,
}

impl Hash for Solids {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let heights =
            Vec::from_iter(self.all.iter().map(|solid| solid.top.wrapping_add(solid.bottom << 5)));
        (self.starts, heights).hash(hasher);
    }
}

/// Up to four ranges of height in one chunk of columns, each of which is all on one floor. They are
/// few enough to stay in the cache, and spare most looks at the solids.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layers {
    lows: Vec4,
    highs: Vec4,
    floors: [u8; 4],
}

impl Layers {
    pub fn new(solids: &Solids, vertical: &Vertical) -> Layers {
        // For each floor: the heights of its ground, and all those that might be taken for it.
        let mut ranges = Vec::<(u8, [f32; 2], [f32; 2])>::new();
        for column in
            solids.starts.windows(2).map(|ends| &solids.all[ends[0].into()..ends[1].into()])
        {
            for (index, solid) in column.iter().enumerate().filter(|(_, solid)| solid.has_floor()) {
                let place = ranges.iter().take_while(|range| range.0 != solid.floor).count();
                if place == ranges.len() {
                    ranges.push((solid.floor, [f32::MAX, f32::MIN], [f32::MAX, f32::MIN]));
                }
                let (top, (_, ground, taken)) = (vertical.metres(solid.top), &mut ranges[place]);
                let ceiling =
                    column.get(index + 1).map_or(f32::MAX, |next| vertical.metres(next.bottom));
                *ground = [ground[0].min(top), ground[1].max(top)];
                *taken = [taken[0].min(top - vertical.max_step), taken[1].max(ceiling)];
            }
        }
        let alone = ranges.iter().filter_map(|&(floor, [lowest, highest], [mut low, mut high])| {
            for &(_, _, [other_low, other_high]) in ranges.iter().filter(|other| other.0 != floor) {
                if other_high <= lowest {
                    low = low.max(other_high);
                } else {
                    high = high.min(other_low);
                }
            }
            (highest < high).then_some((floor, low, high))
        });
        let mut layers = Layers { lows: Vec4::ZERO, highs: Vec4::ZERO, floors: [0; 4] };
        for (lane, layer) in (0..4).zip(alone) {
            (layers.floors[lane], layers.lows[lane], layers.highs[lane]) = layer;
        }
        layers
    }

    #[inline(always)]
    pub fn floor_at(&self, z: f32) -> Option<usize> {
        let lanes = (self.lows.cmplt(Vec4::splat(z)) & self.highs.cmpgt(Vec4::splat(z))).bitmask();
        self.floors.get(lanes.trailing_zeros() as usize).map(|&floor| floor.into())
    }
}

/// A bit for each cell of a chunk: bit `x` of element `y`.
pub(crate) type CellBits = [u16; CHUNK_SIDE];

/// All of a 3D level that never changes. Chunks that are alike share their memory.
#[derive(Clone, Debug)]
pub(crate) struct Stack {
    pub vertical: Vertical,
    /// For each chunk of the grid.
    pub floor_of_chunk: ByChunk<u8>,
    pub reliefs: ByChunk<Option<Arc<Relief>>>,
    /// The same: the one height of all its ground that is no ledge and not steep; or else NaN.
    pub level_heights: ByChunk<f32>,
    /// The same: each chunk of another floor with which it shares cells, and which cells.
    pub twins: ByChunk<Box<[(Cell, CellBits)]>>,
    /// For each chunk of the level's columns.
    pub solids: ByChunk<Arc<Solids>>,
    pub layers: ByChunk<Layers>,
}

impl Stack {
    pub fn folded(&self, columns: Window, floors: &[Window]) -> Stack {
        Stack {
            vertical: self.vertical,
            floor_of_chunk: self.floor_of_chunk.folded(floors),
            reliefs: self.reliefs.folded(floors),
            level_heights: self.level_heights.folded(floors),
            twins: self.twins.folded(floors),
            solids: self.solids.folded(&[columns]),
            layers: self.layers.folded(&[columns]),
        }
    }

    pub fn fold_idle(&mut self) {
        self.floor_of_chunk.fold_idle();
        self.reliefs.fold_idle();
        self.level_heights.fold_idle();
        self.twins.fold_idle();
        self.solids.fold_idle();
        self.layers.fold_idle();
    }

    /// The solids of a column that is in the level.
    #[inline]
    pub fn column(&self, column: Cell) -> &[Solid] {
        let (solids, slot) = (&self.solids[chunk_of(column)], slot_of(column));
        &solids.all[solids.starts[slot].into()..solids.starts[slot + 1].into()]
    }

    /// The solid on which something at this height stands, or over which it is.
    #[inline]
    pub fn footing(&self, column: Cell, z: f32) -> Option<&Solid> {
        let (solids, steps) = (self.column(column), self.vertical.steps(z));
        let reach = self.vertical.steps(z + self.vertical.max_step);
        let below = solids.iter().rposition(|solid| f32::from(solid.top) <= reach)?;
        let is_under_ceiling = solids.get(below + 1).is_none_or(|next| steps < next.bottom.into());
        Some(&solids[below]).filter(|solid| is_under_ceiling && solid.has_floor())
    }

    /// The memory that it takes.
    pub fn size_bytes(&self) -> usize {
        let reliefs = self
            .reliefs
            .near()
            .iter()
            .flatten()
            .map(|one| (Arc::as_ptr(one).addr(), size_of::<Relief>()));
        let solids = self
            .solids
            .near()
            .iter()
            .map(|one| (Arc::as_ptr(one).addr(), size_of::<Solids>() + size_of_val(&*one.all)));
        let shared = std::collections::BTreeMap::from_iter(reliefs.chain(solids));
        let twins =
            self.twins.near().iter().map(|twins| size_of_val(twins) + size_of_val(&**twins));
        let tables = size_of_val(self.reliefs.near())
            + size_of_val(self.solids.near())
            + self.floor_of_chunk.near().len()
            + size_of_val(self.level_heights.near())
            + size_of_val(self.layers.near());
        shared.values().sum::<usize>() + twins.sum::<usize>() + tables
    }
}
