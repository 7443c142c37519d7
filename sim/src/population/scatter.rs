//! Draws places in an area where a body can stand.

use glam::Vec2;
use throng_protocol::{Area, Cell};

use crate::map::{Map, Medium};
use crate::random::Dice;

/// Blind draws, before it lists the cells that have room.
const TRIES: u32 = 24;

pub(crate) struct Scatter {
    area: Area,
    medium: Medium,
    radius: f32,
    /// The cells with room for the body. Listed only where they are scarce, as water often is.
    roomy_cells: Option<Vec<Cell>>,
}

impl Scatter {
    /// With no area, anywhere on the map.
    pub fn new(map: &Map, area: Option<Area>, medium: Medium, radius: f32) -> Scatter {
        let Area { min, max } = area.unwrap_or(map.bounds());
        let origin = map.bounds().min;
        let on_map = |corner: Vec2| corner.clamp(origin, origin + map.size() * (1.0 - 1e-6));
        Scatter { area: Area::new(on_map(min), on_map(max)), medium, radius, roomy_cells: None }
    }

    /// If the area has no room, the nearest place that has.
    pub fn draw(&mut self, map: &Map, dice: &mut Dice) -> Vec2 {
        let Area { min, max } = self.area;
        let mut anywhere = || Vec2::new(dice.between(min.x, max.x), dice.between(min.y, max.y));
        if self.roomy_cells.is_none() {
            let mut draws = (0..TRIES).map(|_| anywhere());
            if let Some(place) = draws.find(|&place| map.fits(self.medium, place, self.radius)) {
                return place;
            }
        }
        // With room in every cell of the list, no draw searches far for a free place.
        let cells = self.roomy_cells.get_or_insert_with(|| {
            let has_room = |cell: &Cell| {
                let places = [map.centre(*cell), map.in_metres(cell.corner())];
                places.into_iter().any(|place| map.fits(self.medium, place, self.radius))
            };
            let mut roomy: Vec<_> = map.cells_in(self.area).filter(has_room).collect();
            if roomy.is_empty() {
                let nearest = map.nearest_free(self.medium, self.area.centre(), self.radius);
                roomy.extend(nearest.map(|place| map.cell_at(place)));
            }
            roomy
        });
        if cells.is_empty() {
            return self.area.centre();
        }
        let centre = map.centre(cells[dice.below(cells.len() as u32) as usize]);
        let place = centre + dice.in_disc() * map.cell_size() * 0.45;
        map.nearest_free(self.medium, place, self.radius).unwrap_or(place)
    }
}
