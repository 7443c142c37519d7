//! Looking ahead: swerving round those that a walker would soon meet, and weighing queues.

use glam::{Vec2, Vec3};
use throng_protocol::Area;

use super::muster::{Muster, Solid};
use crate::base::lanes::{Lanes, at_most, choose, clamped, greater, in_lanes, lanes, lesser};
use crate::state::enemy::Urge;
use crate::state::spatial::{Grid, Neighbour, is_level_with};

/// It heeds those that it would meet within this many seconds.
const HORIZON_S: f32 = 1.16;
/// It looks round the middle of its range, for skins within half of that less this many metres.
const SHORT_BY: f32 = 0.3;
/// It passes at this many times the distance at which two touch.
const BERTH: f32 = 1.23;
/// Of one strip's bodies, this many count toward a queue.
const MAX_IN_SPAN: usize = 24;

/// It gets clear in the time that is left, and this many seconds more.
const LEAST_S: f32 = 0.5;
/// It heeds this share of a call to slow down.
const BRAKING: f32 = 0.27;
/// A bent step goes at least this far along its way for at most this far aside.
const LEAST_ALONG: f32 = 0.85;
const MOST_ASIDE: f32 = 2.0;
/// The share of a change of course that it makes at one look.
const RESPONSE: f32 = 0.76;
/// It passes on its right, or on the side that it has chosen, even if the other is this much of the
/// distance at which they touch to that side.
const KEEPS_RIGHT: f32 = 0.4;
const KEEPS_SIDE: f32 = 0.77;
/// It takes this much more than its share of a swerve, or only this much to overtake.
const CAUTION: f32 = 0.38;
const OVERTAKING: f32 = 0.09;
/// One that is idle does nothing to help, so it takes this much.
const ROUND_THE_IDLE: f32 = 1.6;
/// The most that it goes aside for each step along, when a stream comes toward it.
const LANE_CHANGE: f32 = 1.3;

in_lanes! {
    /// What a walker knows of its own way.
    pub(crate) struct Outlook {
        pub speed: f32,
        /// Metres to where it will stop.
        pub room: f32,
        /// How it swerves now.
        pub swerve: Vec2,
        /// Where its target is, which it does not avoid. It is far off if there is none.
        pub target: Vec2,
    }
}

impl Outlook {
    /// Where it looks for neighbours, and the margin round that, if it looks so many metres ahead at most.
    #[inline(always)]
    pub fn field(&self, me: &Neighbour, range: f32) -> (Vec2, f32) {
        let half = lesser(lesser(self.speed * HORIZON_S, range), self.room) / 2.0;
        (me.at + me.intent.way() * half, greater(half - SHORT_BY, 0.0))
    }
}

in_lanes! {
    /// What a walker makes of those ahead.
    struct Traffic {
        /// The change of velocity that clears them.
        dodge: Vec2,
        /// Opposing streams form lanes well before they meet, since each keeps right of those who come
        /// toward it, and those behind follow suit.
        oncoming: f32,
        leaders: f32,
        /// The sum of the leaders' speeds to their left.
        drift: f32,
    }
}

/// Working memory for one batch after another.
#[derive(Default)]
pub(crate) struct Looks {
    pub muster: Muster,
    /// How each is to bend its steps: the share to add along its way, and to its left.
    pub swerves: Lanes<Vec2>,
    outlooks: Lanes<Outlook>,
    bodies: Lanes<Solid>,
    others: Lanes<Solid>,
    traffic: Lanes<Traffic>,
}

impl Looks {
    #[inline(always)]
    pub fn load(&mut self, lane: usize, me: &Neighbour, outlook: Outlook) {
        self.bodies.set(lane, Solid::of(me));
        self.outlooks.set(lane, outlook);
    }

    /// Works out the swerves.
    #[inline(always)]
    pub fn look_ahead(&mut self, grid: &Grid) {
        let Looks { muster, swerves, outlooks, bodies, others, traffic } = self;
        lanes(muster.count()).for_each(|lane| traffic.set(lane, Traffic::default()));
        for (rank, &width) in muster.widths().iter().enumerate() {
            muster.copy_rank(rank, grid, others);
            for lane in lanes(width.into()) {
                let (me, other) = (bodies.get(lane), others.get(lane));
                traffic.set(lane, traffic.get(lane).with(me, other, outlooks.get(lane)));
            }
        }
        for lane in lanes(muster.count()) {
            swerves.set(lane, traffic.get(lane).swerve(bodies.get(lane), outlooks.get(lane)));
        }
    }
}

impl Traffic {
    #[inline(always)]
    fn with(self, me: Solid, other: Solid, outlook: Outlook) -> Traffic {
        let (way, other_way, offset) = (me.stance.way(), other.stance.way(), other.at - me.at);
        let (alike, touch, is_ahead) =
            (way.dot(other_way), me.radius + other.radius, offset.dot(way) > 0.0);
        let walks = is_ahead & other.stance.is_at_least(Urge::Walking);
        let comes = walks & (alike < -0.5) & (way.perp_dot(offset) < touch * BERTH);
        let leads = walks & (alike > 0.7) & (offset.length_squared() < touch * touch * 3.0);
        Traffic {
            dodge: self.dodge + choose(is_ahead, sidestep(me, other, outlook), Vec2::ZERO),
            oncoming: self.oncoming + choose(comes, 1.0, 0.0),
            leaders: self.leaders + choose(leads, 1.0, 0.0),
            drift: self.drift + choose(leads, other_way.perp_dot(other.velocity), 0.0),
        }
    }

    #[inline(always)]
    fn swerve(self, me: Solid, outlook: Outlook) -> Vec2 {
        let (way, drift) = (me.stance.way(), self.drift / greater(self.leaders, 1.0));
        let keep_right = -LANE_CHANGE * self.oncoming / (self.oncoming + 1.9);
        let along = 1.0 + self.dodge.dot(way) / outlook.speed * BRAKING;
        let aside = (way.perp_dot(self.dodge) + drift) / outlook.speed + keep_right;
        let bent =
            Vec2::new(clamped(along, LEAST_ALONG, 1.0), clamped(aside, -MOST_ASIDE, MOST_ASIDE));
        let swerve = outlook.swerve.lerp(at_most(bent, 1.0) - Vec2::X, RESPONSE);
        choose(swerve.length_squared() < 1e-4, Vec2::ZERO, swerve)
    }
}

/// The change of velocity that just clears another in the time that is left, if they would meet.
#[inline(always)]
fn sidestep(me: Solid, other: Solid, outlook: Outlook) -> Vec2 {
    let (way, offset, touch) = (me.stance.way(), other.at - me.at, me.radius + other.radius);
    let (closing, berth) = (way * outlook.speed - other.velocity, touch * BERTH);
    let per_pace = 1.0 / greater(closing.length_squared(), 0.01).sqrt();
    let (approach, miss) = (offset.dot(closing) * per_pace, closing.perp_dot(offset) * per_pace);
    let seconds = (approach - touch) * per_pace;
    let would_meet = (approach > 0.0) & (miss.abs() < berth) & (closing.length_squared() > 0.01);
    let is_soon = (seconds <= HORIZON_S) & (seconds * outlook.speed <= outlook.room - touch);
    let is_target = outlook.target.distance_squared(other.at) < other.radius * other.radius;

    // Two that meet both keep right. Past those who stand it keeps to the side that it has chosen,
    // or else a row of them would hold it for ever.
    let alike = other.stance.way().dot(way);
    let lean = choose(
        (other.velocity.length_squared() < 0.25) & (alike > -0.3),
        KEEPS_SIDE * clamped(-4.0 * outlook.swerve.y, -1.0, 1.0) + 0.02,
        KEEPS_RIGHT * greater(-alike, 0.1),
    );
    let side = choose(miss + lean * touch > 0.0, -1.0, 1.0);
    // It is slow to overtake, since the one in front is likely in the same queue.
    let part =
        choose(alike > 0.8, OVERTAKING, lesser(CAUTION + other.mass / (me.mass + other.mass), 1.0));
    let part = choose(
        other.stance.is_at_least(Urge::Walking),
        part,
        choose(other.stance.is(Urge::Idle), ROUND_THE_IDLE, 1.0),
    );
    let aside = side * part * (berth + side * miss) / (greater(seconds, 0.0) + LEAST_S) * per_pace;
    closing.perp() * choose(would_meet & is_soon & !is_target, aside, 0.0)
}

/// How many steps it costs a body to push one step through whoever stands at a place.
pub(crate) fn congestion(grid: &Grid, at: Vec3, radius: f32) -> u32 {
    /// Those who are slower than this many metres a second are in the way.
    const SLOW: f32 = 1.5;
    const FOR_EACH: u32 = 2;
    const FOR_IMMOVABLE: u32 = 200;
    let near = grid.spans(Area::around(at.truncate(), radius + grid.widest)).flat_map(middle_of);
    let in_the_way = near.filter(|other| {
        let touch = radius + other.radius;
        other.at.distance_squared(at.truncate()) < touch * touch
            && other.velocity.length_squared() < SLOW * SLOW
            && other.mass > 0.0
            && is_level_with(at.z - other.z, touch)
    });
    in_the_way.map(|other| if other.is_fixed() { FOR_IMMOVABLE } else { FOR_EACH }).sum()
}

#[inline(always)]
fn middle_of(span: &[Neighbour]) -> &[Neighbour] {
    &span[span.len().saturating_sub(MAX_IN_SPAN) / 2..][..span.len().min(MAX_IN_SPAN)]
}
