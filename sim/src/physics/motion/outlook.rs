//! What an enemy decides about the crowd a few times a second, and not with each step.

use glam::Vec2;
use throng_protocol::internal::STANCE;

use super::Mover;
use crate::base::random::Dice;
use crate::physics::crowd::{Neighbourhood, Outlook};
use crate::state::enemy::{Drive, Steering, Urge};
use crate::state::spatial::Neighbour;
use crate::state::world::WorldState;

/// Seconds between two looks.
pub(super) const LOOK_S: f32 = 0.2;
/// How many metres it looks ahead: when alone, in a crowd, and as it closes on a target.
const RANGE: f32 = 4.1;
const JOSTLED_RANGE: f32 = 2.9;
const PURSUING_RANGE: f32 = 2.5;
/// A pursuer at this share of its speed is keeping up with its pack, and need not look.
const KEEPING_UP: f32 = 0.995;
/// It swerves only where no wall or hazard is within this many metres.
const CLEAR_FOR: f32 = 1.45;
/// One that waits looks for a way round those in front until it has stalled for this many seconds.
const CIRCLES_S: f32 = 2.8;
/// Nor does it look with this many neighbours.
const HEMMED_IN: u8 = 5;
/// Once it has stalled for this many seconds, it tries this many other places in a second.
const RESTLESS_S: f32 = 0.66;
const SEEKS_PER_S: f32 = 2.5;
/// They are this many of its radii nearer to the target.
const NEARER: f32 = 3.9;
/// One that has stalled for this many seconds asks for a way round, this often in a second.
const JAMMED_S: f32 = 1.0;
const DETOURS_PER_S: f32 = 0.6;

/// No detour pays within this many metres of a goal.
const NEARLY_THERE: f32 = 5.0;

impl Mover<'_> {
    /// Says whether it is to look ahead too, at those that it has then found.
    #[inline(always)]
    pub(super) fn look_about(&mut self, near: &mut Neighbourhood, world: &WorldState) -> bool {
        let steers = self.steering.speed() > 0.0
            && !self.lod_state.dozing
            && !self.stats.is_ghost()
            && self.steering.evasion == Vec2::ZERO;
        if steers && self.steering.follows_route() && self.steering.stalled_s > 0.0 {
            if self.steering.is_jostled {
                self.route.skip_corner(&world.nav, &world.map, self.body.position());
            }
            self.mind_the_jam(near, world);
            if self.seek_a_nearer_place(near, world).is_some() {
                return false;
            }
        } else if let (Drive::Stand, Some(post)) = (self.steering.drive, self.steering.post) {
            self.review_post(post, near, world);
        }
        let Some(range) = self.range().filter(|_| steers) else {
            self.steering.swerve = Vec2::ZERO;
            return false;
        };
        let me = self.solid();
        let (centre, margin) = self.outlook().field(&me, range);
        !near.find(&me, centre, margin, world).is_empty() || self.steering.swerve != Vec2::ZERO
    }

    /// How many metres it looks ahead, if it has cause to.
    #[inline(always)]
    fn range(&self) -> Option<f32> {
        let Steering { is_jostled, stalled_s, swerve, company, .. } = *self.steering;
        let pursues = self.steering.pursues();
        let keeps_up = is_jostled
            && stalled_s == 0.0
            && swerve == Vec2::ZERO
            && self.body.speed > self.steering.speed() * KEEPING_UP;
        match self.body.intent.urge {
            Urge::Idle | Urge::Yielding => None,
            Urge::Waiting if stalled_s > CIRCLES_S || company >= HEMMED_IN => None,
            _ if pursues => (!keeps_up).then_some(PURSUING_RANGE),
            _ => Some(if is_jostled { JOSTLED_RANGE } else { RANGE }),
        }
    }

    #[inline(always)]
    pub(super) fn outlook(&self) -> Outlook {
        let (steering, goal) =
            (&*self.steering, self.route.goal().filter(|_| self.steering.on_last_leg));
        Outlook {
            speed: steering.speed(),
            room: goal.map_or(f32::MAX, |goal| goal.truncate().distance(self.body.at)),
            swerve: steering.swerve,
            target: if self.lod_state.is_engaged() {
                self.memory.last_known.truncate()
            } else {
                Neighbour::FAR.at
            },
        }
    }

    /// Takes up a swerve, unless that leads to a wall or a hazard.
    #[inline(always)]
    pub(super) fn swerve(&mut self, swerve: Vec2, world: &WorldState) {
        let ahead = self.body.at + self.body.intent.way().rotate(Vec2::X + swerve) * CLEAR_FOR;
        let is_safe = swerve.y.abs() < 0.1 || self.is_clear(ahead, world);
        self.steering.swerve = if is_safe { swerve } else { Vec2::ZERO };
    }

    fn is_clear(&self, place: Vec2, world: &WorldState) -> bool {
        let (map, at) = (&world.map, self.body.position());
        map.contains(place)
            && world.nav.is_clear(
                map,
                self.steering.profile,
                at,
                map.floor_at(at).place(place, at.z),
            )
    }

    /// One at the back of a mob sets off round it if there is room nearer to the target. So a mob
    /// ends as a disc.
    #[inline(always)]
    fn seek_a_nearer_place(&mut self, near: &mut Neighbourhood, world: &WorldState) -> Option<()> {
        let is_restless =
            self.body.intent.urge == Urge::Waiting && self.steering.stalled_s > RESTLESS_S;
        let mut dice = Dice::new(world.tick.0, self.body.id.get());
        let goal = self
            .route
            .goal()
            .filter(|_| is_restless && dice.chance(SEEKS_PER_S * LOOK_S))?
            .truncate();
        let (me, direction) = (self.solid(), dice.direction());
        let outward = me.at - goal;
        let distance =
            (outward.length() - NEARER * me.radius).max(self.stats.attack_range * STANCE);
        let place = goal + direction * distance;
        let is_free = outward.length() > self.stats.attack_range
            && near.find(&me, place, 0.0, world).is_empty();
        (is_free && self.is_clear(place, world)).then_some(())?;
        // It backs out at an angle. Its way is inward, so its left is clockwise.
        let side = -outward.perp_dot(direction).signum();
        (self.steering.stalled_s, self.steering.swerve) =
            (0.0, Vec2::new(-0.5, side * 0.866) - Vec2::X);
        Some(())
    }

    #[inline(always)]
    fn mind_the_jam(&mut self, near: &mut Neighbourhood, world: &WorldState) {
        let is_jammed =
            self.steering.stalled_s > JAMMED_S && self.body.intent.urge >= Urge::Walking;
        let is_nearly_there = self
            .route
            .goal()
            .is_some_and(|goal| goal.truncate().distance(self.body.at) < NEARLY_THERE);
        if is_jammed && Dice::new(world.tick.0, self.body.id.get()).chance(DETOURS_PER_S * LOOK_S) {
            let me = self.solid();
            match near.find(&me, me.at, me.radius, world).is_empty() {
                true => self.route.ask_again(world.tick),
                false if is_nearly_there && !self.steering.under_orders => {}
                false => self.route.ask_for_detour(world.tick, self.steering.stalled_s),
            }
        }
    }
}
