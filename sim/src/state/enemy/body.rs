//! The part of an enemy that others can see.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use throng_protocol::EntityId;
use throng_protocol::internal::Scale;

use super::{Intent, Scales};
use crate::rules::archetype::{ArchetypeId, ArchetypeStats};
use crate::rules::faction::Faction;
use crate::space::map::Map;

/// Only motion, combat and commands write it, so that any enemy may read another's as it thinks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(align(64))]
pub(crate) struct Body {
    pub id: EntityId,
    pub at: Vec2,
    /// The height of a walker's feet, or of a swimmer's or a flyer's centre.
    pub z: f32,
    /// A unit vector.
    pub facing: Vec2,
    /// The sine of a swimmer's pitch.
    pub climb: f32,
    /// What it really achieved in the last tick, without the push of its neighbours.
    pub speed: f32,
    /// How it really moved, pushes included. That need not be the way that it faces.
    pub velocity: Vec2,
    pub intent: Intent,
    pub health: f32,

    pub archetype: ArchetypeId,
    pub faction: Faction,
    pub life: Life,
    pub scales: Scales,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Life {
    /// It follows its machine, or lies dead.
    Free,
    /// It is on its way to where it was ordered.
    Ordered,
    /// It has left the world, and its row goes at the start of the next tick.
    Gone,
}

impl Body {
    /// At rest, facing +x, and as yet with no health.
    pub fn new(id: EntityId, at: Vec3, archetype: ArchetypeId, faction: Faction) -> Body {
        Body {
            id,
            at: at.truncate(),
            z: at.z,
            facing: Vec2::X,
            climb: 0.0,
            speed: 0.0,
            velocity: Vec2::ZERO,
            intent: Intent::NONE,
            health: 0.0,

            archetype,
            faction,
            life: Life::Free,
            scales: Scales::default(),
        }
    }

    #[inline]
    pub fn position(&self) -> Vec3 {
        self.at.extend(self.z)
    }

    #[inline]
    pub fn move_to(&mut self, place: Vec3) {
        (self.at, self.z) = (place.truncate(), place.z);
    }

    /// Where it points, in three dimensions.
    #[inline]
    pub fn heading(&self) -> Vec3 {
        if self.climb == 0.0 {
            return self.facing.extend(0.0);
        }
        (self.facing * (1.0 - self.climb * self.climb).max(0.0).sqrt()).extend(self.climb)
    }

    #[inline]
    pub fn is_alive(&self) -> bool {
        self.health > 0.0
    }

    #[inline]
    pub fn as_creature(&self, map: &Map, stats: &ArchetypeStats) -> Creature {
        Creature {
            id: self.id,
            at: self.position(),
            velocity: self.velocity.extend(self.climb * self.speed),
            footing_z: self.z,
            aim_z: map.above(self.position(), stats.aim_height, stats.medium).z,
            radius: stats.radius,
            faction: self.faction,
            alive: self.is_alive(),
            exposure: self.scales.exposure,
        }
    }
}

/// An enemy, a player or a target, as something to look at or strike.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Creature {
    pub id: EntityId,
    pub at: Vec3,
    pub velocity: Vec3,
    /// The height at which it stands or swims, or from which it has jumped.
    pub footing_z: f32,
    /// The height at which rays and shots aim.
    pub aim_z: f32,
    pub radius: f32,
    pub faction: Faction,
    pub alive: bool,
    pub exposure: Scale,
}

impl Creature {
    #[inline]
    pub fn footing(&self) -> Vec3 {
        self.at.with_z(self.footing_z)
    }

    #[inline]
    pub fn aim(&self) -> Vec3 {
        self.at.with_z(self.aim_z)
    }
}
