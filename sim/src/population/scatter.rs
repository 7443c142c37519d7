//! Draws places in an area where a body can stand.

use glam::Vec2;
use throng_protocol::{Area, Cell};

use crate::map::{Map, Medium};
use crate::random::Dice;

/// Blind draws, before it lists the open cells.
const TRIES: u32 = 24;

pub(crate) struct Scatter {
    area: Area,
    medium: Medium,
    radius: f32,
    /// Listed only where they are scarce, as water often is.
    open_cells: Option<Vec<Cell>>,
}

impl Scatter {
    /// With no area, anywhere on the map.
    pub fn new(map: &Map, area: Option<Area>, medium: Medium, radius: f32) -> Scatter {
        let Area { min, max } = area.unwrap_or(Area::new(Vec2::ZERO, map.size()));
        let on_map = |corner: Vec2| corner.clamp(Vec2::ZERO, map.size() * (1.0 - 1e-6));
        Scatter { area: Area::new(on_map(min), on_map(max)), medium, radius, open_cells: None }
    }

    /// If the area has no room, the nearest place that has.
    pub fn draw(&mut self, map: &Map, dice: &mut Dice) -> Vec2 {
        let Area { min, max } = self.area;
        let mut anywhere = || Vec2::new(dice.between(min.x, max.x), dice.between(min.y, max.y));
        if self.open_cells.is_none() {
            let mut draws = (0..TRIES).map(|_| anywhere());
            if let Some(place) = draws.find(|&place| map.fits(self.medium, place, self.radius)) {
                return place;
            }
        }
        let cells = self.open_cells.get_or_insert_with(|| {
            let open: Vec<_> =
                map.cells_in(self.area).filter(|&cell| map.is_open(cell, self.medium)).collect();
            let nearest = || map.nearest_free(self.medium, self.area.centre(), self.radius);
            if open.is_empty() { vec![map.cell_at(nearest().unwrap_or(min))] } else { open }
        });
        let centre = map.centre(cells[dice.below(cells.len() as u32) as usize]);
        let place = centre + dice.in_disc() * map.cell_size() * 0.45;
        map.nearest_free(self.medium, place, self.radius).unwrap_or(place)
    }
}
