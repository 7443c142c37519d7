//! The terms on which an enemy meets each of its neighbours.
//!
//! A body has a soft skin and a hard core. Two neighbours split the gap between their cores by a
//! rule on which both agree, and neither steps further than its share. So cores never meet, at any
//! speed or tick rate, and no second pass is needed. A walker stops at the skin of its equal. It
//! presses into that of a lesser body, and overlapping skins push the lesser aside. Walkers also
//! keep out of the path of whoever is ahead, so that they merge at a door like the teeth of a zip.

use glam::Vec2;

use super::half_planes::Limit;
use super::muster::Solid;
use crate::base::lanes::{choose, clamped, greater, lesser, split};
use crate::state::enemy::Urge;
use crate::state::spatial::Neighbour;

/// Cores meet at this share of the distance at which skins do.
pub(crate) const CORE: f32 = 0.78;
/// Two walkers close ranks to this share of it.
const CLOSE_RANKS: f32 = 0.93;
/// A small body with the right of way ducks under a large one that stands, to this share of that distance.
const DUCKED: f32 = 0.57;
const DUCKED_CORE: f32 = 0.53;
/// It can if the other is this many times as wide.
const DUCKS_UNDER: f32 = 2.5;
/// A walker's path is kept clear for this many times the distance at which two touch, and this wide.
const PATH_AHEAD: f32 = 2.0;
const PATH_WIDTH: f32 = 1.19;
/// One that is beside that path keeps this share of the distance behind it.
const PATH_LEAD: f32 = 0.77;
/// The path starts from where the walker will be after this many seconds.
const FORESIGHT_S: f32 = 0.08;
/// Between walkers, a mass counts this many times more for being in front, and for each metre a second more.
const FOR_LEADING: f32 = 32.0;
const FOR_PACE: f32 = 3.9;

/// An enemy, and one of its neighbours.
pub(super) struct Pair {
    me: Solid,
    other: Solid,
    /// Toward the other.
    pub normal: Vec2,
    pub distance: f32,
    /// The sum of their radii, and the distances at which their skins and their cores meet.
    pub touch: f32,
    pub skin: f32,
    core: f32,
    /// How far the other is in front, by the mean of their ways, from -2 to 2.
    pub ahead: f32,
    /// The enemy's part in keeping apart, from 0 to 1. The other's part is the rest.
    pub deference: f32,
}

impl Pair {
    #[inline(always)]
    pub fn new(me: Solid, other: Solid) -> Pair {
        let offset = other.at - me.at;
        let coincide = offset.length_squared() < 1e-14;
        let (normal, distance) = split(choose(coincide, parting(me.row, other.row), offset));
        let can_duck = |small: Solid, large: Solid| {
            (large.radius > small.radius * DUCKS_UNDER)
                & small.stance.is_at_least(Urge::Claiming)
                & !large.stance.is_at_least(Urge::Walking)
        };
        let (touch, ducks) = (me.radius + other.radius, can_duck(me, other) | can_duck(other, me));

        // Of two walkers, one counts for more if it is in front or faster. So they never wedge in a door.
        let (own_way, way) = (me.stance.way(), other.stance.way());
        let ahead = (way + own_way).dot(normal);
        let faster = other.velocity.dot(way) - me.velocity.dot(own_way);
        let both_walk =
            me.stance.is_at_least(Urge::Walking) & other.stance.is_at_least(Urge::Walking);
        let lead = choose(both_walk, ahead * FOR_LEADING + faster * FOR_PACE, 0.0);
        let own = me.mass * me.stance.eagerness() * (1.0 - lesser(lead, 0.0));
        let theirs = other.mass * other.stance.eagerness() * (1.0 + greater(lead, 0.0));
        Pair {
            me,
            other,
            normal,
            distance,
            touch,
            skin: touch * choose(ducks, DUCKED, choose(both_walk, CLOSE_RANKS, 1.0)),
            core: touch * choose(ducks, DUCKED_CORE, CORE),
            ahead,
            deference: theirs / (own + theirs),
        }
    }

    /// An avatar has taken this tick's step already, and heeds no enemy.
    #[inline(always)]
    pub fn is_with_avatar(&self) -> bool {
        self.other.row >= Neighbour::PLAYER
    }

    /// How far it may walk toward the other, and how far it may be pushed. One that `merges` keeps
    /// out of the paths of those in front. Each step may use only a `part` of its room.
    #[inline(always)]
    pub fn limits(&self, step_s: f32, merges: bool, part: f32) -> [Limit; 2] {
        let &Pair { me, other, normal, distance, touch, skin, core, deference, .. } = self;
        // A follower takes nearly all of the gap, and its leader nearly none.
        let share = 0.5 + 0.45 * clamped((other.velocity + me.velocity).dot(normal), -1.0, 1.0);
        let stop = core + (skin - core) * lesser(2.0 * deference, 1.0);
        let receding = other.velocity.dot(normal) * step_s;
        // One that coasts will not brake, so it must be left the room for that.
        let unclaimed = distance - core + lesser(receding, 0.0) * other.stance.coasts_for();
        let room =
            |to_enemy| greater(choose(self.is_with_avatar(), distance - touch, to_enemy), 0.0);
        let to_core =
            Limit { normal, room: room(lesser((distance - core) * share, unclaimed) * part) };
        let to_skin =
            lesser(room((distance - stop) * share * part + greater(receding, 0.0)), to_core.room);

        let (offset, way) = (normal * distance + other.velocity * FORESIGHT_S, other.stance.way());
        let along = lesser(touch * PATH_LEAD - offset.dot(way), touch * PATH_AHEAD);
        let defers = merges
            & me.stance.walks_on()
            & other.stance.walks_on()
            & (deference > 0.5)
            & (along > 0.0);
        let (to_path, gap) = split(offset + way * along);
        let room = choose(defers, greater(gap - skin * PATH_WIDTH, 0.0) * 0.5 * part, to_skin);
        [Limit { normal: choose(defers, to_path, normal), room }, to_core]
    }
}

/// Two on one point lie in no direction, so their rows give a tiny offset on which they agree.
#[inline(always)]
fn parting(own_row: u32, row: u32) -> Vec2 {
    let bits = (own_row ^ row).wrapping_mul(0x9e37_79b9) as i32;
    let offset = Vec2::new((bits >> 24) as f32 + 0.5, (bits << 8 >> 24) as f32);
    offset * choose(own_row < row, 1e-7, -1e-7)
}
