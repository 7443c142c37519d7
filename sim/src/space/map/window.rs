//! The part of the map that a zone has at hand. It reads and edits the rest more slowly.

use std::sync::Arc;

use glam::Vec2;
use throng_protocol::{Area, Cell};

use super::Map;
use crate::space::chunks::{Window, chunk_of, origin_of};

impl Map {
    /// The same map with only an area at hand, unless that is just what it has.
    pub(crate) fn folded(&self, area: Area) -> Option<Map> {
        let window = Some(self.columns_under(area)).filter(|&new| new != self.columns_at_hand())?;
        let floors = Vec::from_iter(self.on_each_floor(window));
        Some(Map {
            window: Some(window),
            cells: self.cells.folded(&floors),
            burning: self.burning.folded(&[window]),
            details: self.details.folded(&floors),
            open_in_chunk: self.open_in_chunk.folded(&floors),
            stack: self.stack.as_ref().map(|stack| Arc::new(stack.folded(window, &floors))),
            terrain: self.terrain_over(window).partial(),
            edits: self.edits.clone(),
            placements: self.placements.clone(),
            links: self.links.clone(),
            shut_links: self.shut_links.clone(),
            toggled_links: self.toggled_links.clone(),
            ..*self
        })
    }

    /// A copy that unfolds nothing in this one.
    pub(crate) fn working_copy(&self) -> Map {
        let mut copy = self.clone();
        copy.fold_idle();
        copy
    }

    /// Folds what is not at hand, and has not been looked at since the last call.
    pub(crate) fn fold_idle(&mut self) {
        if self.window.is_some() {
            self.cells.fold_idle();
            self.burning.fold_idle();
            self.details.fold_idle();
            self.open_in_chunk.fold_idle();
            self.stack.iter_mut().for_each(|stack| Arc::make_mut(stack).fold_idle());
        }
    }

    /// What is at hand, in metres.
    pub fn at_hand(&self) -> Area {
        let (window, bounds) = (self.columns_at_hand(), self.bounds());
        let [min, max] = [window.first, window.last().offset(1, 1)]
            .map(|chunk| self.in_metres(origin_of(chunk).corner()));
        Area { min, max: max.min(bounds.max) }
    }

    /// False only for a point that is far from a zone.
    #[inline]
    pub(crate) fn is_at_hand(&self, point: Vec2) -> bool {
        self.window.is_none_or(|window| window.place(chunk_of(self.column_at(point))).is_some())
    }

    /// A rectangle of the grid that holds all that is at hand, unless everything is.
    pub(crate) fn grid_at_hand(&self) -> Option<Window> {
        self.on_each_floor(self.window?).reduce(Window::join)
    }

    /// Whether it has the same tiles and heights as another that was folded alike.
    pub(crate) fn is_like(&self, other: &Map) -> bool {
        let reliefs = [self, other].map(|map| map.stack.as_ref().map(|stack| &stack.reliefs));
        self.terrain == other.terrain
            && (self.window.is_none()
                || (&self.cells, &self.details, reliefs[0])
                    == (&other.cells, &other.details, reliefs[1]))
    }

    /// In a zone, the chunks of the grid that are at hand or differ from its `first` map's.
    pub(crate) fn chunks_that_matter(&self, first: &Map) -> Option<Vec<Cell>> {
        self.window?;
        let changed =
            [self.cells.differences(&first.cells), self.details.differences(&first.details)];
        let mut chunks = Vec::from_iter(self.chunks_at_hand().chain(changed.concat()));
        chunks.sort_unstable();
        chunks.dedup();
        Some(chunks)
    }

    pub(super) fn chunks_at_hand(&self) -> impl Iterator<Item = Cell> {
        let windows =
            self.window.map_or(vec![self.chunks()], |window| self.on_each_floor(window).collect());
        windows.into_iter().flat_map(Window::chunks)
    }

    pub(super) fn columns_at_hand(&self) -> Window {
        self.window.unwrap_or(Window::up_to(self.first_floor.last()))
    }

    pub(super) fn columns_under(&self, area: Area) -> Window {
        let bounds = self.bounds();
        let [first, last] = [area.min, area.max]
            .map(|corner| chunk_of(self.column_at(corner.max(bounds.min).min(bounds.max))));
        Window::between(first, last).meet(Window::up_to(self.first_floor.last()))
    }

    /// The part of the grid that each floor has in some chunks of columns, if it has any.
    pub(super) fn on_each_floor(&self, columns: Window) -> impl Iterator<Item = Window> {
        let parts = self.placements.iter().map(move |floor| {
            let own = columns.meet(Window::between(chunk_of(floor.first), chunk_of(floor.last())));
            let shift = chunk_of(floor.shift);
            Window { first: own.first.offset(shift.x, shift.y), ..own }
        });
        parts.filter(|part| part.count() > 0)
    }
}
