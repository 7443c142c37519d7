//! Shots in flight.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_protocol::{EntityId, NameId};

use crate::rules::encounter::Impact;
use crate::rules::faction::{Faction, Factions};
use crate::space::map::Map;
use crate::state::enemy::Creature;

/// A shot stops at the first obstacle, or at the first victim that it cannot pierce.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Projectile {
    pub shooter: EntityId,
    pub faction: Faction,
    /// Whom an enemy aimed at. An enemy's shot passes all others that are not its foes, while a
    /// player's passes only allies.
    pub mark: Option<EntityId>,
    /// Where it was launched, which is what its victim comes to suspect.
    pub origin: Vec3,
    pub at: Vec3,
    /// A unit vector.
    pub direction: Vec3,
    pub speed: f32,
    /// Metres that it may still fly. If it arcs, these and its speed are as seen from above.
    pub range: f32,
    pub damage: f32,
    #[serde(default)]
    pub impact: Impact,
    #[serde(default)]
    pub slot: NameId,
    /// By how much its slope falls in each metre.
    #[serde(default)]
    pub bend: f32,
    /// The last few whom it has pierced, the latest first.
    #[serde(default)]
    pub pierced: [Option<EntityId>; 4],
}

impl Projectile {
    /// Past this many in flight, a new one is lost at once.
    pub const MAX: usize = 65_536;
    pub const RADIUS: f32 = 0.1;
    /// How far above or below a creature's aim point a shot still strikes it.
    const HALF_HEIGHT: f32 = 1.0;

    /// A plain one.
    pub fn new(
        shooter: &Creature,
        at: Vec3,
        direction: Vec3,
        [speed, range, damage]: [f32; 3],
    ) -> Projectile {
        Projectile {
            shooter: shooter.id,
            faction: shooter.faction,
            mark: None,
            origin: at,
            at,
            direction,
            speed,
            range,
            damage,
            impact: Impact::default(),
            slot: NameId::default(),
            bend: 0.0,
            pierced: [None; 4],
        }
    }

    pub fn is_sound(&self, factions: &Factions) -> bool {
        let numbers =
            [self.at.length(), self.direction.length(), self.speed, self.range, self.bend];
        factions.knows(self.faction)
            && numbers.iter().all(|number| number.abs() < 1e9)
            && self.impact.is_sound()
    }

    /// It stops so many metres short of an obstacle, so that its burst starts in the open.
    const STANDOFF: f32 = 0.01;

    /// How much of the next `length` metres is free of obstacles.
    pub fn free_flight(&self, map: &Map, length: f32) -> f32 {
        let hit = map.ray_hit(self.at, self.at + self.direction * length);
        hit.map_or(length, |(share, _)| (length * share - Projectile::STANDOFF).max(0.0))
    }

    /// How far along the next `length` metres it comes within `margin` of a creature's body.
    pub fn meets(&self, creature: &Creature, length: f32, margin: f32) -> Option<f32> {
        let ahead = (creature.aim() - self.at).dot(self.direction);
        let along = ahead.clamp(0.0, length);
        let gap = creature.aim() - (self.at + self.direction * along);
        let touches = gap.truncate().length() <= creature.radius + margin
            && gap.z.abs() <= Projectile::HALF_HEIGHT + margin;
        (touches && ahead >= 0.0).then_some(along)
    }
}
