//! Things that cover rectangles of cells and may overlap, in an R-tree.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use glam::Vec2;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use throng_protocol::internal::CHUNK_SIDE;
use throng_protocol::{Area, Cell, Heights, Terrain};

use crate::space::map::{Floor, Map};

/// The cells from `min` to `max`, both included. It is empty if they are the wrong way round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CellRect {
    min: Cell,
    max: Cell,
}

impl CellRect {
    pub fn of_cell(cell: Cell) -> CellRect {
        CellRect { min: cell, max: cell }
    }

    /// The map's columns whose centres are in the area.
    pub fn of_area(map: &Map, area: Area) -> CellRect {
        let (low, high) = (map.column_at(area.min), map.column_at(area.max));
        let (before, after) =
            (map.column_centre(low).cmplt(area.min), map.column_centre(high).cmpgt(area.max));
        let min = low.offset(before.x.into(), before.y.into());
        let max = high.offset(-i32::from(after.x), -i32::from(after.y));
        CellRect { min, max }.meet(CellRect::of_map(map))
    }

    /// The same, or else the one under its middle.
    pub fn under(map: &Map, area: Area) -> CellRect {
        let patch = CellRect::of_area(map, area);
        let middle = || CellRect::of_cell(map.column_at(area.centre())).meet(CellRect::of_map(map));
        if patch.count() > 0 { patch } else { middle() }
    }

    pub fn of_map(map: &Map) -> CellRect {
        CellRect {
            min: Cell::new(0, 0),
            max: Cell::new(map.width() as i32 - 1, map.height() as i32 - 1),
        }
    }

    /// The cells that a floor has in these columns.
    pub fn on(self, floor: Floor) -> CellRect {
        let ([min, max], shift) = (floor.corners(), Cell::containing(floor.shift()));
        let [low, high] = [self.min, self.max].map(|column| column.offset(shift.x, shift.y));
        CellRect { min: low, max: high }.meet(CellRect { min, max })
    }

    /// The cells of every floor in these columns, at some heights or at all.
    pub fn cells_at(self, map: &Map, z: Option<Heights>) -> impl Iterator<Item = Cell> {
        let cells = map.floors().flat_map(move |floor| self.on(floor).cells());
        cells.filter(move |&cell| map.is_at(cell, z))
    }

    /// The numbers of the floors that have ground in its chunk. It must lie in one.
    pub fn floors(self, map: &Map) -> Vec<usize> {
        (0..map.floors().len())
            .filter(|&number| map.floor(number).reaches_chunk_of(self.min))
            .collect()
    }

    /// Its part in some columns.
    pub fn in_columns(self, columns: &Range<i32>) -> CellRect {
        let (min, max) =
            (Cell::new(columns.start, self.min.y), Cell::new(columns.end - 1, self.max.y));
        self.meet(CellRect { min, max })
    }

    /// Each of its columns, as a range in the order of cells.
    pub fn columns(self) -> impl Iterator<Item = RangeInclusive<Cell>> {
        (self.min.x..=self.max.x).map(move |x| Cell::new(x, self.min.y)..=Cell::new(x, self.max.y))
    }

    /// Each chunk that it touches, with its part in that chunk.
    pub fn by_chunk(self) -> impl Iterator<Item = (Cell, CellRect)> {
        const SIDE: i32 = CHUNK_SIDE as i32;
        let [min, max] = [self.min, self.max].map(|cell| Cell::new(cell.x / SIDE, cell.y / SIDE));
        let parts = CellRect { min, max }.cells().map(move |chunk| {
            let min = Cell::new(chunk.x * SIDE, chunk.y * SIDE);
            (chunk, self.meet(CellRect { min, max: min.offset(SIDE - 1, SIDE - 1) }))
        });
        parts.filter(|(_, part)| part.count() > 0)
    }

    /// The least that holds both.
    pub fn join(self, other: CellRect) -> CellRect {
        CellRect {
            min: Cell::new(self.min.x.min(other.min.x), self.min.y.min(other.min.y)),
            max: Cell::new(self.max.x.max(other.max.x), self.max.y.max(other.max.y)),
        }
    }

    pub fn meet(self, other: CellRect) -> CellRect {
        CellRect {
            min: Cell::new(self.min.x.max(other.min.x), self.min.y.max(other.min.y)),
            max: Cell::new(self.max.x.min(other.max.x), self.max.y.min(other.max.y)),
        }
    }

    pub fn count(self) -> u64 {
        let side = |low: i32, high: i32| (i64::from(high) - i64::from(low) + 1).max(0) as u64;
        side(self.min.x, self.max.x) * side(self.min.y, self.max.y)
    }

    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let CellRect { min, max } = self;
        (min.y..max.y + 1).flat_map(move |y| (min.x..max.x + 1).map(move |x| Cell::new(x, y)))
    }

    /// The cells outside it that share a side with one of its own.
    pub fn neighbours(self) -> impl Iterator<Item = Cell> {
        let CellRect { min, max } = self;
        let sides = [
            CellRect { min: Cell::new(max.x + 1, min.y), max: max.offset(1, 0) },
            CellRect { min: Cell::new(min.x, max.y + 1), max: max.offset(0, 1) },
            CellRect { min: min.offset(-1, 0), max: Cell::new(min.x - 1, max.y) },
            CellRect { min: min.offset(0, -1), max: Cell::new(max.x, min.y - 1) },
        ];
        sides.into_iter().filter(move |_| self.count() > 0).flat_map(CellRect::cells)
    }

    /// What it covers, in metres.
    pub fn area(self, map: &Map) -> Area {
        Area::new(map.in_metres(self.min.corner()), map.in_metres(self.max.corner() + Vec2::ONE))
    }

    pub fn is_on_some_map(self) -> bool {
        let sides = [self.min.x, self.min.y, self.max.x, self.max.y];
        sides.iter().all(|side| side.unsigned_abs() <= 2 * Terrain::MAX_SIDE)
    }

    fn envelope(self) -> AABB<[f32; 2]> {
        AABB::from_corners(self.min.corner().into(), self.max.corner().into())
    }
}

/// The tree's order is not state, so whoever asks it must not depend on the order of the answers.
#[derive(Clone, Debug)]
pub(super) struct CellRectTree<K, T> {
    items: BTreeMap<K, (CellRect, T)>,
    tree: RTree<GeomWithData<Rectangle<[f32; 2]>, K>>,
}

impl<K, T> Default for CellRectTree<K, T> {
    fn default() -> Self {
        CellRectTree { items: BTreeMap::new(), tree: RTree::new() }
    }
}

impl<K: Serialize, T: Serialize> Serialize for CellRectTree<K, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.items.serialize(serializer)
    }
}

impl<'de, K: Copy + Ord + Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de>
    for CellRectTree<K, T>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut patches = CellRectTree::default();
        for (key, (patch, item)) in BTreeMap::<K, (CellRect, T)>::deserialize(deserializer)? {
            if !patch.is_on_some_map() {
                return Err(D::Error::custom("a patch is off the map"));
            }
            patches.put(key, patch, item);
        }
        Ok(patches)
    }
}

impl<K: Copy + Ord, T> CellRectTree<K, T> {
    /// Adds or replaces an item, and returns what it covered before.
    pub fn put(&mut self, key: K, patch: CellRect, item: T) -> Option<CellRect> {
        let before = self.items.insert(key, (patch, item)).map(|(patch, _)| patch);
        self.reindex(key, before, Some(patch));
        before
    }

    /// Moves an item, and returns what it covered before.
    pub fn shift(&mut self, key: K, patch: CellRect) -> Option<CellRect> {
        let before = std::mem::replace(&mut self.items.get_mut(&key)?.0, patch);
        self.reindex(key, Some(before), Some(patch));
        Some(before)
    }

    pub fn remove(&mut self, key: K) -> Option<CellRect> {
        let before = self.items.remove(&key).map(|(patch, _)| patch);
        self.reindex(key, before, None);
        before
    }

    fn reindex(&mut self, key: K, before: Option<CellRect>, after: Option<CellRect>) {
        let entry = |patch: CellRect| {
            (patch.count() > 0).then(|| GeomWithData::new(patch.envelope().into(), key))
        };
        if before != after {
            before.and_then(entry).and_then(|entry| self.tree.remove(&entry));
            after.and_then(entry).into_iter().for_each(|entry| self.tree.insert(entry));
        }
    }

    pub fn get(&self, key: K) -> Option<(CellRect, &T)> {
        self.items.get(&key).map(|(patch, item)| (*patch, item))
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, CellRect, &T)> {
        self.items.iter().map(|(key, (patch, item))| (*key, *patch, item))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (K, CellRect, &mut T)> {
        self.items.iter_mut().map(|(key, (patch, item))| (*key, *patch, item))
    }

    /// Each item that covers some of `patch`, with the part that it covers.
    pub fn over(&self, patch: CellRect) -> impl Iterator<Item = (K, CellRect, &T)> {
        self.tree.locate_in_envelope_intersecting(patch.envelope()).map(move |entry| {
            let (covered, item) = &self.items[&entry.data];
            (entry.data, covered.meet(patch), item)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_share_a_side_and_an_empty_patch_has_none() {
        let pair = CellRect { min: Cell::new(1, 1), max: Cell::new(2, 1) };
        let found: Vec<_> = pair.neighbours().map(|cell| (cell.x, cell.y)).collect();
        assert_eq!(found, [(3, 1), (1, 2), (2, 2), (0, 1), (1, 0), (2, 0)]);
        assert_eq!(CellRect { max: Cell::new(0, 1), ..pair }.neighbours().count(), 0);
    }
}
