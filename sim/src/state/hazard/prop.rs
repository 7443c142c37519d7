//! Crates and rubble: they block movement and shots, give cover, and can move and burn.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use throng_protocol::command::PutProp;
use throng_protocol::{Area, Cell, EntityId, Heights};

use super::cell_rect::CellRectTree;
use super::{CellRect, PaintBuffer, StaleCells};
use crate::space::map::{Map, Medium};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Prop {
    pub at: Vec2,
    /// The height of the ground that it stands on.
    #[serde(default)]
    pub z: f32,
    pub size: f32,
    pub height_dm: u8,
    pub flammable: bool,
}

impl Prop {
    /// In metres, of one that does not say.
    const HEIGHT: f32 = 2.0;

    /// What a command makes of the prop that had its name `before`, if there was one.
    pub fn new(put: &PutProp, before: Option<&Prop>, map: &Map) -> Prop {
        let plain = Prop {
            at: put.at.xy,
            z: map.ground(map.resolve(put.at, Medium::Land)),
            size: map.cell_size(),
            height_dm: decimetres(Prop::HEIGHT),
            flammable: true,
        };
        let before = before.unwrap_or(&plain);
        Prop {
            size: put.size.unwrap_or(before.size),
            height_dm: put.height.map_or(before.height_dm, decimetres),
            flammable: put.flammable.unwrap_or(before.flammable),
            ..plain
        }
    }

    /// The floor that it stands on.
    pub fn heights(&self) -> Option<Heights> {
        Some(Heights::At(self.z))
    }

    /// Whether any part of it is on fire.
    pub fn is_burning(&self, map: &Map) -> bool {
        self.patch(map).cells_at(map, self.heights()).any(|cell| map.tile(cell).burning)
    }

    /// The columns whose centres it covers, or else the one that it stands in.
    pub fn patch(&self, map: &Map) -> CellRect {
        // Shy on one side, so that a prop of one cell on a border takes one cell and not two.
        let half = self.size / 2.0;
        let area = Area { min: self.at - half + map.cell_size() * 0.01, max: self.at + half };
        CellRect::under(map, area)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Props {
    all: CellRectTree<EntityId, Prop>,
    /// Painted before their batch ends, so never stored.
    #[serde(skip)]
    stale: StaleCells,
}

impl Props {
    pub const MAX: usize = 65_536;
    /// In cells.
    pub const MAX_SIDE: f32 = 64.0;

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn get(&self, id: EntityId) -> Option<&Prop> {
        self.all.get(id).map(|(_, prop)| prop)
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &Prop)> {
        self.all.iter().map(|(id, _, prop)| (id, prop))
    }

    /// Adds or moves a prop. Returns it as it was, if it has left its cells.
    pub fn put(&mut self, map: &Map, id: EntityId, prop: Prop) -> Option<Prop> {
        let (patch, before) = (prop.patch(map), self.get(id).copied());
        let left = self.all.put(id, patch, prop).filter(|&before| before != patch);
        left.into_iter().chain([patch]).for_each(|patch| self.stale.add(patch));
        before.filter(|before| left.is_some() || before.z != prop.z)
    }

    pub fn remove(&mut self, id: EntityId) {
        self.all.remove(id).into_iter().for_each(|patch| self.stale.add(patch));
    }

    pub fn is_flammable(&self, map: &Map, cell: Cell) -> bool {
        self.standing_in(map, cell).any(|prop| prop.flammable)
    }

    /// Whether a cell burns, or any part of a prop that stands in it.
    pub fn burns_at(&self, map: &Map, cell: Cell) -> bool {
        map.tile(cell).burning || self.standing_in(map, cell).any(|prop| prop.is_burning(map))
    }

    fn standing_in(&self, map: &Map, cell: Cell) -> impl Iterator<Item = &Prop> {
        let props = self.all.over(CellRect::of_cell(map.column_of(cell))).map(|(_, _, prop)| prop);
        props.filter(move |prop| map.is_at(cell, prop.heights()))
    }

    /// Shows on the map what has been put and removed.
    pub fn paint(&mut self, map: &mut Map) {
        while let Some(mut canvas) = self.stale.pop() {
            let paint = |map: &Map, canvas: &mut PaintBuffer| {
                for (_, covered, prop) in self.all.over(canvas.patch) {
                    let height =
                        |cell| map.is_at(cell, prop.heights()).then_some(prop.height_dm.into());
                    canvas.paint(map, covered, height);
                }
            };
            canvas.for_each_floor(map, paint, |map, cell, height_dm| {
                map.set_prop(cell, height_dm as u8)
            });
        }
    }
}

/// A height or a depth as a tile holds it.
pub(crate) fn decimetres(metres: f32) -> u8 {
    (metres * 10.0 + 0.5) as u8
}
