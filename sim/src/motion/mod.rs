//! Moves bodies as their steering asks: turning, keeping apart, and sliding along walls.
//!
//! A step is a long chain of slow arithmetic. So a [`Batch`] gathers what some enemies wish, works
//! their steps out four at a time, and only then moves each against the map.

mod block;
mod lanes;
mod separation;
mod stride;
mod swim;

use std::hint::select_unpredictable;

use glam::{Vec2, Vec3};

pub(crate) use block::{Block, Surroundings};
pub(crate) use separation::Presses;
pub(crate) use swim::depths;

use crate::enemy::{Body, Drive, Memory, Pace, Steering, Traits};
use crate::nav::{Heading, Route};
use crate::stage::Stage;
use lanes::LANES;
use separation::Press;
use stride::Strides;

/// How many legs of its route a dozing enemy walks in one step.
const MAX_LEGS: u32 = 6;
/// Less than this share of its stride is no headway.
const HEADWAY: f32 = 0.25;
/// After this many seconds without headway it starts to squeeze past, and a second later it is slight.
const PATIENCE_S: f32 = 0.5;
/// The count of a stall stops here, so that it soon runs down once the way is clear.
const MAX_STALL_S: f32 = 6.0;

/// The parts of one enemy that motion needs.
struct Mover<'a> {
    pub body: &'a mut Body,
    pub steering: &'a mut Steering,
    pub route: &'a mut Route,
    pub memory: &'a Memory,
    pub traits: &'a Traits,
    pub pace: Pace,
}

/// What an enemy would do if it were alone.
#[derive(Clone, Copy, Default)]
struct Wish {
    /// The offset to what it turns toward; zero for nothing.
    look: Vec2,
    /// Whether it has had time to turn any way at all.
    snaps: bool,
    /// Metres to walk toward that, but never past it.
    walk: f32,
    /// Or else a step to take, whichever way it faces.
    strafe: Vec2,
    /// Metres up.
    rise: f32,
    /// From 0 to 1, how far it has given up yielding to others; negative while it queues.
    squeeze: f32,
    /// Metres that a dozing one has covered already, on legs before this.
    walked: f32,
}

/// The steps of up to [`Batch::SIZE`] enemies.
#[derive(Default)]
struct Batch {
    strides: [Strides; Batch::SIZE / LANES],
    /// Each one's `rise` and `walked`.
    rest: [(f32, f32); Batch::SIZE],
}

impl Batch {
    pub const SIZE: usize = 32;

    #[inline(always)]
    pub fn gather(&mut self, place: usize, mut mover: Mover, stage: &Stage, press: Press) {
        let wish = mover.wish(stage);
        self.strides[place / LANES].load(place % LANES, mover.body, mover.traits, &wish, press);
        self.rest[place] = (wish.rise, wish.walked);
    }

    #[inline(always)]
    pub fn work_out(&mut self, count: usize) {
        self.strides[..count.div_ceil(LANES)].iter_mut().for_each(Strides::work_out);
    }

    /// Moves one as far as the walls let it, and says where that is.
    #[inline(always)]
    pub fn take_step(&self, place: usize, mover: Mover, stage: &Stage) -> Vec2 {
        let (strides, lane, (rise, walked)) =
            (&self.strides[place / LANES], place % LANES, self.rest[place]);
        let (seconds, start) = (mover.seconds(stage), mover.body.position());
        let step = mover.keep_off_target(strides.step.get(lane));
        let Mover { body, steering, traits, .. } = mover;
        body.facing = strides.facing.get(lane);
        let mut end = start.truncate();
        if traits.swims() {
            swim::swim(&stage.map, body, traits, step, rise, seconds);
            end = body.at;
        } else if step != Vec2::ZERO {
            end = stage.map.slide(traits.medium, end, step, traits.radius);
        }
        body.at = end;

        let (direction, wanted) = (strides.direction.get(lane), strides.length[lane]);
        let mut headway = within((end - start.truncate()).dot(direction), wanted);
        if rise != 0.0 {
            headway = Vec2::new(headway, within((body.z - start.z).abs(), rise.abs())).length();
        }
        // 1 or -1, with no branch: in a crowd it is a toss-up.
        let going = 1.0_f32.copysign(headway - HEADWAY * wanted);
        steering.stalled_s = within(steering.stalled_s - going * seconds, MAX_STALL_S);
        body.speed = (walked + within(going * headway, headway)) * seconds.recip();
        body.velocity = direction * body.speed;
        end
    }
}

impl Mover<'_> {
    #[inline(always)]
    fn seconds(&self, stage: &Stage) -> f32 {
        stage.rate.tick_s * f32::from(self.pace.steps)
    }

    #[inline(always)]
    fn wish(&mut self, stage: &Stage) -> Wish {
        let squeeze = within(self.steering.stalled_s - PATIENCE_S, 1.0);
        let wish = Wish { snaps: self.pace.dozing, squeeze, ..Wish::default() };
        let evasion = self.steering.evasion;
        let drive = if evasion == Vec2::ZERO {
            self.steering.drive
        } else {
            Drive::Velocity(evasion.extend(0.0))
        };
        match drive {
            Drive::Route { speed, within, z, queues } => {
                let mut wish = self.follow(
                    stage,
                    Wish { walk: speed * self.seconds(stage), ..wish },
                    within,
                    z,
                );
                wish.squeeze =
                    select_unpredictable(queues & self.steering.on_last_leg, -1.0, squeeze);
                wish
            }
            Drive::Stand => Wish { look: self.look(Vec3::ZERO), squeeze: 0.0, ..wish },
            Drive::Velocity(velocity) => {
                let step = velocity * self.seconds(stage);
                Wish { look: self.look(velocity), strafe: step.truncate(), rise: step.z, ..wish }
            }
        }
    }

    /// Makes for the next point of the route.
    #[inline(always)]
    fn follow(&mut self, stage: &Stage, mut wish: Wish, near: f32, z: f32) -> Wish {
        for _ in 0..MAX_LEGS {
            let Heading::Toward { point, last } =
                self.route.follow(&stage.nav, &stage.map, self.body.at, stage.tick)
            else {
                break;
            };
            let offset = point - self.body.at;
            let arrived = last & (offset.length_squared() <= near * near);
            (self.steering.on_last_leg, self.steering.arrived) = (last, arrived);
            if self.traits.swims() {
                (wish.walk, wish.rise) = swim::split_stride(
                    &stage.map,
                    self.body,
                    self.traits,
                    wish.walk,
                    offset.length(),
                    z,
                );
                self.body.climb = Vec2::new(wish.walk, wish.rise).normalize_or_zero().y;
            }
            if arrived {
                break;
            }
            if !self.pace.dozing || last || offset.length() >= wish.walk || offset == Vec2::ZERO {
                return Wish { look: offset, ..wish };
            }
            self.body.at =
                stage.map.slide(self.traits.medium, self.body.at, offset, self.traits.radius);
            (wish.walk, wish.walked) = (wish.walk - offset.length(), wish.walked + offset.length());
        }
        wish
    }

    /// Where it was told to look, or else `otherwise`. A swimmer pitches toward it.
    #[inline(always)]
    fn look(&mut self, otherwise: Vec3) -> Vec2 {
        let look = if self.steering.look == Vec3::ZERO { otherwise } else { self.steering.look };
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
        look.truncate()
    }

    /// Bends a step so that it does not end inside the target. An order is exempt, or a target in a
    /// doorway would hold it up for ever.
    #[inline(always)]
    fn keep_off_target(&self, step: Vec2) -> Vec2 {
        if !self.steering.near_target || self.steering.under_orders {
            return step;
        }
        let gap = self.traits.radius + self.memory.target_radius;
        let offset = self.body.position() - self.memory.last_known;
        let end = offset.truncate() + step;
        if end.length_squared() >= gap * gap || offset.z.abs() >= gap {
            return step;
        }
        end.try_normalize().unwrap_or(-self.body.facing) * gap - offset.truncate()
    }
}

/// Clamps to `0..=most` with no branch.
#[inline(always)]
fn within(value: f32, most: f32) -> f32 {
    let value = if value > 0.0 { value } else { 0.0 };
    if value < most { value } else { most }
}
