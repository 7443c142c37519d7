//! Clears a jam by one side giving way.
//!
//! A walker that is held up claims the right of way. Whoever is in its path backs away, and passes
//! the claim on to those behind. Those who go its way share the claim, so that a whole file gets
//! through a door before the other side has its turn. The older of two claims wins. A claim lapses
//! once the way is clear, and also when it gets nowhere, as in a dead end: then the other side can
//! make one.

use glam::Vec2;
use smallvec::SmallVec;

use super::contact::{Contact, Walker};
use super::pairs::CORE;
use crate::base::random::Dice;
use crate::space::map::{Hull, Medium};
use crate::state::enemy::{Claim, Intent, Urge};
use crate::state::spatial::Neighbour;
use crate::state::world::WorldState;

/// After this many seconds without headway it may claim, and after this many insist.
pub(crate) const PATIENCE_S: f32 = 1.3;
const INSISTS_S: f32 = 2.5;
/// After this many it takes itself to be wedged, and not in a queue.
const WEDGED_S: f32 = 4.0;
/// How often in a second it then does. Chance keeps two sides from claiming in step.
const CLAIMS_PER_S: f32 = 4.6;
/// The same behind those who fight, and in a queue, which nearly always clears by itself.
const CLAIMS_IN_A_FIGHT_PER_S: f32 = 0.3;
const CLAIMS_IN_QUEUE_PER_S: f32 = 0.1;
/// A claim lapses this many seconds after it was last of use.
const CLAIM_S: f32 = 0.9;
/// A wedge takes longer to come apart, from its far end inward.
const WEDGED_CLAIM_S: f32 = 3.0;
/// It is shared by one that goes at least at this share of its follower's speed.
const LEADING_PACE: f32 = 0.6;
/// One that has given way stays aside for this many seconds.
const ASIDE_S: f32 = 0.1;
/// Nobody gives way to a body this many times lighter, unless that insists.
const SLIGHT: f32 = 3.0;
/// A claim is passed on no further, so that it cannot go round a ring for ever.
const MAX_HOPS: u8 = 200;
/// With no wall within this many metres of its skin, its claim is passed on only this often.
const OPEN: f32 = 0.8;
const HOPS_IN_THE_OPEN: u8 = 2;

/// What an enemy would do if nobody claimed the way.
#[derive(Clone, Copy)]
pub(crate) struct Wish {
    pub urge: Urge,
    /// Of unit length, or zero.
    pub way: Vec2,
    pub speed: f32,
    pub stalled_s: f32,
    /// It may claim once it has stalled for this long.
    pub patience_s: f32,
    /// Whether its last step made headway.
    pub is_moving: bool,
    /// Whether it flees or is under orders, and so must get out of a mob.
    pub is_urgent: bool,
    pub medium: Medium,
}

/// Its intent for this tick, if a claim decides that. One that then yields must go the intent's way,
/// and not its own.
pub(crate) fn negotiate(
    me: &Neighbour,
    wish: Wish,
    walker: Walker,
    world: &WorldState,
) -> Option<Intent> {
    let roll = || Dice::new(world.tick.0, me.row.into()).share() / world.rate.tick_s;
    let nerve = if wish.urge == Urge::Walking && wish.stalled_s > wish.patience_s {
        roll()
    } else {
        f32::MAX
    };
    (nerve < CLAIMS_PER_S || walker.pressure().meets_claim || me.intent.urge >= Urge::Yielding)
        .then_some(())?;
    let bears = |intent: Intent| intent.urge >= Urge::Yielding && intent.claim.hops < MAX_HOPS;
    let mut bearers = SmallVec::<[_; 8]>::new();
    for contact in walker.contacts(&world.grid) {
        if bears(contact.other.intent) {
            bearers.push(contact);
        }
    }
    Jam { me, wish, nerve, walker, bearers: &bearers, world }.settle()
}

struct Jam<'a> {
    me: &'a Neighbour,
    wish: Wish,
    /// It claims now if claims are made more often than this in a second.
    nerve: f32,
    walker: Walker<'a>,
    /// The neighbours who bear a claim.
    bearers: &'a [Contact<'a>],
    world: &'a WorldState,
}

impl Jam<'_> {
    fn settle(&self) -> Option<Intent> {
        let claim =
            || self.share_claim().or_else(|| self.keep_claim()).or_else(|| self.make_claim());
        self.give_way().or_else(|| (self.wish.urge == Urge::Walking).then(claim)?)
    }

    fn give_way(&self) -> Option<Intent> {
        // One that waits is not walking on, whichever way it would like to.
        let (me, own_way) = (self.me, self.wish.way * f32::from(self.wish.urge == Urge::Walking));
        let outranks = |other: &Neighbour| {
            heeds(me, other) && (other.intent.claim.rank() > self.rank() || !heeds(other, me))
        };
        let Some(Contact { other, normal, .. }) = self.foremost(|contact| {
            outranks(contact.other)
                && (is_in_path(contact, own_way) || self.is_wedged_with(contact))
        }) else {
            let stays_aside = me.intent.urge == Urge::Yielding && me.intent.claim.left > 0;
            return stays_aside
                .then(|| Intent::new(Urge::Yielding, Vec2::ZERO, me.intent.claim.aged()));
        };
        // It backs away and to the nearer side, or else to its own right.
        let way = other.intent.way();
        let side =
            if way.perp_dot(-normal) >= 0.4 * way.dot(own_way).min(0.0) { 1.0 } else { -1.0 };
        let retreat = (way.perp() * side + way - normal).normalize_or(way);
        let retreat = if own_way.dot(way) > 0.0 && self.wish.stalled_s > WEDGED_S {
            -own_way
        } else {
            retreat
        };
        Some(Intent::new(
            Urge::Yielding,
            retreat,
            other.intent.claim.passed_on(self.steps(ASIDE_S)),
        ))
    }

    fn share_claim(&self) -> Option<Intent> {
        let leader = self.foremost(|Contact { other, normal, .. }| {
            let way = other.intent.way();
            let is_ahead = way.dot(self.wish.way) > 0.5 && normal.dot(self.wish.way) > 0.0;
            other.intent.claims()
                && is_ahead
                && other.velocity.dot(way) > self.wish.speed * LEADING_PACE
        });
        let claim = Some(leader?.other.intent.claim).filter(|claim| claim.rank() > self.rank())?;
        Some(Intent::new(Urge::Claiming, self.wish.way, claim.passed_on(self.steps(CLAIM_S))))
    }

    fn keep_claim(&self) -> Option<Intent> {
        let mut claim = (self.rank() > 0).then(|| self.me.intent.claim.aged())?;
        let is_ducking =
            || self.walker.contacts(&self.world.grid).any(|contact| contact.nearness < CORE);
        if self.wish.is_moving && (self.obstacles().next().is_some() || is_ducking()) {
            claim.left = claim.left.max(self.steps(CLAIM_S));
        }
        if !self.wish.is_urgent {
            claim.hops = claim.hops.max(self.least_hops());
        }
        Some(Intent::new(self.me.intent.urge, self.wish.way, claim))
    }

    fn make_claim(&self) -> Option<Intent> {
        let Wish { way, stalled_s, .. } = self.wish;
        let per_s = |Contact { other, .. }: Contact| match other.intent.urge {
            Urge::Idle => CLAIMS_PER_S,
            Urge::Walking if other.intent.way().dot(way) < 0.0 => CLAIMS_PER_S,
            Urge::Waiting if self.wish.is_urgent => CLAIMS_PER_S,
            Urge::Waiting => CLAIMS_IN_A_FIGHT_PER_S,
            _ => CLAIMS_IN_QUEUE_PER_S,
        };
        let dares = (self.nerve < CLAIMS_PER_S
            && self.obstacles().any(|obstacle| self.nerve < per_s(obstacle)))
            || (self.nerve < CLAIMS_IN_A_FIGHT_PER_S && stalled_s > WEDGED_S);
        let urge = if stalled_s > INSISTS_S { Urge::Insisting } else { Urge::Claiming };
        let lasts_s = if stalled_s > WEDGED_S { WEDGED_CLAIM_S } else { CLAIM_S };
        dares.then(|| {
            Intent::new(
                urge,
                way,
                Claim { age: 1, left: self.steps(lasts_s), hops: self.least_hops() },
            )
        })
    }

    /// In the open there is room to make way, so a claim need not go far. Else it would stir up a whole mob.
    fn least_hops(&self) -> u8 {
        let (Neighbour { at, z, radius, .. }, medium) = (*self.me, self.wish.medium);
        let hull = Hull { medium, radius: radius + OPEN, height: 0.0 };
        let is_mobbed =
            || self.obstacles().any(|obstacle| obstacle.other.intent.urge == Urge::Waiting);
        if self.world.map.fits(hull, at.extend(z))
            && !(self.wish.is_urgent && (self.wish.stalled_s > INSISTS_S || is_mobbed()))
        {
            MAX_HOPS - HOPS_IN_THE_OPEN
        } else {
            0
        }
    }

    /// One that is beside another is in its way too, if nothing has moved for long.
    fn is_wedged_with(&self, Contact { other, normal, nearness }: Contact) -> bool {
        let is_stuck = self.wish.stalled_s > WEDGED_S
            || (self.wish.way == Vec2::ZERO && other.intent.urge == Urge::Insisting);
        is_stuck
            && other.intent.claims()
            && nearness < 1.05
            && normal.dot(other.intent.way()).abs() < 0.5
    }

    /// Of its own claim; 0 if it has none.
    fn rank(&self) -> u32 {
        let intent = self.me.intent;
        let holds = intent.claims() && intent.claim.left > 0 && self.wish.urge == Urge::Walking;
        if holds { intent.claim.rank() } else { 0 }
    }

    /// Of those who bear a claim and pass a test, the one with the best claim.
    fn foremost(&self, test: impl Fn(Contact) -> bool) -> Option<Contact<'_>> {
        let bearers = self.bearers.iter().copied().filter(|&contact| test(contact));
        bearers.max_by_key(|contact| contact.other.intent.claim.rank())
    }

    /// The enemies in front of it that are not going on ahead.
    fn obstacles(&self) -> impl Iterator<Item = Contact<'_>> {
        self.walker.contacts(&self.world.grid).filter(|Contact { other, normal, .. }| {
            let goes_on = other.intent.urge >= Urge::Walking
                && other.intent.urge != Urge::Yielding
                && other.intent.way().dot(*normal) > 0.0;
            normal.dot(self.wish.way) > 0.1 && !goes_on && !other.is_avatar()
        })
    }

    fn steps(&self, seconds: f32) -> u16 {
        (seconds / self.world.rate.step_s + 0.5) as u16
    }
}

/// Whether it would give way to another at all. One that yields has no choice, so it is heeded.
fn heeds(me: &Neighbour, other: &Neighbour) -> bool {
    !me.is_fixed() && (other.intent.urge != Urge::Claiming || other.mass * SLIGHT >= me.mass)
}

/// Whether it stands just where a neighbour wants to go, and is not walking on from there.
fn is_in_path(Contact { other, normal, nearness }: Contact, own_way: Vec2) -> bool {
    let way = other.intent.way();
    let is_in_front = way.dot(-normal) > 0.2 && way.perp_dot(normal).abs() * nearness < 1.1;
    is_in_front && nearness < 1.3 && (own_way == Vec2::ZERO || own_way.dot(normal) > 0.2)
}
