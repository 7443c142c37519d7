//! Draws places round a point, and tells whether a player could see one.

use glam::Vec3;

use crate::base::random::Dice;
use crate::space::map::{Hull, Map};
use crate::space::nav::{Nav, ProfileId};
use crate::state::world::WorldState;

/// A place lies on a floor no further than this above or below the middle, in metres.
const STOREYS: f32 = 8.0;

/// A ring, and the kind of body that is to stand in it.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings {
    pub middle: Vec3,
    pub ring: (f32, f32),
    pub hull: Hull,
    pub profile: ProfileId,
}

impl Surroundings {
    /// One try for a place from which a path leads to the middle.
    pub fn draw(&self, map: &Map, nav: &Nav, dice: &mut Dice) -> Option<Vec3> {
        let Surroundings { middle, ring: (near, far), hull, profile } = *self;
        let point =
            middle.truncate() + dice.direction() * dice.between(near * near, far * far).sqrt();
        let floor = map.floor(dice.below(map.floors().len() as u32) as usize);
        let (cell, place) = (floor.cell_at(point), floor.place(point, middle.z));
        let is_fit = map.contains(point)
            && map.is_open(cell, hull.medium)
            && (place.z - middle.z).abs() <= STOREYS.min(far.max(1.0))
            && map.fits(hull, place)
            && !map.is_burning(cell)
            && nav.reachable(map, profile, place, middle, hull.radius + 1.5);
        is_fit.then_some(place)
    }
}

/// Whether any living player or target within `reach` would see a body there, if it turned round.
pub(crate) fn is_in_view(world: &WorldState, place: Vec3, radius: f32, reach: f32) -> bool {
    let mut near = world
        .avatars
        .iter()
        .filter(|avatar| avatar.is_alive() && avatar.at.distance(place) <= reach);
    near.any(|avatar| {
        let side = ((place - avatar.at).truncate().normalize_or_zero().perp() * radius).extend(1.0);
        let outline = [Vec3::Z * 0.3, Vec3::Z * 1.7, side, side * Vec3::new(-1.0, -1.0, 1.0)];
        outline
            .into_iter()
            .any(|part| world.map.ray(avatar.at + Vec3::Z * 1.6, place + part).is_none())
    })
}
