//! What an enemy knows.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use throng_protocol::EntityId;

use super::Creature;
use crate::base::lanes::clamped;
use crate::base::time::Ticks;
use crate::rules::machine::Signals;

/// Actions and guards read this, and never the true place of a hidden target.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Memory {
    pub target: Option<EntityId>,
    /// Where the target stood when it was last in sight, with the height to aim at and its radius.
    pub last_known: Vec3,
    pub aim_z: f32,
    pub target_radius: f32,
    /// How long ago that was.
    pub unseen_for: Ticks,
    /// In sight now, or within the grace time.
    pub sees: bool,
    /// From 0 to 1.
    pub awareness: f32,
    pub suspect_spot: Vec2,
    pub suspect_z: f32,
    pub suspicious_for: Ticks,
    /// Those raised since it last decided.
    pub signals: Signals,
    /// How far events have moved its aggression and fear, in points.
    pub mood: [f32; 2],
    /// Where its target was among the avatars: only a guess at where to look first.
    #[serde(skip)]
    pub avatar_hint: u16,
    pub in_ward: bool,
    /// Whether the threat table among its extras holds any grudge.
    pub aggrieved: bool,
    /// Whether a timer among its extras is running.
    pub stirred: bool,
}

impl Memory {
    /// Whether a ray reached the target in this very tick.
    #[inline]
    pub fn in_sight(&self) -> bool {
        self.sees && self.unseen_for.is_zero()
    }

    /// Whether nothing in it changes as time passes.
    #[inline(always)]
    pub fn is_blank(&self) -> bool {
        self.target.is_none() && self.mood == [0.0; 2] && !self.is_changing()
    }

    /// Whether anything in it does, but for its mood and the time since it saw its target.
    #[inline(always)]
    pub fn is_changing(&self) -> bool {
        !self.suspicious_for.is_zero()
            | ((self.awareness != 0.0) & !self.sees)
            | self.in_ward
            | self.stirred
    }

    /// Lets its mood settle by so many points.
    #[inline(always)]
    pub fn calm_down(&mut self, points: f32) {
        self.mood = self.mood.map(|mood| mood - clamped(mood, -points, points));
    }

    #[inline]
    pub fn suspicion(&self) -> Option<Vec3> {
        (!self.suspicious_for.is_zero()).then_some(self.suspect_spot.extend(self.suspect_z))
    }

    /// A fully seen target leaves no room for suspicion.
    pub fn suspect(&mut self, spot: Vec3, duration: Ticks) {
        if !self.sees {
            (self.suspect_spot, self.suspect_z) = (spot.truncate(), spot.z);
            self.suspicious_for = duration;
        }
    }

    /// Takes a creature as the target, fully seen.
    #[inline]
    pub fn behold(&mut self, creature: &Creature) {
        (self.target, self.sees, self.awareness) = (Some(creature.id), true, 1.0);
        (self.last_known, self.aim_z, self.target_radius) =
            (creature.footing(), creature.aim_z, creature.radius);
        (self.unseen_for, self.suspicious_for) = (Ticks::ZERO, Ticks::ZERO);
    }

    pub fn forget(&mut self) {
        (self.target, self.sees, self.awareness) = (None, false, 0.0);
    }
}
