//! The steps that a batch of enemies can take among their neighbours.

use glam::Vec2;

use super::half_planes::{Limit, Solver, allowed_share};
use super::muster::{Muster, Solid};
use super::pairs::{CORE, Pair};
use crate::base::lanes::{Lanes, at_most, choose, in_lanes, lanes, lesser};
use crate::rules::archetype::ArchetypeStats;
use crate::state::enemy::Urge;
use crate::state::spatial::{Grid, Neighbour};
use crate::state::world::WorldState;

/// An enemy heeds those whose skins are within this many of the longest steps.
pub(crate) const MARGIN: f32 = 1.5;
/// An overlap of less than this share is left alone, so that a crowd comes to rest.
pub(super) const SLOP: f32 = 0.01;
/// The share of an overlap that is undone in a second, and the fastest that this moves anyone.
const STIFFNESS_PER_S: f32 = 22.0;
const MAX_PUSH_SPEED: f32 = 4.0;
/// A body is in its way if it is this near, and at this cosine from its way.
const IN_THE_WAY: f32 = 1.04;
const AHEAD: f32 = 0.38;

/// One that waits does not stir for less than this share of its stride, so that a mob comes to rest.
const WORTH_A_STEP: f32 = 0.19;
/// One that is jostled takes this many seconds to change its course, or else it would shake.
const INERTIA_S: f32 = 0.01;

in_lanes! {
    /// How an enemy takes its step.
    pub(crate) struct Manner {
        /// Whether it keeps out of the paths of those in front.
        pub merges: bool,
        /// Whether it would as soon stand.
        pub waits: bool,
        /// One that dozes is out of everybody's sight, and its long steps take no notice of others.
        pub dozes: bool,
        /// One over the number of ticks for which it will repeat the step.
        pub part: f32,
        /// The longest step for which it has found all its neighbours, in metres.
        pub longest: f32,
    }
}

in_lanes! {
    /// What an enemy's neighbours do to it.
    pub(crate) struct Pressure {
        /// How far into the skins of others it is, and how far it must go at once to get out of an avatar.
        overlap: Vec2,
        shove: Vec2,
        /// Whether any of them is near enough to touch in one step.
        pub is_jostled: bool,
        /// Whether any of them bears a claim.
        pub meets_claim: bool,
        /// Whether one that is idle is right in its way, and whether one that waits is.
        pub is_blocked: bool,
        pub is_queued: bool,
/// Whether one there walks against it.
pub is_opposed: bool,
    }
}

/// Of each enemy and its neighbour in one rank.
#[derive(Default)]
struct Rank {
    /// How far it may walk toward that, and how far it may be pushed.
    to_skin: Lanes<Limit>,
    to_core: Lanes<Limit>,
    /// Their distance, over that at which their skins meet.
    nearness: Lanes<f32>,
}

/// Working memory for one batch after another.
#[derive(Default)]
pub(crate) struct Contacts {
    pub muster: Muster,
    pub manners: Lanes<Manner>,
    /// These come out of [`Contacts::measure`], and then of [`Contacts::fit`].
    pub pressures: Lanes<Pressure>,
    pub steps: Lanes<Vec2>,
    bodies: Lanes<Solid>,
    others: Lanes<Solid>,
    ranks: Vec<Rank>,
    solver: Solver,
}

impl Contacts {
    /// `me` is as the grid has it, so that both of a pair come to the same terms.
    #[inline(always)]
    pub fn load(&mut self, lane: usize, me: &Neighbour, manner: Manner) {
        self.bodies.set(lane, Solid::of(me));
        self.manners.set(lane, manner);
    }

    /// Works out each one's room and the pressure on it.
    #[inline(always)]
    pub fn measure(&mut self, world: &WorldState) {
        let Contacts { muster, manners, pressures, bodies, others, ranks, .. } = self;
        lanes(muster.count()).for_each(|lane| pressures.set(lane, Pressure::default()));
        ranks.resize_with(ranks.len().max(muster.widths().len()), Rank::default);
        for (number, (rank, &width)) in ranks.iter_mut().zip(muster.widths()).enumerate() {
            muster.copy_rank(number, &world.grid, others);
            rank.measure(
                width.into(),
                bodies,
                others,
                manners,
                pressures,
                (world.rate.step_s, world.longest_step * MARGIN),
            );
        }
    }

    /// Finds the step that each of those in company can take, from the one that it wants.
    #[inline(always)]
    pub fn fit(&mut self, wanted: &Lanes<Vec2>, step_s: f32) {
        let Contacts { muster, manners, pressures, steps, bodies, ranks, solver, .. } = self;
        let (count, ranks) = (muster.in_company(), ranks.iter().zip(muster.widths()));
        lanes(count).for_each(|lane| steps.set(lane, wanted.get(lane)));
        solver.solve(
            steps,
            count,
            ranks.clone().map(|(rank, &width)| (&rank.to_skin, width.into())),
            2,
        );
        for lane in lanes(count) {
            let (me, manner, pressure) = (bodies.get(lane), manners.get(lane), pressures.get(lane));
            let (wanted, own) = (wanted.get(lane), steps.get(lane));
            let is_slight =
                own.length_squared() < wanted.length_squared() * (WORTH_A_STEP * WORTH_A_STEP);
            let [push, shove] = pressure.steps(me, step_s * manner.part);
            let step = push + own * choose(is_slight & manner.waits, 0.0, 1.0);
            let is_bent = (step.distance_squared(wanted) > 1e-10) & (step.length_squared() > 0.0);
            let inertia = choose(is_bent, INERTIA_S / (INERTIA_S + step_s), 0.0);
            let step = step + (me.velocity * step_s - step) * inertia;
            steps.set(lane, at_most(step, manner.longest) + shove);
        }
        solver.solve(steps, count, ranks.map(|(rank, &width)| (&rank.to_core, width.into())), 1);
        for lane in lanes(count) {
            let [push, _] = pressures.get(lane).steps(bodies.get(lane), step_s);
            steps.set(
                lane,
                choose(manners.get(lane).dozes, wanted.get(lane) + push, steps.get(lane)),
            );
        }
    }

    /// The enemy in one lane.
    #[inline(always)]
    pub fn walker(&self, lane: usize) -> Walker<'_> {
        Walker { contacts: self, lane }
    }
}

impl Rank {
    #[inline(always)]
    fn measure(
        &mut self,
        width: usize,
        bodies: &Lanes<Solid>,
        others: &Lanes<Solid>,
        manners: &Lanes<Manner>,
        pressures: &mut Lanes<Pressure>,
        (step_s, margin): (f32, f32),
    ) {
        for lane in lanes(width) {
            let (me, other, mut sum) = (bodies.get(lane), others.get(lane), pressures.get(lane));
            let pair @ Pair { normal, distance, touch, .. } = Pair::new(me, other);
            let Manner { merges, part, .. } = manners.get(lane);
            let [to_skin, to_core] = pair.limits(step_s, merges, part);
            let nearness = distance / touch;
            self.to_skin.set(lane, to_skin);
            self.to_core.set(lane, to_core);
            self.nearness.set(lane, nearness);

            sum.overlap +=
                normal * (lesser(distance - pair.skin * (1.0 - SLOP), 0.0) * pair.deference);
            sum.shove += normal * choose(pair.is_with_avatar(), lesser(distance - touch, 0.0), 0.0);
            let is_ahead = (nearness < IN_THE_WAY) & (normal.dot(me.stance.way()) > AHEAD);
            sum.is_blocked |= is_ahead & other.stance.is(Urge::Idle);
            sum.is_queued |= is_ahead & other.stance.is(Urge::Waiting) & (pair.ahead > 0.0);
            sum.is_opposed |= is_ahead
                & other.stance.walks_on()
                & (me.stance.way().dot(other.stance.way()) < 0.0);
            sum.is_jostled |= distance < touch + margin;
            sum.meets_claim |= other.stance.is_at_least(Urge::Yielding);
            pressures.set(lane, sum);
        }
    }
}

impl Pressure {
    /// How far other enemies move a body in one step, and how far avatars do.
    #[inline(always)]
    fn steps(self, me: Solid, step_s: f32) -> [Vec2; 2] {
        let (push, yields) = (self.overlap * STIFFNESS_PER_S, me.mass != ArchetypeStats::FIXED);
        // A push that is too small to see would keep a crowd from coming to rest.
        let is_felt =
            yields & (push.length_squared() > 1e-3) & (self.shove.length_squared() == 0.0);
        [
            at_most(push, MAX_PUSH_SPEED) * choose(is_felt, step_s, 0.0),
            self.shove * choose(yields, 1.0, 0.0),
        ]
    }
}

/// One enemy of a batch that has been measured.
#[derive(Clone, Copy)]
pub(crate) struct Walker<'a> {
    contacts: &'a Contacts,
    lane: usize,
}

/// One body that an enemy could touch.
#[derive(Clone, Copy)]
pub(super) struct Contact<'a> {
    pub other: &'a Neighbour,
    pub normal: Vec2,
    pub nearness: f32,
}

impl<'a> Walker<'a> {
    #[inline(always)]
    pub fn is_alone(self) -> bool {
        self.lane >= self.contacts.muster.in_company()
    }

    #[inline(always)]
    pub fn pressure(self) -> Pressure {
        self.contacts.pressures.get(self.lane)
    }

    #[inline(always)]
    pub fn company(self) -> usize {
        self.contacts.muster.neighbourhood(self.lane).count()
    }

    /// What it can take of the step that it wants.
    #[inline(always)]
    pub fn step(self, wanted: Vec2) -> Vec2 {
        if self.is_alone() { wanted } else { self.contacts.steps.get(self.lane) }
    }

    #[inline(always)]
    pub(super) fn contacts(self, grid: &'a Grid) -> impl Iterator<Item = Contact<'a>> {
        let Walker { contacts, lane } = self;
        let others = contacts.muster.neighbourhood(lane).bodies(grid).zip(&contacts.ranks);
        others.map(
            #[inline(always)]
            move |(other, rank)| Contact {
                other,
                normal: rank.to_core.get(lane).normal,
                nearness: rank.nearness.get(lane),
            },
        )
    }

    /// How much it has room for of a step that a wall has bent.
    pub fn share_of(self, step: Vec2) -> f32 {
        let Walker { contacts, lane } = self;
        let ranks = &contacts.ranks[..contacts.muster.neighbourhood(lane).count];
        // Far from the origin a place is only good to a millimetre. But that must not add up in a wedge.
        let is_wedged = ranks.iter().any(|rank| rank.nearness.get(lane) < CORE - SLOP);
        let limits = ranks.iter().map(|rank| rank.to_core.get(lane));
        allowed_share(step, limits, if is_wedged { 1e-6 } else { 1e-3 })
    }
}
