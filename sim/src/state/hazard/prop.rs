//! Crates, rubble and doors: they block movement and shots, give cover, and can move, burn and break.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use throng_protocol::command::PutProp;
use throng_protocol::{Area, Cell, DoorState, EntityId, Heights};

use super::cell_rect::CellRectTree;
use super::{CellRect, PaintBuffer, StaleCells};
use crate::rules::faction::{Faction, Factions};
use crate::space::map::{Barrier, Map, Medium};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Prop {
    pub at: Vec2,
    /// The height of the ground that it stands on.
    #[serde(default)]
    pub z: f32,
    pub size: f32,
    pub height_dm: u8,
    pub flammable: bool,
    /// Its length along y, if that is not `size`.
    #[serde(default)]
    pub depth: Option<f32>,
    /// What it has left, and what it had, if it can be broken.
    #[serde(default)]
    pub health: Option<(f32, f32)>,
    #[serde(default)]
    pub faction: Option<Faction>,
    #[serde(default)]
    pub door: Option<DoorState>,
}

impl Prop {
    /// In metres, of one that does not say.
    const HEIGHT: f32 = 2.0;

    /// What a command makes of the prop that had its name `before`, if there was one.
    pub fn new(put: &PutProp, before: Option<&Prop>, map: &Map, factions: &Factions) -> Prop {
        let plain = Prop {
            at: put.at.xy,
            z: map.ground(map.resolve(put.at, Medium::Land)),
            size: map.cell_size(),
            height_dm: decimetres(Prop::HEIGHT),
            flammable: true,
            depth: None,
            health: None,
            faction: None,
            door: None,
        };
        let before = before.unwrap_or(&plain);
        Prop {
            size: put.size.unwrap_or(before.size),
            height_dm: put.height.map_or(before.height_dm, decimetres),
            flammable: put.flammable.unwrap_or(before.flammable),
            depth: put.depth.or(before.depth),
            health: put.health.map(|health| (health, health)).or(before.health),
            faction: put
                .faction
                .as_ref()
                .and_then(|name| factions.find(name).ok())
                .or(before.faction),
            door: put.door.or(before.door),
            ..plain
        }
    }

    pub fn sides(&self) -> Vec2 {
        Vec2::new(self.size, self.depth.unwrap_or(self.size))
    }

    pub fn position(&self) -> Vec3 {
        self.at.extend(self.z)
    }

    /// Its point that is nearest to another.
    pub fn nearest_to(&self, point: Vec2) -> Vec2 {
        point.max(self.at - self.sides() / 2.0).min(self.at + self.sides() / 2.0)
    }

    /// Whether anyone could open or break it.
    pub fn is_barrier(&self) -> bool {
        self.door.is_some() || self.health.is_some()
    }

    pub fn is_open(&self) -> bool {
        self.door == Some(DoorState::Open)
    }

    pub fn barrier(&self, map: &Map) -> Barrier {
        let cells = (self.sides().min_element() / map.cell_size()).max(1.0);
        Barrier::new(
            self.door,
            self.health.map(|(now, _)| now / cells),
            self.faction.map(Faction::index),
        )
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
        let half = self.sides() / 2.0;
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
    /// Whether any has ever been a door, or had health.
    #[serde(skip)]
    has_barriers: bool,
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

    /// Those that cover any of some columns, in no order.
    pub fn over(&self, patch: CellRect) -> impl Iterator<Item = (EntityId, &Prop)> {
        self.all.over(patch).map(|(id, _, prop)| (id, prop))
    }

    /// Call it on those that were read from a snapshot.
    pub fn restored(self) -> Props {
        let has_barriers = self.iter().any(|(_, prop)| prop.is_barrier());
        Props { has_barriers, ..self }
    }

    /// False only if none is a door or has health.
    #[inline]
    pub fn may_have_barriers(&self) -> bool {
        self.has_barriers
    }

    /// The doors and breakable props of a place's own floor within `radius` of it, in id order.
    pub fn barriers_near(&self, map: &Map, at: Vec3, radius: f32) -> Vec<(EntityId, Prop)> {
        const STOREY: f32 = 2.0;
        if !self.has_barriers {
            return Vec::new();
        }
        let reach = radius.min(map.size().length()) + map.cell_size();
        let near = self.all.over(CellRect::under(map, Area::around(at.truncate(), reach)));
        let is_near = |prop: &Prop| {
            prop.is_barrier()
                && (radius.is_infinite() || (prop.z - at.z).abs() < STOREY)
                && prop.nearest_to(at.truncate()).distance(at.truncate()) <= radius
        };
        let mut found = Vec::from_iter(
            near.filter(|(.., prop)| is_near(prop)).map(|(id, _, prop)| (id, *prop)),
        );
        found.sort_unstable_by_key(|(id, _)| *id);
        found
    }

    /// The first of them that blocks a cell.
    pub fn barrier_in(&self, map: &Map, cell: Cell) -> Option<(EntityId, Prop)> {
        let props = self.all.over(CellRect::of_cell(map.column_of(cell)));
        let blocking = props.filter(|(.., prop)| {
            prop.is_barrier() && !prop.is_open() && map.is_at(cell, prop.heights())
        });
        blocking.map(|(id, _, prop)| (id, *prop)).min_by_key(|(id, _)| *id)
    }

    /// The first of all that block a cell.
    pub fn first_in(&self, map: &Map, cell: Cell) -> Option<EntityId> {
        let props = self.all.over(CellRect::of_cell(map.column_of(cell)));
        props
            .filter(|(.., prop)| !prop.is_open() && map.is_at(cell, prop.heights()))
            .map(|(id, ..)| id)
            .min()
    }

    /// Adds or moves a prop. Returns it as it was, if it has left its cells.
    pub fn put(&mut self, map: &Map, id: EntityId, prop: Prop) -> Option<Prop> {
        self.has_barriers |= prop.is_barrier();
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
            let all = &self.all;
            let paint = |value: fn(&Prop, &Map) -> u16| {
                move |map: &Map, canvas: &mut PaintBuffer| {
                    for (_, covered, prop) in
                        all.over(canvas.patch).filter(|(.., prop)| !prop.is_open())
                    {
                        let value = value(prop, map);
                        canvas.paint(map, covered, |cell| {
                            map.is_at(cell, prop.heights()).then_some(value)
                        });
                    }
                }
            };
            canvas.for_each_floor(
                map,
                paint(|prop, _| prop.height_dm.into()),
                |map, cell, height_dm| map.set_prop(cell, height_dm as u8),
            );
            canvas.for_each_floor(
                map,
                paint(|prop, map| prop.barrier(map).0),
                |map, cell, code| {
                    map.set_barrier(
                        cell,
                        Some(Barrier(code))
                            .filter(|&one| one != Barrier::SOLID)
                            .unwrap_or_default(),
                    )
                },
            );
        }
    }
}

/// A height or a depth as a tile holds it.
pub(crate) fn decimetres(metres: f32) -> u8 {
    (metres * 10.0 + 0.5) as u8
}
