//! `seek` and `arrive`: steering with a clamped force, in three dimensions for a swimmer.

use glam::{Vec2, Vec3};
use throng_protocol::internal::direction_of;

use super::{Action, Needs, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::{Distance, Number};
use crate::behaviour::actor::Actor;

const STEERING: u8 = 0;
const PLANNING: u8 = 1;

/// Seconds between two looks at the way ahead.
const REFRESH_S: f32 = 0.2;
/// Seconds without headway, as behind another in a narrow place, after which it gives up.
const PATIENCE_S: f32 = 5.0;
/// The same, after which it follows a path.
const HELD_UP_S: f32 = 0.5;
/// The rays that it casts to each side of an obstacle, and their length in metres.
const FEELERS_DEG: [f32; 4] = [25.0, -25.0, 50.0, -50.0];
const FEELER: f32 = 3.0;

/// Makes for the target at full speed. Done within attack range.
pub(super) struct Seek {
    max_force: f32,
}

impl Action for Seek {
    fn read(params: &mut Params) -> Seek {
        let doc = "The most that its velocity changes, in metres a second each second.";
        Seek { max_force: params.or("max_force", Number(0.01..=1000.0), 10, doc) }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        // Any faster, and it could not stop, and would swing round its target.
        let braking = (2.0 * self.max_force * me.distance()).sqrt();
        match self.steer(me, me.speed().min(me.target_velocity().length() + braking)) {
            Status::Running => Status::done_if(me.distance() <= me.stats.attack_range),
            ended => ended,
        }
    }

    fn needs(&self) -> Needs {
        Needs::Path
    }
}

impl Seek {
    /// Steers straight or along a feeler, and follows a path when neither leads to the target.
    fn steer(&self, me: &mut Actor, speed: f32) -> Status {
        let stuck = me.steering.stalled_s > PATIENCE_S;
        let Some(target) = me.target().filter(|_| !stuck) else { return Status::Failed };
        if me.pause_ends() {
            me.mind.progress.pause = me.ticks(REFRESH_S);
            // On a path it queues, and takes another opening, as a chaser does.
            let is_held_up = me.steering.stalled_s > HELD_UP_S;
            if let Some(swerve) = swerve(me, target.at).filter(|_| !is_held_up) {
                (me.mind.progress.step, me.mind.progress.point) = (STEERING, swerve.extend(0.0));
            } else if let Some(range) =
                me.level_attack_range(target.at).filter(|_| me.target_is_reachable())
            {
                me.mind.progress.step = PLANNING;
                me.pursue(target.id, target.at, range);
            } else {
                return Status::Failed;
            }
        }
        if me.mind.progress.step == STEERING {
            let offset = me.stats.bearing(me.body, target.at);
            let course =
                me.mind.progress.point.truncate().rotate(offset.truncate()).extend(offset.z);
            let velocity = me.velocity();
            let change = course.normalize_or_zero() * speed - velocity;
            me.steer_at(
                velocity + change.clamp_length_max(self.max_force * me.seconds(me.elapsed())),
            );
        }
        Status::Running
    }
}

/// The least turn off the straight line from which the goal is in the clear, as a rotation.
fn swerve(me: &Actor, goal: Vec3) -> Option<Vec2> {
    if me.is_clear(goal) {
        return Some(Vec2::X);
    }
    let (world, straight) = (me.view.world, (goal.truncate() - me.body.at).try_normalize()?);
    FEELERS_DEG.into_iter().map(direction_of).find(|turn| {
        let tip = me.place(me.body.at + turn.rotate(straight) * FEELER);
        me.is_clear(tip) && world.nav.is_clear(&world.map, me.steering.profile, tip, goal)
    })
}

/// Makes for the target, slows as it nears, and is done when it has stopped short of it.
pub(super) struct Arrive {
    seek: Seek,
    stop_at: f32,
    slow_over: f32,
}

impl Action for Arrive {
    fn read(params: &mut Params) -> Arrive {
        Arrive {
            seek: Seek::read(params),
            stop_at: params.or("stop_at", Distance, 2, "How far from the target it stops."),
            slow_over: params.or("slow_over", Distance, 3, "Over how many metres it slows down."),
        }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        /// In metres, and in metres a second.
        const NEGLIGIBLE: f32 = 0.1;
        let left = (me.distance() - self.stop_at).max(0.0);
        let planning = me.steering.follows_route();
        if left < NEGLIGIBLE && (planning || me.velocity().length() < 5.0 * NEGLIGIBLE) {
            me.move_at(Vec3::ZERO);
            return Status::Done;
        }
        // No faster than it could still brake from.
        let braking = (self.seek.max_force * left).sqrt();
        self.seek
            .steer(me, (me.speed() * (left / self.slow_over.max(NEGLIGIBLE)).min(1.0)).min(braking))
    }

    fn needs(&self) -> Needs {
        Needs::Path
    }
}
