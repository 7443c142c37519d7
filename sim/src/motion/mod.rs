//! Moves bodies as their steering asks: turning, keeping apart, and sliding along walls.

mod separation;
mod swim;

use std::hint::select_unpredictable;

use glam::{Vec2, Vec3};

use crate::enemy::{Body, Drive, Memory, Pace, Steering, Traits};
use crate::nav::{Heading, Route};
use crate::stage::Stage;
use separation::Press;
pub(crate) use separation::Presses;
pub(crate) use swim::depths;

/// How many legs of its route a dozing enemy walks in one step.
const MAX_LEGS: u32 = 6;
/// It stops once those ahead overlap it by this many radii in all.
const FULL_BRAKE: f32 = 0.5;
/// The share of a step that it spends edging round whoever blocks it.
const SIDESTEP: f32 = 0.5;
/// Less than this share of its stride is no headway.
const HEADWAY: f32 = 0.25;
/// After this many seconds without headway it starts to squeeze past, and a second later it is slight.
const PATIENCE_S: f32 = 0.5;

/// The count of a stall stops here, so that it soon runs down once the way is clear.
const MAX_STALL_S: f32 = 6.0;

/// The parts of one enemy that motion needs.
pub(crate) struct Mover<'a> {
    pub body: &'a mut Body,
    pub steering: &'a mut Steering,
    pub route: &'a mut Route,
    pub memory: &'a Memory,
    pub traits: &'a Traits,
    pub pace: Pace,
}

/// What an enemy would do if it were alone.
#[derive(Clone, Copy)]
pub(crate) struct Wish {
    /// A unit vector.
    direction: Vec2,
    /// Metres along it.
    stride: f32,
    /// Metres up.
    rise: f32,
    /// Whether it keeps to its place in a queue.
    queues: bool,
    /// Metres that a dozing one has covered already, on legs before this.
    walked: f32,
}

impl Wish {
    pub const STAY: Wish =
        Wish { direction: Vec2::ZERO, stride: 0.0, rise: 0.0, queues: false, walked: 0.0 };
}

/// Clamps to `0..=most` with no branch.
#[inline(always)]
fn within(value: f32, most: f32) -> f32 {
    let value = if value > 0.0 { value } else { 0.0 };
    if value < most { value } else { most }
}

impl Mover<'_> {
    /// The first half of a living enemy's step: it turns, and works out where it wants to go.
    #[inline(always)]
    pub fn wish(&mut self, stage: &Stage) -> Wish {
        let seconds = stage.rate.tick_s * f32::from(self.pace.steps);
        match self.steering.drive {
            Drive::Route { speed, within, z, queues } => {
                self.follow(stage, speed * seconds, within, z, queues)
            }
            Drive::Stand => {
                self.look(Vec3::ZERO);
                Wish::STAY
            }
            Drive::Velocity(velocity) => {
                self.look(velocity);
                let step = velocity * seconds;
                let (direction, stride) = step.truncate().normalize_and_length();
                Wish { direction, stride, rise: step.z, ..Wish::STAY }
            }
        }
    }

    /// The second half: it goes as far as its neighbours and the walls let it.
    #[inline(always)]
    pub fn advance(&mut self, stage: &Stage, wish: Wish, press: Press) {
        let (seconds, start) =
            (stage.rate.tick_s * f32::from(self.pace.steps), self.body.position());
        let step = self.keep_off_target(self.jostle(wish, press));
        if self.traits.swims() {
            swim::swim(&stage.map, self.body, self.traits, step, wish.rise, seconds);
        } else if step != Vec2::ZERO {
            self.body.at =
                stage.map.slide(self.traits.medium, self.body.at, step, self.traits.radius);
        }

        let mut headway =
            within((self.body.at - start.truncate()).dot(wish.direction), wish.stride);
        if wish.rise != 0.0 {
            headway =
                Vec2::new(headway, within((self.body.z - start.z).abs(), wish.rise.abs())).length();
        }
        let stalled = headway < HEADWAY * wish.stride;
        self.steering.stalled_s = within(
            self.steering.stalled_s + select_unpredictable(stalled, seconds, -seconds),
            MAX_STALL_S,
        );
        self.body.speed = (wish.walked + select_unpredictable(stalled, 0.0, headway)) / seconds;
    }

    /// Turns toward the next point of the route. It walks the way that it faces, and the less that
    /// is toward the point the slower, so it rounds corners but never circles its goal.
    #[inline(always)]
    fn follow(&mut self, stage: &Stage, mut budget: f32, near: f32, z: f32, queues: bool) -> Wish {
        let mut wish = Wish::STAY;
        for _ in 0..MAX_LEGS {
            let Heading::Toward { point, last } =
                self.route.follow(&stage.nav, &stage.map, self.body.at, stage.tick)
            else {
                break;
            };
            let (direction, distance) = (point - self.body.at).normalize_and_length();
            (self.steering.on_last_leg, self.steering.arrived) = (last, last && distance <= near);
            if self.traits.swims() {
                (budget, wish.rise) =
                    swim::split_stride(&stage.map, self.body, self.traits, budget, distance, z);
                self.body.climb = Vec2::new(budget, wish.rise).normalize_or_zero().y;
            }
            if self.steering.arrived || distance == 0.0 {
                break;
            }
            self.turn(direction);
            if self.pace.dozing && !last && budget > distance {
                self.body.at = stage.map.slide(
                    self.traits.medium,
                    self.body.at,
                    direction * distance,
                    self.traits.radius,
                );
                (budget, wish.walked) = (budget - distance, wish.walked + distance);
                continue;
            }
            let stride = budget * within(self.body.facing.dot(direction), 1.0);
            wish.stride = if last && stride > distance { distance } else { stride };
            (wish.direction, wish.queues) = (self.body.facing, queues && last);
            break;
        }
        wish
    }

    /// Turns to where it was told to look, or else to `otherwise`.
    #[inline(always)]
    fn look(&mut self, otherwise: Vec3) {
        let look = if self.steering.look == Vec3::ZERO { otherwise } else { self.steering.look };
        if let Some(direction) = look.truncate().try_normalize() {
            self.turn(direction);
        }
        if self.traits.swims()
            && let Some(direction) = look.try_normalize()
        {
            let most = if self.traits.turn.x > 0.0 && !self.pace.dozing {
                self.traits.turn.y
            } else {
                2.0
            };
            self.body.climb += (direction.z - self.body.climb).clamp(-most, most);
        }
    }

    #[inline(always)]
    fn turn(&mut self, toward: Vec2) {
        let (facing, most) = (self.body.facing, self.traits.turn);
        self.body.facing = if facing.dot(toward) >= most.x || self.pace.dozing {
            toward
        } else {
            Vec2::new(most.x, most.y.copysign(facing.perp_dot(toward))).rotate(facing).normalize()
        };
    }

    /// Slows for those ahead and edges round them. Braking, rather than pushing, keeps a crowd from
    /// crushing its middle; squeezing keeps two crowds from blocking a door for ever.
    #[inline(always)]
    fn jostle(&self, wish: Wish, Press { push, ahead }: Press) -> Vec2 {
        // One that strafes does not face those in its way.
        let ahead = select_unpredictable(
            wish.direction == self.body.facing,
            ahead,
            -2.0 * push.dot(wish.direction),
        );
        let patient = wish.queues | (wish.stride == 0.0);
        let squeeze =
            select_unpredictable(patient, 0.0, within(self.steering.stalled_s - PATIENCE_S, 1.0));
        let brake = within(ahead / (FULL_BRAKE * self.traits.radius), 1.0) * (1.0 - squeeze);
        let aside = (brake * SIDESTEP * select_unpredictable(patient, 1.0 - brake, 1.0))
            .copysign(wish.direction.perp_dot(push));
        Vec2::new(1.0 - brake, aside).rotate(wish.direction) * wish.stride
            + push * (1.0 - 0.9 * squeeze)
    }

    /// Bends a step so that it does not end inside the target.
    #[inline(always)]
    fn keep_off_target(&self, step: Vec2) -> Vec2 {
        let gap = self.traits.radius + self.memory.target_radius;
        let offset = self.body.position() - self.memory.last_known;
        let end = offset.truncate() + step;
        if end.length_squared() >= gap * gap || offset.z.abs() >= gap || !self.memory.in_sight() {
            return step;
        }
        // An order waits out any jam, so a target in a doorway would hold it up for ever.
        if self.steering.under_orders {
            return step;
        }
        end.try_normalize().unwrap_or(-self.body.facing) * gap - offset.truncate()
    }
}
