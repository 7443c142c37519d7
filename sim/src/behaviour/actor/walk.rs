//! How an action moves its enemy.

use glam::{Vec2, Vec3};
use throng_protocol::{EntityId, Position};

use super::Actor;
use crate::base::time::Ticks;
use crate::space::nav::{Priority, Trip};
use crate::state::enemy::Drive;
use crate::state::world::Crossing;

/// How near counts as arrived, in metres.
const ARRIVAL: f32 = 0.45;
/// Seconds without headway after which a walk is given up.
const STUCK_S: f32 = 5.0;

/// One whose walk is hindered asks this often, in seconds, whether it is as near as it can get.
pub(crate) const HINDERED_S: f32 = 0.4;
/// Seconds for which a pursuer waits behind others without question.
const QUEUE_S: f32 = 3.0;

/// How a walk is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Walk {
    /// It is on its way.
    Underway,
    /// It is there, or as near as walls and a crowd allow.
    Arrived,
    /// No path leads there, it is stuck, or it was not walking.
    Failed,
}

impl Actor<'_> {
    /// Sets off for a place at the state's speed. Ask [`Actor::walk`] how it goes.
    pub fn walk_to(&mut self, goal: Vec3) {
        self.set_out(goal, Priority::Search, 0.0, self.role.speed);
    }

    /// How the last walk is going.
    #[inline]
    pub fn walk(&self) -> Walk {
        let steering = &*self.steering;
        if !steering.follows_route() || self.route.has_failed() {
            Walk::Failed
        } else if steering.arrived
            || ((steering.is_blocked || steering.stalled_s > 0.4)
                && self.is_due(HINDERED_S)
                && self.is_as_near_as_can_be())
        {
            Walk::Arrived
        } else if steering.stalled_s > STUCK_S && !self.is_near_a_breach() {
            Walk::Failed
        } else {
            Walk::Underway
        }
    }

    /// Whether those in front may be held up only until they have broken through.
    fn is_near_a_breach(&self) -> bool {
        const QUEUE: f32 = 12.0;
        let props = || self.view.world.props.barriers_near(self.map(), self.position(), QUEUE);
        self.stats.traits.breaks > 0.0
            && props().iter().any(|(_, prop)| prop.health.is_some() && !prop.is_open())
    }

    /// The same, for an action that has nothing else to do while it is under way.
    #[inline]
    pub(crate) fn await_walk(&mut self) -> Walk {
        let walk = self.walk();
        if walk == Walk::Underway {
            self.wake_in(Ticks::FOR_EVER);
        }
        walk
    }

    /// Stops walking.
    #[inline]
    pub fn stand(&mut self) {
        self.drive(Drive::Stand);
    }

    /// Moves at this velocity until told otherwise, sliding along walls.
    #[inline]
    pub fn move_at(&mut self, velocity: Vec3) {
        let velocity = if self.stats.walks() { velocity.with_z(0.0) } else { velocity };
        self.drive(if velocity.length_squared().is_finite() {
            Drive::Velocity(velocity)
        } else {
            Drive::Stand
        });
    }

    /// The same, but bending its course round those ahead.
    #[inline]
    pub(crate) fn steer_at(&mut self, velocity: Vec3) {
        self.move_at(velocity);
        self.steering.avoids = true;
    }

    /// Turns toward a point, whenever it is not following a path.
    #[inline]
    pub fn face(&mut self, point: Vec3) {
        let look = self.stats.bearing(self.body, point);
        self.steering.look = if look.length_squared().is_finite() { look } else { Vec3::ZERO };
    }

    /// The active state's speed.
    pub fn speed(&self) -> f32 {
        self.role.speed
    }

    /// Whether a path leads to a place. One with no height is on its own floor.
    pub fn can_reach(&self, place: impl Into<Position>) -> bool {
        let place = self.place(place);
        self.map().contains(place.truncate()) && self.can_get_within(0.0, place)
    }

    /// Whether it could go straight to a place, through no wall, no ward and no fire that it fears.
    pub fn is_clear(&self, place: impl Into<Position>) -> bool {
        let (world, place) = (self.view.world, self.place(place));
        world.map.contains(place.truncate())
            && world.nav.is_clear(&world.map, self.steering.profile, self.footing(), place)
    }

    /// A place with a height: if it has none, that of its own floor there, or a swimmer's own.
    #[inline]
    pub fn place(&self, place: impl Into<Position>) -> Vec3 {
        match place.into() {
            Position { xy, z: None } if !self.stats.swims() => {
                let footing = self.footing();
                self.map().floor_at(footing).place(xy, footing.z)
            }
            place => place.or_at_height(self.body.z),
        }
    }

    /// Where its eyes would be at a place on its floor.
    pub(crate) fn eye_at(&self, place: Vec2) -> Vec3 {
        let feet = if self.stats.walks() { self.place(place) } else { place.extend(self.body.z) };
        self.map().above(feet, self.stats.sight.eye_height, self.stats.medium)
    }

    /// Where its paths start: where it is, or at the far end of the link that it is on.
    #[inline(always)]
    pub(crate) fn footing(&self) -> Vec3 {
        let crossing =
            self.steering.crossing.then(|| self.view.world.components.get::<Crossing>(self.id()));
        crossing.flatten().map_or(self.position(), |crossing| crossing.to)
    }

    #[inline]
    fn drive(&mut self, drive: Drive) {
        if self.steering.follows_route()
            || (drive != Drive::Stand && self.steering.post.take().is_some())
        {
            self.route.stop();
        }
        (self.steering.drive, self.steering.avoids) = (drive, false);
    }

    /// Sets off for `goal`, or for a place `within` reach of it if no path leads to the goal
    /// itself.
    pub(crate) fn set_out(&mut self, goal: Vec3, priority: Priority, within: f32, speed: f32) {
        if !goal.is_finite() || !self.map().contains(goal.truncate()) {
            return self.stand();
        }
        self.plan(Trip { goal, within, priority, shared: None });
        let z = if self.stats.flies() { self.stats.altitude_for(self.map(), goal) } else { goal.z };
        self.steering.drive = Drive::Route { speed, within: ARRIVAL, z, queues: false };
        self.steering.stalled_s = 0.0;
    }

    /// Makes the walk that has just begun end more exactly.
    pub(crate) fn stop_within(&mut self, distance: f32) {
        if let Drive::Route { within, .. } = &mut self.steering.drive {
            *within = distance;
        }
    }

    /// The velocity that it has asked for, or else the one that it has.
    pub(crate) fn velocity(&self) -> Vec3 {
        match self.steering.drive {
            Drive::Velocity(velocity) => velocity,
            _ => self.heading() * self.body.speed,
        }
    }

    /// Follows a creature, sharing the way with others who do. Calling it again moves the goal.
    pub(crate) fn pursue(&mut self, quarry: EntityId, at: Vec3, within: f32) {
        self.plan(Trip { goal: at, within, priority: Priority::Chase, shared: Some(quarry) });
        let z = if self.stats.flies() { self.stats.altitude } else { at.z };
        self.steering.drive =
            Drive::Route { speed: self.role.speed, within: 0.02, z, queues: true };
    }

    /// Call it each tick of a pursuit. One that has long stood behind others pushes past, unless
    /// they are a mob that reaches to its quarry.
    #[inline]
    pub(crate) fn doubt_the_queue(&mut self) {
        if self.steering.stalled_s > QUEUE_S && self.is_due(2.0) {
            let mobbed = self.route.goal().is_some_and(|goal| self.is_mobbed(goal.truncate()));
            if let Drive::Route { queues, .. } = &mut self.steering.drive {
                *queues = mobbed;
            }
        }
    }

    fn plan(&mut self, trip: Trip) {
        let world = self.view.world;
        self.route.go(
            &world.nav,
            &world.map,
            self.steering.profile,
            self.footing(),
            trip,
            world.tick,
        );
        (self.steering.arrived, self.steering.look, self.steering.post) = (false, Vec3::ZERO, None);
        self.steering.avoids = false;
    }

    /// Whether the cell at a place holds a ward or a fire that it fears.
    #[inline]
    pub(crate) fn shuns(&self, place: impl Into<Position>) -> bool {
        let mark = self.map().mark(self.map().cell_at(self.place(place)));
        mark.is_warded() || (mark.is_burning() && self.stats.fire_fear > 0.0)
    }

    /// Whether the cell at a place is on fire.
    #[inline]
    pub(crate) fn burns_at(&self, place: Vec2) -> bool {
        self.map().burning_cell_at(self.place(place)).is_some()
    }

    /// Whether it could stand at a place, and would not mind.
    pub(crate) fn is_safe(&self, place: impl Into<Position>) -> bool {
        let (map, place) = (self.map(), self.place(place));
        map.contains(place.truncate()) && map.fits(self.stats.hull(), place) && !self.shuns(place)
    }

    /// The first of some places that it could go straight to, or else the first that a path
    /// reaches.
    pub(crate) fn pick_place(
        &mut self,
        tries: u32,
        mut draw: impl FnMut(&mut Self) -> Vec3,
    ) -> Option<Vec3> {
        let mut roundabout = None;
        for _ in 0..tries {
            let place = draw(self);
            if self.is_safe(place) {
                if self.is_clear(place) {
                    return Some(place);
                }
                roundabout = roundabout.or_else(|| self.can_reach(place).then_some(place));
            }
        }
        roundabout
    }

    /// A random place near `centre` that it can reach: for a swimmer, at a random depth.
    pub(crate) fn pick_place_near(&mut self, centre: Vec3, radius: f32) -> Option<Vec3> {
        let (map, floor) = (self.map(), self.map().floor_at(centre));
        let place = self.pick_place(8, |me| {
            floor.place(centre.truncate() + me.dice().in_disc() * radius, centre.z)
        })?;
        let depth = if self.stats.swims() { map.tile(map.cell_at(place)).depth() } else { 0.0 };
        Some(if depth > 0.0 { place - Vec3::Z * depth * self.dice().share() } else { place })
    }
}
