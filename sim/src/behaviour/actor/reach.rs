//! How far off an enemy's target is, and whether a path leads near enough to attack it.

use glam::Vec3;
use serde::Serialize;
use throng_protocol::EntityId;

use super::Actor;
use crate::space::map::Medium;

/// A walk ends this near to its goal at worst, in metres, so a path must lead that much nearer.
const TOLERANCE: f32 = 0.03;
/// How far from its target an explanation looks for the end of a path, in metres.
const EXPLAINED_WITHIN: f32 = 64.0;

/// Why the fact `reachable` is false of a target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unreachable {
    /// It is too far above or below wherever the enemy could be.
    Height {
        /// The height at which it stands or swims.
        z: f32,
    },
    /// No path that is wide enough for the enemy's body leads near enough.
    NoPath {
        /// How near a path leads, in metres; `None` if that is over 64.
        nearest: Option<f32>,
        /// How near it must get.
        needed: f32,
    },
}

impl Actor<'_> {
    /// To the target's last known position, as ranges count it; infinite with no memory.
    #[inline]
    pub(crate) fn distance(&self) -> f32 {
        self.target().map_or(f32::INFINITY, |target| {
            (self.stats.gap(self.body, target.at).length() - self.overhang()).max(0.0)
        })
    }

    /// What every range gains because its body, or its target's, is wide.
    #[inline]
    pub(crate) fn overhang(&self) -> f32 {
        self.stats.overhang(self.memory.target_radius)
    }

    /// How a creature that it sees is moving. To a walker, a jump is no movement.
    #[inline]
    pub(crate) fn velocity_of(&self, id: EntityId) -> Vec3 {
        let velocity = match self.view.world.avatar_index.find(id, &mut { self.memory.avatar_hint })
        {
            Some(avatar) => avatar.velocity,
            None => {
                self.view.row_index.row(id).map_or(Vec3::ZERO, |row| self.view.enemy(row).velocity)
            }
        };
        if self.stats.swims() { velocity } else { velocity.with_z(0.0) }
    }

    /// The fastest that its distance to its target changes, if neither speeds up unduly.
    #[inline]
    pub(crate) fn closing_speed(&self) -> f32 {
        self.stats.top_speed * self.body.scales.speed.get() + self.target_velocity().length()
    }

    /// How its target is moving; zero unless that is in sight.
    #[inline]
    pub(crate) fn target_velocity(&self) -> Vec3 {
        let seen = self.target().filter(|target| target.in_sight);
        seen.map_or(Vec3::ZERO, |target| self.velocity_of(target.id))
    }

    #[inline]
    pub(crate) fn can_get_within(&self, range: f32, place: Vec3) -> bool {
        let world = self.view.world;
        world.nav.reachable(&world.map, self.steering.profile, self.footing(), place, range)
    }

    /// Whether a path leads to within attack range of the target.
    #[inline]
    pub(crate) fn target_is_reachable(&self) -> bool {
        self.target().is_some_and(|target| {
            let range = self.level_attack_range(target.at);
            range.is_some_and(|range| self.can_get_within(range, target.at))
        })
    }

    /// `None` if it has no target, or can reach it.
    pub(crate) fn why_unreachable(&self) -> Option<Unreachable> {
        let (world, at) =
            (self.view.world, self.target().filter(|_| !self.target_is_reachable())?.at);
        let Some(needed) = self.level_attack_range(at) else {
            return Some(Unreachable::Height { z: at.z });
        };
        let (profile, goal) = (self.steering.profile, at.with_z(world.map.ground(at)));
        let end = world.nav.approach(&world.map, profile, self.footing(), goal, EXPLAINED_WITHIN);
        Some(Unreachable::NoPath { nearest: end.map(|end| end.distance(goal)), needed })
    }

    /// How near to the ground under a point it must get to attack it; `None` if that is too high or low.
    #[inline]
    pub(crate) fn level_attack_range(&self, point: Vec3) -> Option<f32> {
        let range = self.stats.attack_range + self.overhang() - TOLERANCE;
        let height = point.z - self.map().ground(point);
        let rise = match self.stats.medium {
            Medium::Land => (height - height.clamp(0.0, self.stats.aim_height)).abs(),
            Medium::Water => (height + self.stats.radius).max(0.0),
            // It swoops to half its range above its target, and cannot dive.
            Medium::Air => (self.stats.attack_range / 2.0).max(-height),
        };
        if rise == 0.0 {
            return Some(range);
        }
        (rise <= range).then(|| (range * range - rise * rise).sqrt())
    }
}
