//! Ranges and cones, as measured from an enemy's body.

use glam::Vec3;
use throng_protocol::internal::overhang;

use super::body::{Body, Creature};
use crate::rules::archetype::ArchetypeStats;
use crate::space::map::Map;

impl ArchetypeStats {
    #[inline]
    pub fn eye(&self, map: &Map, body: &Body) -> Vec3 {
        map.above(body.position(), self.sight.eye_height, self.medium)
    }

    /// How far it sees now.
    #[inline(always)]
    pub fn sight_range(&self, body: &Body) -> f32 {
        self.sight.range * body.scales.sight.get()
    }

    /// From how far it sees one creature.
    #[inline(always)]
    pub fn sees_from(&self, body: &Body, creature: &Creature) -> f32 {
        self.sight_range(body) * creature.exposure.get()
    }

    /// The offset to a point as its ranges judge it: from anywhere between its feet and its chest.
    #[inline]
    pub fn gap(&self, body: &Body, point: Vec3) -> Vec3 {
        let offset = point - body.position();
        offset.with_z(offset.z - offset.z.max(0.0).min(self.aim_height))
    }

    /// What every range gains against a body of this radius, so that it can strike what it touches.
    #[inline]
    pub fn overhang(&self, radius: f32) -> f32 {
        overhang(self.shortest_range, self.radius + radius)
    }

    /// Whether a creature is within a range.
    #[inline]
    pub fn reaches(&self, body: &Body, creature: &Creature, range: f32) -> bool {
        let overhang = overhang(self.shortest_range.min(range), self.radius + creature.radius);
        self.gap(body, creature.at).length() <= range + overhang
    }

    /// The offset to a point as its cones judge it: a walker's reach from floor to sky.
    #[inline]
    pub fn bearing(&self, body: &Body, point: Vec3) -> Vec3 {
        let offset = point - body.position();
        if self.swims() { offset } else { offset.with_z(0.0) }
    }
}
