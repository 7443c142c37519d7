//! Spheres that enemies shun.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_protocol::{Area, Cell, EntityId};

use super::cell_rect::CellRectTree;
use super::{CellRect, PaintBuffer, StaleCells};
use crate::base::time::Ticks;
use crate::space::map::Map;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ward {
    pub centre: Vec3,
    pub radius: f32,
    pub left: Option<Ticks>,
}

impl Ward {
    /// Cells whose centres are this near may touch it.
    fn fringe(&self, map: &Map) -> f32 {
        self.radius + map.cell_size() * 0.71
    }

    /// Whether it reaches any that stand or swim in a cell.
    fn touches(&self, map: &Map, cell: Cell) -> bool {
        const STATURE: f32 = 2.0;
        let place = map.place(cell);
        let z = self.centre.z.clamp(place.z - map.tile(cell).depth(), place.z + STATURE);
        place.with_z(z).distance(self.centre) <= self.fringe(map)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Wards(CellRectTree<EntityId, Ward>);

impl Wards {
    pub const MAX: usize = 4096;
    /// In cells.
    pub const MAX_RADIUS: f32 = 256.0;

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, id: EntityId) -> Option<&Ward> {
        self.0.get(id).map(|(_, ward)| ward)
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &Ward)> {
        self.0.iter().map(|(id, _, ward)| (id, ward))
    }

    /// Those that may touch any of some columns, in no order.
    pub fn over(&self, patch: CellRect) -> impl Iterator<Item = (EntityId, &Ward)> {
        self.0.over(patch).map(|(id, _, ward)| (id, ward))
    }

    pub fn put(&mut self, map: &Map, stale: &mut StaleCells, id: EntityId, ward: Ward) {
        let patch = CellRect::of_area(map, Area::around(ward.centre.truncate(), ward.fringe(map)));
        let before = self.0.put(id, patch, ward);
        before.into_iter().chain([patch]).for_each(|patch| stale.add(patch));
    }

    pub fn remove(&mut self, stale: &mut StaleCells, id: EntityId) {
        self.0.remove(id).into_iter().for_each(|patch| stale.add(patch));
    }

    /// Passes one tick, and gives those whose time is up.
    pub fn age(&mut self) -> Vec<EntityId> {
        let timed = self.0.iter_mut().filter_map(|(id, _, ward)| Some((id, ward.left.as_mut()?)));
        let was_up =
            |left: &mut Ticks| std::mem::replace(left, Ticks(left.0.saturating_sub(1))).is_zero();
        timed.filter_map(|(id, left)| was_up(left).then_some(id)).collect()
    }

    /// Those that hold a point, in no order.
    pub fn holding(&self, map: &Map, point: Vec3) -> impl Iterator<Item = EntityId> {
        let near = self.0.over(CellRect::of_cell(map.column_at(point.truncate())));
        near.filter(move |(_, _, ward)| ward.centre.distance(point) <= ward.radius)
            .map(|(id, ..)| id)
    }

    pub fn paint(&self, map: &mut Map, canvas: &mut PaintBuffer) {
        let paint = |map: &Map, canvas: &mut PaintBuffer| {
            for (_, covered, ward) in self.0.over(canvas.patch) {
                canvas.paint(map, covered, |cell| ward.touches(map, cell).then_some(1));
            }
        };
        canvas.for_each_floor(map, paint, |map, cell, warded| {
            if map.is_warded(cell) != (warded > 0) {
                map.set_warded(cell, warded > 0);
            }
        });
    }
}
