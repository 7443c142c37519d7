//! Moves bodies as their steering asks: turning, keeping apart, and sliding along walls.

mod separation;
mod swim;

use glam::{Vec2, Vec3};

use crate::enemy::{Body, Drive, Memory, Pace, Steering, Traits};
use crate::nav::{Heading, Route};
use crate::stage::Stage;
use separation::Press;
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
struct Wish {
    /// A unit vector.
    direction: Vec2,
    /// Metres along it.
    stride: f32,
    /// Metres up.
    rise: f32,
    /// Whether it keeps to its place in a queue.
    queues: bool,
}

impl Mover<'_> {
    /// One step of a living enemy.
    #[inline(always)]
    pub fn advance(&mut self, stage: &Stage) {
        let seconds = stage.rate.tick_s * f32::from(self.pace.steps);
        let start = self.body.position();
        let press = self.press(stage);
        let wish = match self.steering.drive {
            Drive::Stand => {
                self.look(Vec3::ZERO);
                Wish { direction: self.body.facing, stride: 0.0, rise: 0.0, queues: true }
            }
            Drive::Velocity(velocity) => {
                self.look(velocity);
                let step = velocity * seconds;
                let (direction, stride) = step.truncate().normalize_and_length();
                Wish { direction, stride, rise: step.z, queues: false }
            }
            Drive::Route { speed, within, z, queues } => {
                self.follow(stage, speed * seconds, within, z, queues)
            }
        };
        let walked = self.body.at.distance(start.truncate());
        let here = self.body.at;

        let push = press.push(self.traits.radius, self.body.id, stage.tick);
        let step = if wish.stride > 0.0 { self.jostle(wish, &press, push) } else { push };
        let step = self.keep_off_target(step);
        if self.traits.swims() {
            swim::swim(&stage.map, self.body, self.traits, step, wish.rise, seconds);
        } else if step != Vec2::ZERO {
            self.body.at = stage.map.slide(self.traits.medium, here, step, self.traits.radius);
        }

        let headway = (self.body.at - here).dot(wish.direction).clamp(0.0, wish.stride);
        let climbed =
            if wish.rise == 0.0 { 0.0 } else { (self.body.z - start.z).abs().min(wish.rise.abs()) };
        let level = walked + headway;
        self.body.speed =
            if climbed > 0.0 { Vec2::new(level, climbed).length() } else { level } / seconds;
        let stalled = headway + climbed < HEADWAY * wish.stride;
        let stalled_s = self.steering.stalled_s + if stalled { seconds } else { -seconds };
        self.steering.stalled_s = if stalled_s > 0.0 { stalled_s } else { 0.0 };
    }

    #[inline(always)]
    fn press(&self, stage: &Stage) -> Press {
        let heading = match self.steering.drive {
            Drive::Velocity(velocity) => velocity.truncate().normalize_or_zero(),
            _ => self.body.facing,
        };
        Press::on(&stage.grid, self.body.at, self.traits.radius, heading, self.body.id)
    }

    /// Turns toward the next point of the route. It walks the way that it faces, and the less that
    /// is toward the point the slower, so it rounds corners but never circles its goal.
    #[inline(always)]
    fn follow(
        &mut self,
        stage: &Stage,
        mut budget: f32,
        within: f32,
        z: f32,
        queues: bool,
    ) -> Wish {
        let mut wish = Wish { direction: self.body.facing, stride: 0.0, rise: 0.0, queues };
        for _ in 0..MAX_LEGS {
            let Heading::Toward { point, last } =
                self.route.follow(&stage.nav, &stage.map, self.body.at, stage.tick)
            else {
                break;
            };
            let (direction, distance) = (point - self.body.at).normalize_and_length();
            (self.steering.on_last_leg, self.steering.arrived) = (last, last && distance <= within);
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
                budget -= distance;
                continue;
            }
            let stride = budget * self.body.facing.dot(direction).max(0.0);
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
    fn jostle(&self, wish: Wish, press: &Press, push: Vec2) -> Vec2 {
        let forward = wish.direction * wish.stride;
        if press.ahead <= 0.0 {
            return forward + push;
        }
        let squeeze =
            if wish.queues { 0.0 } else { (self.steering.stalled_s - PATIENCE_S).clamp(0.0, 1.0) };
        let brake = (press.ahead / (FULL_BRAKE * self.traits.radius)).min(1.0) * (1.0 - squeeze);
        let aside = wish.direction.perp()
            * (wish.stride * brake * SIDESTEP).copysign(wish.direction.perp_dot(push));
        let aside = if wish.queues { aside * (1.0 - brake) } else { aside };
        forward * (1.0 - brake) + aside + push * (1.0 - 0.9 * squeeze)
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
