//! Whether a player could see or hear something, in a world that tells it of nothing else.

use glam::Vec3;

use crate::{Surface, Terrain};

/// In metres above the feet.
const EYES: f32 = 1.6;
/// What is within this many metres of a corner's edge counts as seen, so that it does not pop up.
const MARGIN: f32 = 1.0;

/// `hearing` is in metres.
pub(super) fn is_perceived(terrain: &Terrain, own: Vec3, other: Vec3, hearing: f32) -> bool {
    let aside = (other - own).truncate().normalize_or_zero().perp().extend(0.0) * MARGIN;
    let (eye, head) = (own + Vec3::Z * EYES, other + Vec3::Z * EYES);
    own.distance(other) <= hearing
        || [head, head + aside, head - aside].into_iter().any(|end| is_clear(terrain, eye, end))
}

/// The last cell does not count, so that a prop does not hide itself.
fn is_clear(terrain: &Terrain, from: Vec3, to: Vec3) -> bool {
    let steps = (2.0 * from.distance(to) / terrain.cell_size()).clamp(1.0, 4096.0) as u32;
    let (last, mut before) = (terrain.cell_at(to.truncate()), None::<Surface>);
    let points = (0..steps).map(|step| from.lerp(to, step as f32 / steps as f32));
    points.take_while(|point| terrain.cell_at(point.truncate()) != last).all(|point| {
        let Some(here) = terrain.surface_under(point) else { return true };
        let crosses_a_floor = before
            .replace(here)
            .is_some_and(|before| before.ceiling <= here.z || here.ceiling <= before.z);
        !crosses_a_floor && (here.z + here.tile.top()..=here.ceiling).contains(&point.z)
    })
}
