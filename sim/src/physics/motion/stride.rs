//! Takes one step, and keeps account of how it went.

use glam::Vec2;

use super::coast::{Span, TakenStep};
use super::step::Stride;
use super::{DesiredMotion, Mover};
use crate::base::lanes::{clamped, lesser};
use crate::physics::crowd::Walker;

use crate::state::enemy::{Drive, Urge};

use crate::state::world::WorldState;

/// Less than this share of its stride is no headway.
const HEADWAY: f32 = 0.29;
/// One that now and then makes this share of a stride is in a queue that moves. It is not stuck, so
/// its stall counts no more than this many seconds.
const CREEP: f32 = 0.15;
const QUEUING_S: f32 = 2.6;
/// The count of a stall stops here, so that it soon runs down once the way is clear.
const MAX_STALL_S: f32 = 6.0;
/// One that has queued is still taken to, while it has stalled for this many seconds.
const QUEUED_S: f32 = 0.34;

impl Mover<'_> {
    /// Takes what its neighbours and the walls allow of the step that it has `wanted`. It may go on so
    /// for a `span` of ticks.
    #[inline(always)]
    pub(super) fn stride(
        &mut self,
        stride @ Stride { facing, way, length, .. }: Stride,
        (wanted, span): (Vec2, Span),
        desired: &DesiredMotion,
        walker: Walker,
        world: &WorldState,
    ) {
        let (seconds, start, dozes) =
            (self.seconds(world), self.body.position(), self.lod_state.dozing);
        let (step, pressure, steering) =
            (walker.step(wanted), walker.pressure(), &mut *self.steering);
        self.body.facing = facing;
        (steering.is_blocked, steering.is_jostled) =
            (pressure.is_blocked, pressure.is_jostled & !dozes);
        steering.company = walker.company() as u8;
        // It stays in a queue until it gets on, or else one who gave way would stir up a whole mob.
        steering.is_queued =
            pressure.is_queued | (steering.is_queued & (steering.stalled_s > QUEUED_S));
        if !self.lod_state.is_engaged()
            & !walker.is_alone()
            & !dozes
            & matches!(steering.drive, Drive::Stand)
            && step != Vec2::ZERO
        {
            self.keep_post(world);
        }
        let is_plain = self.walk_if_plain(step, world);
        if !is_plain {
            self.travel(step, desired.rise, walker, world);
        }
        let taken = TakenStep {
            stride,
            look: desired.look,
            start: start.truncate(),
            meant: step,
            is_plain,
        };
        let span = self.plan_to_coast(span, taken, pressure, world);

        let (moved, per_s) = (self.body.at - start.truncate(), seconds.recip());
        let mut headway = clamped(moved.dot(way), 0.0, length);
        let mut own = lesser(moved.length_squared(), wanted.length_squared()).sqrt();
        if desired.rise != 0.0 {
            let rise = (self.body.z - start.z).abs().min(desired.rise.abs());
            [headway, own] = [headway, own].map(|level| Vec2::new(level, rise).length());
        }
        // With no branch: in a crowd these are toss-ups.
        let yields = (self.body.intent.urge == Urge::Yielding) & !dozes;
        let going = [-1.0, 1.0][usize::from(headway >= HEADWAY * length)] * f32::from(!yields);
        let stalled_s =
            clamped(self.steering.stalled_s - going * seconds * f32::from(span), 0.0, MAX_STALL_S);
        self.steering.stalled_s =
            lesser(stalled_s, [MAX_STALL_S, QUEUING_S][usize::from(headway > CREEP * length)]);
        let is_walking = moved.dot(wanted) >= HEADWAY * wanted.length_squared();
        self.body.speed = (desired.walked + own * f32::from(is_walking)) * per_s;
        self.body.velocity = if dozes { way * self.body.speed } else { moved * per_s };
    }
}
