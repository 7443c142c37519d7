//! Spends the work of a step where something can come of it.
//!
//! One that naps, clear of walls and out of any avatar's way, works out one step and then repeats
//! it for a few ticks: it *coasts*. It shares its room among those steps, so bodies stay as solid.

use glam::Vec2;

use super::Mover;
use super::step::Stride;
use super::walls::is_unbent;
use crate::base::lanes::{choose, clamped, greater, length_of, lesser};
use crate::physics::crowd::{CORE, MARGIN, Neighbourhood, Pressure, overlaps};

use crate::state::avatar::Vicinity;
use crate::state::enemy::{Drive, Intent, Urge};
use crate::state::spatial::Neighbour;
use crate::state::world::WorldState;

/// How far one goes on one look at its neighbours, in the longest steps: among them, and alone.
const IN_COMPANY: f32 = 2.0;
const ALONE: f32 = 4.0;
/// It looks again after this many seconds at most.
const IN_COMPANY_S: f32 = 0.13;
const ALONE_S: f32 = 0.2;
/// It leaves itself room to speed up by this share.
const EAGERNESS: f32 = 1.1;
/// In a jam it heeds those within this many metres more.
const ELBOW_ROOM: f32 = 0.12;

/// It coasts to no nearer than this many metres from its next point.
const SHORT_OF_GOAL: f32 = 0.6;
/// One under orders goes through a target that has held it up for this many seconds.
const PASSES_TARGET_S: f32 = 1.0;

/// The most ticks that one step serves for, at one tick rate.
#[derive(Clone, Copy)]
pub(crate) struct Spans {
    in_company: u8,
    alone: u8,
}

impl Spans {
    pub fn new(world: &WorldState) -> Spans {
        let ticks = |seconds| {
            if world.rate.steps > 1 { 1 } else { world.rate.period(seconds).min(64) as u8 }
        };
        Spans { in_company: ticks(IN_COMPANY_S), alone: ticks(ALONE_S) }
    }
}

/// How many ticks a step serves for, and how long it can be.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub ticks: u8,
    pub longest: f32,
}

/// What tells whether a step can be repeated.
pub(super) struct TakenStep {
    pub stride: Stride,
    /// The offset to its next point, from where it began.
    pub look: Vec2,
    pub start: Vec2,
    /// What it would have been but for walls, and whether none was near.
    pub meant: Vec2,
    pub is_plain: bool,
}

impl Mover<'_> {
    /// Repeats its last step, if it still can.
    #[inline(always)]
    pub(super) fn coast(&mut self, world: &WorldState) -> bool {
        let step = self.body.velocity * world.rate.step_s;
        let coasts = self.walk_if_plain(step, world) || self.walk_if_clear(step, &world.map);
        self.body.intent.coasts_for -= u8::from(coasts);
        coasts
    }

    /// Decides whether to repeat the step that it has just taken, and gives the ticks that this
    /// serves for. `span` is the most that its neighbours leave room for.
    #[inline(always)]
    pub(super) fn plan_to_coast(
        &mut self,
        span: Span,
        step: TakenStep,
        pressure: Pressure,
        world: &WorldState,
    ) -> u8 {
        // With no neighbour to hold it back, it may have gone faster than it looked ahead for.
        let covered = f32::from(span.ticks) * span.longest / (length_of(step.meant) + 1e-6);
        let (span, steering) = (span.ticks.min((covered + 0.01) as u8), &mut *self.steering);
        // Those who merge by a wall are likely at a door, where each tick counts.
        let is_free = step.is_plain
            | (self.stats.walks()
                & is_unbent(step.start + step.meant, self.body.at)
                & !(steering.is_jostled & steering.merges()));
        let short_of_goal = SHORT_OF_GOAL + step.stride.length * f32::from(span);
        let has_far_to_go =
            steering.follows_route() & (step.look.length_squared() > short_of_goal * short_of_goal);
        let is_contested = pressure.is_opposed
            | (pressure.meets_claim & !steering.pursues())
            | (self.body.intent.urge >= Urge::Yielding);
        steering.is_steady = is_free
            & step.stride.has_turned
            & (has_far_to_go | steering.avoids)
            & !(is_contested | self.lod_state.dozing | self.route.wants_planner());
        // A pursuer's goal is renewed about as often as its path would be reviewed.
        let to_review = self.route.ticks_to_review(&world.nav, world.tick);
        let to_review = choose(steering.pursues() | steering.avoids, u8::MAX, to_review);
        let span = choose(steering.is_steady, span.min(to_review).max(1), 1);
        self.body.intent.coasts_for = span - 1;
        span
    }

    /// Stands still among so many neighbours, and looks at them again after so many more ticks.
    #[inline(always)]
    pub(super) fn rest(&mut self, company: usize, ticks: u8) {
        let Mover { body, steering, .. } = self;
        (body.speed, body.velocity, body.intent) = (0.0, Vec2::ZERO, Intent::NONE);
        (steering.company, steering.is_jostled) =
            (company as u8, steering.is_jostled & (company > 0));
        (body.intent.coasts_for, steering.stalled_s, steering.is_steady) = (ticks, 0.0, true);
    }

    /// Finds all that it could touch before it looks again, and says when that is.
    #[inline(always)]
    pub(super) fn find_neighbours(
        &self,
        near: &mut Neighbourhood,
        spans: Spans,
        vicinity: &mut Vicinity,
        world: &WorldState,
    ) -> Span {
        let (me, urge, steering) = (self.solid(), self.body.intent.urge, &*self.steering);
        let longest = self.longest_step(world);
        let has_set_off = (urge == Urge::Idle) & !steering.is_at_rest();
        let may_coast = steering.is_steady & !has_set_off & !self.lod_state.nap.is_over()
            && !self.is_near_an_avatar(vicinity, world);
        let is_jammed =
            ((steering.stalled_s > 0.0) & (urge >= Urge::Walking)) | (urge == Urge::Yielding);
        let needed = self.body.speed * ALONE_S * EAGERNESS / longest;
        let steps = choose(steering.company == 0, clamped(needed, IN_COMPANY, ALONE), IN_COMPANY);
        // Another may coast as far toward it. Their skins take up a little of that.
        let skins = lesser(longest, 2.0 * me.radius * (1.0 - CORE));
        let margin = choose(
            may_coast,
            2.0 * longest * steps - skins,
            longest * MARGIN + choose(is_jammed, ELBOW_ROOM, 0.0),
        );
        near.find(&me, me.at, margin, world);
        if (steering.under_orders | self.stats.swims()) & (world.avatars.count() > 0) {
            near.retain(&world.grid, |other| !(other.is_avatar() && self.passes(&me, other)));
        }

        let (most, far) = choose(
            near.is_empty(),
            (spans.alone, longest * steps),
            (spans.in_company, longest * IN_COMPANY),
        );
        let by_distance = far / (self.body.speed * world.rate.step_s * EAGERNESS + 1e-3);
        let ticks = (by_distance as u8).min(most).min(self.lod_state.nap.left().saturating_add(1));
        let ticks = choose(may_coast, ticks.max(1), 1);
        Span { ticks, longest: choose(ticks > 1, far / f32::from(ticks), longest) }
    }

    /// Neither its own legs nor other enemies take it further than this in one step.
    #[inline(always)]
    pub(super) fn longest_step(&self, world: &WorldState) -> f32 {
        match self.steering.drive {
            Drive::Velocity(velocity) => {
                greater(length_of(velocity.truncate()) * world.rate.step_s, world.longest_step)
            }
            _ => world.longest_step,
        }
    }

    /// A swimmer passes over or under an avatar. And an order is not held up by a target, which belongs
    /// to the same host that gave the order.
    fn passes(&self, me: &Neighbour, avatar: &Neighbour) -> bool {
        let insists = self.steering.stalled_s > PASSES_TARGET_S || overlaps(me, avatar);
        (self.stats.swims() && (me.z - avatar.z).abs() >= me.radius + avatar.radius)
            || (self.steering.under_orders && avatar.is_target() && insists)
    }

    /// Whether it and an avatar could meet while it coasts. An avatar leaves no room for anybody.
    #[inline(always)]
    fn is_near_an_avatar(&self, vicinity: &mut Vicinity, world: &WorldState) -> bool {
        let (steps, seconds) =
            choose(self.steering.company == 0, (ALONE, ALONE_S), (IN_COMPANY, IN_COMPANY_S));
        vicinity.any_within(self.body.at, self.stats.radius + steps * world.longest_step, seconds)
    }
}
