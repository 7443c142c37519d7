//! Walking a path, in a crowd that pushes.

use glam::{Vec2, Vec3};
use throng_protocol::Tick;

use super::{Need, Phase, PresentLeg, Route};
use crate::space::map::{Floor, Map, Passage};
use crate::space::nav::Nav;
use crate::space::nav::agent::Agent;
use crate::space::nav::graph::{THIN, centre_of};
use crate::space::nav::search::Leg;

/// Within this distance of a corner, a walker looks round it every tick. Like the distances below,
/// it is in nodes or in metres, whichever is longer.
const NEAR_CORNER: f32 = 1.5;
/// Within this distance, it looks round the corner at each review.
const CORNER_IN_VIEW: f32 = 8.0;
/// How far ahead a review makes sure that the way is clear from where the walker really is.
const LOOK_AHEAD: f32 = 4.0;
/// How far ahead one who waits for the planner needs a clear way, to keep moving.
const FEELER: f32 = 1.5;
/// A corner has been reached from this many nodes away.
const TOUCH: f32 = 0.25;

/// Where to steer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heading {
    /// There is no trip.
    Idle,
    /// No path leads near enough to the goal.
    Failed,
    /// Straight at a point. One who has to wait for the planner is given its own place.
    Toward {
        /// In metres.
        point: Vec2,
        /// Whether the trip ends there.
        last: bool,
    },
    /// The same, and it is near: there it must cross a link. See [`Route::cross`].
    ToLink(Vec2),
}

impl Route {
    /// Moves along the path as far as one who stands at `at` has got, and says where to steer.
    #[inline(always)]
    pub fn follow(&mut self, nav: &Nav, map: &Map, at: Vec3, tick: Tick) -> Heading {
        if matches!(self.phase, Phase::Idle | Phase::Failed) {
            return if self.has_failed() { Heading::Failed } else { Heading::Idle };
        }
        let agent = nav.agent(map, self.profile);
        let last = self.phase == Phase::LastLeg;
        let period = nav.settings.review_ticks;
        let (point, near) = (agent.in_metres(self.leg.end), NEAR_CORNER * map.cell_size().max(1.0));
        if self.need.is_some()
            || self.is_due(tick, period)
            || (!last && point.distance_squared(at.truncate()) < near * near)
        {
            return self.follow_closely(agent, at, tick, period);
        }
        Heading::Toward { point, last }
    }

    /// How many ticks after this one [`Route::follow`] next reviews it.
    #[inline(always)]
    pub(crate) fn ticks_to_review(&self, nav: &Nav, tick: Tick) -> u8 {
        let since = (tick.0 as u16).wrapping_sub(self.reviewed);
        nav.settings.review_ticks.saturating_sub(since).min(u8::MAX.into()) as u8
    }

    /// The floor on which its present leg was planned, if that has the ground under a place.
    pub(crate) fn floor_under<'a>(
        &self,
        nav: &'a Nav,
        map: &'a Map,
        at: Vec3,
    ) -> Option<Floor<'a>> {
        let agent = (self.has_path() && map.has_height()).then(|| nav.agent(map, self.profile))?;
        agent.twin(agent.in_nodes(at), self.leg.end).map(|twin| agent.floor_of(twin))
    }

    /// Turns the next corner if its centre alone could. In a crowd it may never get to the very spot.
    pub(crate) fn skip_corner(&mut self, nav: &Nav, map: &Map, at: Vec3) {
        if self.phase == Phase::Walking && self.need.is_none() {
            let agent = nav.agent(map, self.profile);
            let reach = if self.is_on_detour() { NEAR_CORNER } else { CORNER_IN_VIEW };
            let here = agent
                .footing(agent.in_nodes(at))
                .filter(|&here| self.is_within(agent, here, reach));
            here.map(|here| self.turn_corner(agent, here, THIN));
        }
    }

    /// The link at the end of its present leg.
    pub fn next_link(&self) -> Option<Passage> {
        self.next_leg()?.via
    }

    /// Goes on from the far end of that link, and gives both its ends. `None` if it is shut.
    pub fn cross(&mut self, nav: &Nav, map: &Map) -> Option<[Vec3; 2]> {
        let (agent, next) = (nav.agent(map, self.profile), self.next_leg()?);
        let hop = agent.graph.hop_over(next.via?)?;
        self.leg.end = centre_of(hop.to);
        self.start_next_leg(next);
        Some([hop.node, hop.to].map(|node| agent.place(centre_of(node))))
    }

    #[inline(never)]
    fn follow_closely(&mut self, agent: Agent, at: Vec3, tick: Tick, period: u16) -> Heading {
        let Some(here) = agent.footing(agent.in_nodes(at)) else {
            self.fail();
            return Heading::Failed;
        };
        let is_astray = |route: &Route| agent.twin(here, route.leg.end).is_none();
        if self.has_path()
            && is_astray(self)
            && (!self.turn_corner(agent, here, agent.margin()) || is_astray(self))
        {
            if self.need.is_none_or(|need| need == Need::Shortcut) {
                self.ask(Need::Rejoin, tick);
            }
            return Heading::Toward { point: at.truncate(), last: false };
        }
        let due = self.is_due(tick, period);
        if due {
            // By whole periods, which keeps its phase.
            let elapsed = (tick.0 as u16).wrapping_sub(self.reviewed);
            self.reviewed = (tick.0 as u16).wrapping_sub(elapsed % period);
        }
        if due && self.phase == Phase::LastLeg && self.is_within(agent, here, NEAR_CORNER) {
            // A wall may have gone up right beside the end.
            self.leg.end = agent.clear_of_walls(self.leg.end);
        }
        let reach = if due && !self.is_on_detour() { CORNER_IN_VIEW } else { NEAR_CORNER };
        while self.is_within(agent, here, reach) && self.turn_corner(agent, here, agent.margin()) {}

        if due && self.has_path() && self.need.is_none_or(|need| need == Need::Shortcut) {
            let need = self
                .review(agent, here, tick, period)
                .filter(|&need| need != Need::Shortcut || self.need.is_none());
            let lost =
                need.is_none_or(|need| need == Need::Shortcut) && !self.keep_in_sight(agent, here);
            if let Some(need) = if lost { Some(Need::Rejoin) } else { need } {
                self.ask(need, tick);
            }
        }

        if self.need.is_none_or(|need| need == Need::Shortcut) {
            let (point, last) = (agent.in_metres(self.leg.end), self.phase == Phase::LastLeg);
            let is_at_link = self.next_link().is_some() && self.is_within(agent, here, NEAR_CORNER);
            return if is_at_link {
                Heading::ToLink(point)
            } else {
                Heading::Toward { point, last }
            };
        }
        let end = agent.onto(self.leg.end, here);
        // A goal on another floor says nothing of the way to it.
        let is_elsewhere = !self.has_path() && agent.twin(self.leg.end, here).is_none();
        let ahead = toward(agent, here, end, FEELER);
        // Standing still is no safer for one who is in a fire already.
        let toll = if agent.graph.plain.node_at(here).is_some() { self.leg.toll } else { u32::MAX };
        let goes_on = !is_elsewhere && agent.graph.holds(here, ahead, toll);
        let point = if goes_on { agent.in_metres(ahead) } else { at.truncate() };
        Heading::Toward { point, last: false }
    }

    #[inline]
    fn is_due(&self, tick: Tick, period: u16) -> bool {
        (tick.0 as u16).wrapping_sub(self.reviewed) >= period
    }

    #[inline]
    fn is_within(&self, agent: Agent, here: Vec2, distance: f32) -> bool {
        let nodes = agent.nodes(distance);
        agent.onto(here, self.leg.end).distance_squared(self.leg.end) < nodes * nodes
    }

    /// Starts on the next leg, if its end is in view or the corner is behind.
    fn turn_corner(&mut self, agent: Agent, here: Vec2, margin: f32) -> bool {
        let Some(next) = self.next_leg().filter(|next| next.via.is_none()) else { return false };
        let allowance = self.leg.toll.saturating_add(next.toll);
        let [at, corner, end] = [here, self.leg.end, next.end].map(|point| agent.flattened(point));
        let margin = if (at - corner).dot(end - corner) > 0.0 { THIN } else { margin };
        let direct = Leg::with_margin(agent, (here, next.end), margin, allowance);
        if direct.is_none() && at.distance_squared(corner) > TOUCH * TOUCH {
            return false;
        }
        let Leg { end, toll, .. } = direct.unwrap_or(next);
        self.start_next_leg(Leg { end, toll: toll.max(next.toll), ..next });
        true
    }

    fn start_next_leg(&mut self, leg: Leg) {
        let Some(path) = &mut self.path else { return };
        path.ahead.pop();
        path.behind = std::mem::replace(&mut self.leg, leg.into()).end;
        self.phase = if path.ahead.is_empty() { Phase::LastLeg } else { Phase::Walking };
    }

    /// Makes sure that the way just ahead is clear, if need be by steering back to the planned
    /// line.
    /// Returns false if that takes a search.
    fn keep_in_sight(&mut self, agent: Agent, here: Vec2) -> bool {
        let (PresentLeg { end, toll, .. }, own) = (self.leg, here);
        let here = agent.onto(own, end);
        let leads_on =
            |from: Vec2| agent.graph.holds(from, toward(agent, from, end, LOOK_AHEAD), toll);
        if leads_on(here) || self.turn_corner(agent, own, agent.margin()) {
            return true;
        }
        let Some(path) = &mut self.path else { return false };
        path.behind = agent.onto(path.behind, end);
        let (direction, length) = (end - path.behind).normalize_and_length();
        let abreast = (here - path.behind).dot(direction);
        let places = [1.0, 0.0, -1.0, -2.5].into_iter().map(|ahead| {
            path.behind + direction * (abreast + agent.nodes(ahead)).max(0.0).min(length)
        });
        let usable = |place: &Vec2| agent.graph.holds(here, *place, 0) && leads_on(*place);
        // A place on the line may be nearer to a wall than the body can get.
        let open = places.filter(|&place| agent.graph.open.node_at(place).is_some());
        let Some(place) = open.map(|place| agent.clear_of_walls(place)).find(usable) else {
            return false;
        };
        path.ahead.push(self.leg.into());
        (path.behind, self.leg) = (here, PresentLeg { end: place, toll: 0, ..self.leg });
        self.phase = Phase::Walking;
        true
    }
}

/// The point that is `distance` along the way to `end`, or `end` if that is nearer.
fn toward(agent: Agent, from: Vec2, end: Vec2, distance: f32) -> Vec2 {
    let share = agent.nodes(distance) / from.distance(end);
    if share < 1.0 { from + (end - from) * share } else { end }
}
