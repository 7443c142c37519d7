//! What an enemy knows of those around it.

use std::ops::ControlFlow;

use glam::Vec2;

use super::Actor;
use crate::state::enemy::Body;
use crate::state::spatial::Neighbour;

/// A look at the neighbours stops after this many, which keeps a pile-up linear.
const MAX_LOOKED_AT: u32 = 256;
/// A difference in height of up to this many metres adds nothing to a neighbour's distance.
const LEVEL_WITHIN: f32 = 1.0;

impl<'a> Actor<'a> {
    /// Visits the others within `radius` as they were at the start of the tick, up to a limit.
    #[inline]
    pub(crate) fn for_each_neighbour(
        &self,
        centre: Vec2,
        radius: f32,
        most: u32,
        mut visit: impl FnMut(&Neighbour),
    ) {
        let (mut left, mut elsewhere) = (most, 0);
        self.view.world.grid.search(centre, radius, |spot| {
            if self.is_too_high_or_low(spot, centre, radius) {
                elsewhere += 1;
            } else if spot.row != self.row {
                visit(spot);
                left -= 1;
            }
            let is_done = left == 0 || elsewhere > 4 * MAX_LOOKED_AT;
            if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }

    /// Whether any other within `radius` passes a test.
    #[inline]
    fn has_neighbour(&self, centre: Vec2, radius: f32, test: impl Fn(&Neighbour) -> bool) -> bool {
        self.view.world.grid.any(centre, radius, |spot| {
            test(spot) && spot.row != self.row && !self.is_too_high_or_low(spot, centre, radius)
        })
    }

    #[inline(always)]
    fn is_too_high_or_low(&self, spot: &Neighbour, centre: Vec2, radius: f32) -> bool {
        let rise = (spot.z - self.body.z).abs() - LEVEL_WITHIN;
        rise > 0.0 && (spot.at - centre).extend(rise).length() > radius
    }

    #[inline]
    pub(crate) fn for_each_ally(&self, radius: f32, mut visit: impl FnMut(&Neighbour)) {
        let allies = self.view.factions.allies(self.body.faction);
        self.for_each_neighbour(self.body.at, radius, MAX_LOOKED_AT, |spot| {
            if allies.contains(spot.faction) {
                visit(spot);
            }
        });
    }

    /// How many allied enemies are within `radius`, of the first 256 neighbours.
    pub fn allies_within(&self, radius: f32) -> u32 {
        let mut count = 0;
        self.for_each_ally(radius.max(0.0), |_| count += 1);
        count
    }

    /// The ally within sight range that has lost the greatest share of its health, with its health
    /// in percent.
    pub(crate) fn most_hurt_ally(&self) -> Option<(&'a Body, f32)> {
        let mut worst: Option<(&Body, f32)> = None;
        if !self.view.world.grid.has_wounded(self.body.at, self.stats.sight.range) {
            return None;
        }
        self.for_each_ally(self.stats.sight.range, |spot| {
            let Some(ally) = self
                .view
                .bodies
                .get(spot.row as usize)
                .filter(|ally| spot.wounded && ally.is_alive())
            else {
                return;
            };
            let percent = ally.health * 100.0 / self.view.stats_of(ally).max_health;
            if worst.is_none_or(|(other, least)| (percent, ally.id) < (least, other.id)) {
                worst = Some((ally, percent));
            }
        });
        worst
    }

    /// Whether an enemy that nobody can move is near enough to be the cause of a jam.
    pub(crate) fn is_near_a_fixed_body(&self) -> bool {
        const JAM: f32 = 8.0;
        self.is_due(1.0) && self.has_neighbour(self.body.at, JAM, Neighbour::is_fixed)
    }

    /// Whether others stand at a place already, or it is among the first there itself.
    pub(super) fn is_mobbed(&self, place: Vec2) -> bool {
        let stride = self.stats.radius + self.view.world.grid.widest;
        self.body.at.distance(place) < 2.0 * stride + self.memory.target_radius
            || self.has_neighbour(place.move_towards(self.body.at, stride), 2.0 * stride, |_| true)
    }

    /// Whether only a wall's thickness, or a crowd that has come to rest, parts it from its goal.
    pub(super) fn is_as_near_as_can_be(&self) -> bool {
        let Some(end) = self.route.goal().filter(|_| self.steering.on_last_leg) else {
            return false;
        };
        let (goal, stride) =
            (end.truncate(), self.stats.radius + self.view.world.grid.widest.max(0.3));
        let is_taken = |place| self.has_neighbour(place, stride, |spot| !spot.is_ordered);
        // The crowd must be round, and not merely a queue that points at the goal.
        let (world, inward) = (self.view.world, (self.body.at - goal) * 0.7);
        let flanks = [inward.perp(), -inward.perp()].map(|offset| goal + offset);
        let is_shut = |place| {
            !world.map.contains(place)
                || !world.nav.is_clear(&world.map, self.steering.profile, end, self.place(place))
        };
        let strides = (self.body.at.distance(goal) / stride) as u32;
        let is_between =
            |count: u32| is_taken(self.body.at.move_towards(goal, count as f32 * stride));
        strides < 256
            && (strides < 2 || flanks.into_iter().all(|place| is_taken(place) || is_shut(place)))
            && (1..=strides).rev().all(is_between)
    }
}
