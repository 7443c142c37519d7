//! Takes a batch of enemies through the stages of one step.

use glam::Vec2;

use super::DesiredMotion;
use super::coast::Span;
use super::rows::{MotionContext, RowBlock};
use super::step::{Gait, Stride};
use crate::base::lanes::{BATCH, Lanes, lanes};
use crate::base::simd::across_lanes;
use crate::physics::crowd::{Contacts, Manner, Wish, negotiate};
use crate::state::enemy::{BLOCK, Intent, Urge};

/// It backs away at this share of its running speed.
const RETREAT: f32 = 0.71;
/// In a fight, where it gives way a little at a time, it takes this many seconds to start and to stop.
const EASING_S: f32 = 0.08;

/// Working memory for one batch after another.
pub(super) struct Batch {
    pub contacts: Contacts,
    /// By the place in the block.
    pub spans: [Span; BLOCK],
    desired: [DesiredMotion; BATCH],
    /// Whether it bears a claim, or has stalled for long enough to make one.
    may_claim: [bool; BATCH],
    /// What a claim has made of its intent.
    settled: [Option<Intent>; BATCH],
    gaits: Lanes<Gait>,
    strides: Lanes<Stride>,
    /// The step that each would take if its neighbours left it the room.
    wanted: Lanes<Vec2>,
}

impl Default for Batch {
    fn default() -> Batch {
        Batch {
            contacts: Contacts::default(),
            spans: [Span::default(); BLOCK],
            desired: [DesiredMotion::default(); BATCH],
            may_claim: [false; BATCH],
            settled: [None; BATCH],
            gaits: Lanes::ZERO,
            strides: Lanes::ZERO,
            wanted: Lanes::ZERO,
        }
    }
}

impl Batch {
    /// Moves all in the muster.
    #[inline(always)]
    pub fn step(&mut self, block: &mut RowBlock, around: &MotionContext) {
        self.gather(block, around);
        for lane in lanes(self.contacts.muster.count()) {
            let gait = self.gaits.get(lane);
            let stride = gait.stride();
            self.strides.set(lane, stride);
            self.wanted.set(lane, (stride.way * stride.length).rotate(Vec2::X + gait.swerve));
        }
        across_lanes(
            #[inline(always)]
            || self.contacts.measure(around.world),
        );
        self.settle_claims(block, around);
        across_lanes(
            #[inline(always)]
            || self.contacts.fit(&self.wanted, around.world.rate.step_s),
        );
        self.take_steps(block, around);
    }

    #[inline(always)]
    fn gather(&mut self, block: &mut RowBlock, around: &MotionContext) {
        for lane in 0..self.contacts.muster.count() {
            let index = self.contacts.muster.member(lane);
            let (mut mover, Span { ticks, longest }) =
                (block.mover(index, around), self.spans[index % BLOCK]);
            let desired @ DesiredMotion { look, walk, strafe, urge, .. } =
                mover.desired(around.world);
            let (steering, dozes) = (&*mover.steering, mover.lod_state.dozing);
            // One that dozes has had time to turn any way at all.
            let turn = if dozes { Vec2::new(-2.0, 0.0) } else { mover.stats.turn };
            let (facing, swerve) = (mover.body.facing, steering.swerve);
            let shuffles = steering.is_jostled & steering.follows_route();
            self.gaits.set(lane, Gait { facing, look, turn, walk, shuffles, strafe, swerve });
            let merges = steering.merges();
            let part = f32::from(ticks).recip();
            let manner = Manner { merges, waits: urge <= Urge::Waiting, dozes, part, longest };
            self.contacts.load(lane, &mover.solid(), manner);
            self.desired[lane] = desired;
            self.may_claim[lane] = (mover.body.intent.urge >= Urge::Yielding)
                | ((urge == Urge::Walking) & (steering.stalled_s > mover.patience_s()));
        }
    }

    #[inline(always)]
    fn settle_claims(&mut self, block: &mut RowBlock, around: &MotionContext) {
        for lane in 0..self.contacts.muster.count() {
            self.settled[lane] = None;
            if self.may_claim[lane] | self.contacts.pressures.get(lane).meets_claim {
                self.settle_claim(lane, block, around);
            }
        }
    }

    #[inline(never)]
    fn settle_claim(&mut self, lane: usize, block: &mut RowBlock, around: &MotionContext) {
        let mover = block.mover(self.contacts.muster.member(lane), around);
        let (Stride { way, length, .. }, seconds) =
            (self.strides.get(lane), mover.seconds(around.world));
        let wish = Wish {
            urge: self.desired[lane].urge,
            way,
            speed: length / seconds,
            stalled_s: mover.steering.stalled_s,
            is_moving: mover.body.speed > 0.0,
            is_urgent: mover.is_urgent(),
            patience_s: mover.patience_s(),
            medium: mover.stats.medium,
        };
        self.settled[lane] =
            negotiate(&mover.solid(), wish, self.contacts.walker(lane), around.world);
        let Some(intent) = self.settled[lane] else { return };
        let manner = self.contacts.manners.get(lane);
        self.contacts.manners.set(lane, Manner { waits: false, ..manner });
        if intent.urge == Urge::Yielding && !manner.dozes {
            let retreat = intent.way() * (mover.stats.run_speed * RETREAT * seconds);
            let eased =
                retreat.lerp(mover.body.velocity * seconds, EASING_S / (EASING_S + seconds));
            self.wanted.set(lane, if mover.lod_state.is_engaged() { eased } else { retreat });
        }
    }

    #[inline(always)]
    fn take_steps(&mut self, block: &mut RowBlock, around: &MotionContext) {
        for lane in 0..self.contacts.muster.count() {
            let (index, desired) = (self.contacts.muster.member(lane), &self.desired[lane]);
            let (mut mover, stride) = (block.mover(index, around), self.strides.get(lane));
            mover.body.intent =
                self.settled[lane].unwrap_or(Intent::unclaimed(desired.urge, stride.way));
            let wanted = (self.wanted.get(lane), self.spans[index % BLOCK]);
            mover.stride(stride, wanted, desired, self.contacts.walker(lane), around.world);
            block.report(index, desired.at_link, around);
        }
    }
}
