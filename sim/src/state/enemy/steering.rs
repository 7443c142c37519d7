//! What an action asks of motion, and what motion answers.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::space::nav::ProfileId;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Steering {
    pub drive: Drive,
    /// A velocity that takes the place of its drive, unless it is zero.
    pub evasion: Vec2,
    /// A direction to face, when it is not following a route. Zero for none.
    pub look: Vec3,
    pub profile: ProfileId,
    /// Seconds for which it has made little headway.
    pub stalled_s: f32,
    /// Whether the point that it walks toward is the end of its route.
    pub on_last_leg: bool,
    pub arrived: bool,
    /// Whether one that stands still was in its way in the last tick.
    pub is_blocked: bool,
    /// Whether anyone was near enough to touch in the last tick.
    pub is_jostled: bool,
    /// How many neighbours it heeded then.
    pub company: u8,
    /// Whether it then walked straight on with no wall in its way and far to go.
    pub is_steady: bool,
    /// Whether the one in front of it was waiting then.
    pub is_queued: bool,

    /// Whether it bends the velocity of its drive round those ahead.
    pub avoids: bool,
    /// Motion copies it to the body, where others can see it.
    pub under_orders: bool,
    /// Whether motion leaves it alone: it is on a link, which moves it, or it has no body.
    pub crossing: bool,
    /// How it bends its steps to miss those ahead: the share that it adds along its way, and to the left.
    pub swerve: Vec2,
    pub post: Option<Post>,
}

/// Kept by one that was nudged while it stood. Its route's goal is where it stood.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Post {
    pub facing: Vec2,
    /// Whether it is on its way back.
    pub returning: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Drive {
    Stand,
    /// Follow the route, and stop `within` this of its end. A swimmer also makes for height `z`,
    /// and a flyer keeps that far above the ground.
    /// One that `queues` waits behind others who wait; the rest claim the right of way.
    Route {
        speed: f32,
        within: f32,
        z: f32,
        queues: bool,
    },
    /// Move exactly so, whichever way it faces.
    Velocity(Vec3),
}

impl Steering {
    pub fn new(profile: ProfileId) -> Steering {
        Steering {
            drive: Drive::Stand,
            evasion: Vec2::ZERO,
            look: Vec3::ZERO,
            profile,
            stalled_s: 0.0,
            on_last_leg: false,
            arrived: false,
            is_blocked: false,
            is_jostled: false,
            is_queued: false,
            company: 0,
            is_steady: false,
            avoids: false,
            under_orders: false,
            crossing: false,
            swerve: Vec2::ZERO,
            post: None,
        }
    }

    /// The speed of a drive that may be bent round those ahead, and else 0.
    #[inline(always)]
    pub fn speed(&self) -> f32 {
        match self.drive {
            Drive::Route { speed, .. } => speed,
            Drive::Velocity(velocity) if self.avoids => velocity.truncate().length(),
            _ => 0.0,
        }
    }

    /// Whether it asks for nothing at all.
    #[inline]
    pub fn is_at_rest(&self) -> bool {
        matches!(self.drive, Drive::Stand)
            && self.evasion == Vec2::ZERO
            && self.look == Vec3::ZERO
            && !self.is_returning()
    }

    #[inline]
    pub fn is_returning(&self) -> bool {
        self.post.is_some_and(|post| post.returning)
    }

    /// Whether it follows a route after a creature, and has not lost patience with its queue.
    #[inline]
    pub fn pursues(&self) -> bool {
        matches!(self.drive, Drive::Route { queues: true, .. })
    }

    /// Whether it keeps out of the paths of those in front. A pack runs shoulder to shoulder until
    /// something holds it up.
    #[inline(always)]
    pub fn merges(&self) -> bool {
        !self.pursues() | (self.stalled_s > 0.0)
    }

    #[inline]
    pub fn follows_route(&self) -> bool {
        matches!(self.drive, Drive::Route { .. })
    }
}
