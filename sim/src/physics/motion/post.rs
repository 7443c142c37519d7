//! One that is nudged while it stands goes back to where it stood, and faces as it did.

use glam::Vec2;

use super::{DesiredMotion, Mover};
use crate::physics::crowd::Neighbourhood;
use crate::space::nav::{Priority, Trip};
use crate::state::enemy::{Post, Urge};

use crate::state::world::WorldState;

/// It goes back from further than this many metres, and to within this many.
const ASTRAY: f32 = 0.2;
const BACK: f32 = 0.05;
/// It first waits until nobody walks within this many metres.
const CALM: f32 = 1.5;
/// It sidles for up to this many metres, and else turns and walks.
const SIDLES: f32 = 2.0;
/// The share of its running speed at which it goes.
const PACE: f32 = 0.6;
/// After this many seconds without headway it stays where it is.
const PATIENCE_S: f32 = 2.0;

impl Mover<'_> {
    /// Call it before others move one that stands, unless that is in a fight.
    #[inline(always)]
    pub(super) fn keep_post(&mut self, world: &WorldState) {
        if self.steering.post.is_none() && self.steering.evasion == Vec2::ZERO {
            self.note_post(world);
        }
    }

    #[cold]
    fn note_post(&mut self, world: &WorldState) {
        let goal = self.body.position();
        let trip = Trip { goal, within: 0.0, priority: Priority::Stroll, shared: None };
        self.route.go(&world.nav, &world.map, self.steering.profile, goal, trip, world.tick);
        self.steering.post = Some(Post { facing: self.body.facing, returning: false });
    }

    /// Sets off for its post, pauses for passers-by, or gives it up.
    #[cold]
    pub(super) fn review_post(&mut self, post: Post, near: &mut Neighbourhood, world: &WorldState) {
        let keeps = !self.memory.sees
            && self.steering.stalled_s < PATIENCE_S
            && self.steering.evasion == Vec2::ZERO;
        let Some(goal) = self.route.goal().filter(|_| keeps) else {
            self.steering.post = None;
            return self.route.stop();
        };
        if post.returning || goal.truncate().distance(self.body.at) > ASTRAY {
            let near = near.find(&self.solid(), self.body.at, CALM, world);
            let is_calm = near.bodies(&world.grid).all(|other| other.intent.urge < Urge::Walking);
            self.steering.post = Some(Post { returning: is_calm, ..post });
        }
    }

    #[cold]
    pub(super) fn return_to_post(
        &mut self,
        world: &WorldState,
        standing: DesiredMotion,
    ) -> DesiredMotion {
        let walk = self.stats.run_speed * PACE * self.seconds(world);
        let mut desired = self.follow(world, DesiredMotion { walk, ..standing }, BACK, self.body.z);
        let Some(post) = &mut self.steering.post else { return standing };
        if self.steering.on_last_leg && desired.look.length() < SIDLES {
            (desired.strafe, desired.walk, desired.look) =
                (desired.look.clamp_length_max(walk), 0.0, post.facing);
        }
        post.returning = !(self.steering.arrived && self.body.facing.dot(post.facing) > 0.9999);
        desired
    }
}
