//! Whether bodies are in each other.

use rayon::prelude::*;

use super::contact::SLOP;
use super::neighbourhood::Neighbourhood;
use crate::state::enemy::BLOCK;
use crate::state::spatial::Neighbour;
use crate::state::world::WorldState;

/// Whether two are so far into each other that they push.
#[inline(always)]
pub(crate) fn overlaps(a: &Neighbour, b: &Neighbour) -> bool {
    let skin = (a.radius + b.radius) * (1.0 - 2.0 * SLOP);
    a.at.distance_squared(b.at) < skin * skin
}

/// The share of the enemies in the grid that are nearer to another than `share` of the distance at
/// which they touch.
pub(crate) fn share_overlapping(world: &WorldState, share: f32) -> f64 {
    let enemies = world.grid.spots.par_iter().with_min_len(BLOCK).filter(|spot| !spot.is_avatar());
    let overlaps = enemies.map_init(Neighbourhood::default, |near, me| {
        let is_deep = |other: &Neighbour| {
            let offset = (other.at - me.at).extend(other.z - me.z);
            !other.is_avatar() && offset.length() < (me.radius + other.radius) * share
        };
        [1, usize::from(near.find(me, me.at, 0.0, world).bodies(&world.grid).any(is_deep))]
    });
    let [all, deep] = overlaps.reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    deep as f64 / all.max(1) as f64
}
