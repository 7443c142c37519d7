//! Sight in three tiers, cheapest first: range, cone, ray.

use serde::Serialize;
use throng_protocol::Cell;

use crate::enemy::{Body, Cone, Creature, Gradual, Traits};
use crate::map::Map;

/// How far a look at a creature got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sighting {
    /// It is too far away.
    OutOfRange,
    /// It is in range, but not in the cone.
    OutOfCone,
    /// It is in range and in the cone, but the ray is stopped.
    Hidden {
        /// The first cell that stops it.
        by: Cell,
    },
    /// The ray reaches it.
    Clear,
}

#[inline(always)]
pub(crate) fn look(
    map: &Map,
    body: &Body,
    traits: &Traits,
    range: f32,
    cone: Option<Cone>,
    at: &Creature,
) -> Sighting {
    if range == 0.0 || at.at.distance_squared(body.position()) > range * range {
        return Sighting::OutOfRange;
    }
    if cone.is_some_and(|cone| !cone.holds(body.heading(), traits.bearing(body, at.at))) {
        return Sighting::OutOfCone;
    }
    map.ray(traits.eye(body), at.aim()).map_or(Sighting::Clear, |by| Sighting::Hidden { by })
}

/// Whether a blow or a healing of this range and cone would get to a creature.
#[inline]
pub(crate) fn can_touch(
    map: &Map,
    body: &Body,
    traits: &Traits,
    range: f32,
    cone: Option<Cone>,
    at: &Creature,
) -> bool {
    traits.reaches(body, at, range)
        && look(map, body, traits, f32::INFINITY, cone, at) == Sighting::Clear
}

/// Awareness gained in a second of looking at a creature.
pub(super) fn awareness_rate(
    gradual: &Gradual,
    body: &Body,
    traits: &Traits,
    creature: &Creature,
) -> f32 {
    let offset = traits.bearing(body, creature.at);
    let distance = offset.length();
    let cos = if distance > 0.0 { body.heading().dot(offset) / distance } else { 1.0 };
    let (far, aside) =
        (distance / gradual.sigma_m, libm::acosf(cos.clamp(-1.0, 1.0)) / gradual.sigma_rad);
    gradual.gain_per_s * libm::expf(-0.5 * (far * far + aside * aside))
}
