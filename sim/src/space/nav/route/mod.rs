//! One enemy's trip: asking for it, and what is kept of it.

mod adopt;
mod detour;
mod follow;
mod repair;
mod review;
mod serve;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_protocol::{EntityId, Tick};

pub(super) use self::detour::Congestion;
pub use self::follow::Heading;
pub(super) use self::serve::PlanResult;
use super::Nav;
use super::agent::{Agent, ProfileId};
use super::cost::STEP;
use super::graph::Version;
use super::search::{Detours, Leg};
use crate::base::prefetch::prefetch;
use crate::space::map::Map;

/// Who is served first when the planner cannot serve everybody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Priority {
    /// Patrolling or wandering.
    #[default]
    Stroll,
    /// Looking for something.
    Search,
    /// Chasing or fleeing.
    Chase,
    /// Obeying a command.
    Order,
}

/// Where an enemy wants to go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trip {
    /// The place, in metres.
    pub goal: Vec3,
    /// Getting this near is enough, if the goal itself cannot be reached.
    pub within: f32,
    /// Its place in the planner's queue.
    pub priority: Priority,
    /// The creature that is being chased. Its chasers keep their paths as it moves, and ask for new
    /// ones on the same ticks, so that they can share a field.
    pub shared: Option<EntityId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Phase {
    #[default]
    Idle,
    Failed,
    /// It has no path yet, and its leg leads straight to the end, through whatever is there.
    Waiting,
    /// More legs follow this one.
    Walking,
    LastLeg,
}

/// What a route wants of the planner, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Need {
    /// The map has changed under its path.
    Repair,
    /// It has been pushed out of sight of its path.
    Rejoin,
    /// A path to a new goal.
    Path,
    /// Its path is good, but there may now be a better one.
    Shortcut,
}

/// All that a trip with corners needs beyond its present leg.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Path {
    /// The legs after the present one, last first.
    ahead: SmallVec<[Leg; 4]>,
    /// Where the present leg was planned to start.
    behind: Vec2,
    /// The graph's version when no shortcut was known.
    planned: Version,
    /// The graph's version when every leg was last checked, however far ahead.
    swept: Version,
    /// The same, for walls alone.
    swept_for_walls: Version,
    /// How many nodes the goal has moved since the path was planned.
    drift: f32,
    detours: Detours,
    /// While it makes for a corner that leads round a crowd, how many legs follow that corner.
    after_detour: Option<u16>,
}

impl Path {
    /// For a trip that was one leg until now.
    fn replacing(leg: PresentLeg, behind: Vec2) -> Box<Path> {
        let mut path = Box::new(Path { behind, planned: leg.checked, ..Path::default() });
        (path.swept, path.swept_for_walls) = (leg.checked, leg.checked);
        path
    }
}

/// The leg that is being walked, which is never behind a link.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct PresentLeg {
    end: Vec2,
    toll: u32,
    checked: Version,
}

impl From<Leg> for PresentLeg {
    #[inline]
    fn from(Leg { end, toll, checked, .. }: Leg) -> PresentLeg {
        PresentLeg { end, toll, checked }
    }
}

impl From<PresentLeg> for Leg {
    #[inline]
    fn from(PresentLeg { end, toll, checked }: PresentLeg) -> Leg {
        Leg { end, toll, checked, via: None }
    }
}

/// An enemy's trip and its path. A straight trip allocates nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Route {
    leg: PresentLeg,
    path: Option<Box<Path>>,
    goal: Vec3,
    within_cm: u16,
    /// The low bits of the tick when it last asked for the planner.
    asked: u16,
    /// The low bits of the tick of its last review.
    reviewed: u16,
    profile: ProfileId,
    priority: Priority,
    phase: Phase,
    need: Option<Need>,
    /// Whether the shortcut that it asks for is a way round a crowd.
    is_jammed: bool,
}

impl Route {
    /// Starts a trip, or moves its goal. A goal that cannot be reached fails at once, and one in
    /// plain view needs no planner.
    pub fn go(
        &mut self,
        nav: &Nav,
        map: &Map,
        profile: ProfileId,
        at: Vec3,
        trip: Trip,
        tick: Tick,
    ) {
        let same_body = std::mem::replace(&mut self.profile, profile) == profile;
        let within_cm = (trip.within * 100.0 + 0.99) as u16;
        let same_trip = self.goal() == Some(trip.goal) && self.within_cm == within_cm;
        (self.goal, self.within_cm, self.priority) = (trip.goal, within_cm, trip.priority);
        if same_body && same_trip {
            return;
        }
        let agent = nav.agent(map, profile);
        let (here, goal) = (agent.in_nodes(at), agent.in_nodes(trip.goal));
        // Reviews are spread over the ticks, but those of one creature's chasers fall together.
        let phase = trip
            .shared
            .map_or(u64::from(at.x.to_bits() % 251 + at.y.to_bits() % 241), EntityId::get);
        let since_review = tick.0.wrapping_add(phase) % u64::from(nav.settings.review_ticks) + 1;
        self.reviewed = tick.0.wrapping_sub(since_review) as u16;

        let end = if let Some(goal) = agent.sees(here, goal) {
            agent.clear_of_walls(goal)
        } else {
            let Some((from, end)) = self.ends(agent, at) else { return self.fail() };
            let Some(end) = ((from, end) != (here, goal)).then(|| agent.sees(from, end)).flatten()
            else {
                let chasing = trip.shared.is_some() && same_body && self.has_path();
                return self.go_round(agent, (from, end), chasing, tick);
            };
            end
        };
        self.leg = Leg::to(agent, end).into();
        (self.path, self.phase, self.need) = (None, Phase::LastLeg, None);
        if trip.shared.is_some() {
            // A chaser's next call comes before the review, and does as much.
            self.reviewed = tick.0 as u16;
        }
    }

    /// Goes on with the id that its profile has after [`Nav::retain`].
    pub(crate) fn renumber(&mut self, profile: ProfileId) {
        self.profile = profile;
    }

    /// For one that is about to follow it. A review reads the whole path.
    #[inline(always)]
    pub(crate) fn prefetch_path(&self, nav: &Nav, tick: Tick) {
        if self.ticks_to_review(nav, tick) == 0
            && let Some(path) = &self.path
        {
            prefetch::<Path>(path);
        }
    }

    /// Asks for a new path, and keeps to this one meanwhile.
    pub(crate) fn plan_again(&mut self, tick: Tick) {
        self.ask(Need::Path, tick);
    }

    /// Ends the trip.
    #[inline]
    pub fn stop(&mut self) {
        *self = Route::default();
    }

    /// Whether it should be among this tick's requesters.
    #[inline]
    pub fn wants_planner(&self) -> bool {
        self.need.is_some()
    }

    /// Whether it is a chase, a flight or an order.
    #[inline]
    pub(crate) fn is_urgent(&self) -> bool {
        self.priority >= Priority::Chase
    }

    /// Whether no path leads near enough to the goal.
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.phase == Phase::Failed
    }

    /// Whether it holds a whole path, and is not just setting off in hope of one.
    #[inline]
    pub fn has_path(&self) -> bool {
        matches!(self.phase, Phase::Walking | Phase::LastLeg)
    }

    /// Whether its present leg was planned over dear ground, such as through a fire.
    #[inline]
    pub(crate) fn pays_toll(&self) -> bool {
        self.leg.toll > 0
    }

    /// The goal of the trip that is under way.
    #[inline]
    pub fn goal(&self) -> Option<Vec3> {
        (self.has_path() || self.phase == Phase::Waiting).then_some(self.goal)
    }

    /// That trip, as far as is needed to start it again.
    pub(crate) fn trip(&self) -> Option<Trip> {
        let within = f32::from(self.within_cm) / 100.0;
        Some(Trip { goal: self.goal()?, within, priority: self.priority, shared: None })
    }

    /// The corners that are left and the end, for one who stands at `at`. Empty without a path.
    pub fn points(&self, nav: &Nav, map: &Map, at: Vec3) -> Vec<Vec3> {
        let legs = self.legs().filter(|_| self.has_path());
        let points = legs.flat_map(|leg| leg.places(nav.agent(map, self.profile)));
        points.skip_while(|&point| point == at && self.phase == Phase::Walking).collect()
    }

    /// Each leg that is left as seen from above, for one who stands at `at`. None without a path.
    pub(crate) fn lines<'a>(
        &'a self,
        nav: &'a Nav,
        map: &'a Map,
        mut at: Vec2,
    ) -> impl Iterator<Item = [Vec2; 2]> {
        let legs = self.has_path().then(|| (self.legs(), nav.agent(map, self.profile)));
        let ends = legs.into_iter().flat_map(|(legs, agent)| {
            legs.flat_map(move |leg| leg.corners(agent)).map(move |end| agent.in_metres(end))
        });
        ends.map(move |end| [std::mem::replace(&mut at, end), end])
    }

    /// Whether a route that was read from a file is one that could have been planned here.
    pub(crate) fn is_sound(&self, nav: &Nav, map: &Map) -> bool {
        let size = map.last_cell().corner() + 1.0;
        let on_map =
            |point: Vec2| point.cmpge(Vec2::NEG_ONE).all() && point.cmple(size + 1.0).all();
        nav.knows(self.profile)
            && (self.phase == Phase::Walking) == self.next_leg().is_some()
            && self.legs().all(|leg| on_map(leg.end))
            && self.path.iter().all(|path| on_map(path.behind))
    }

    /// The present leg and those after it.
    fn legs(&self) -> impl Iterator<Item = Leg> {
        let ahead = self.path.iter().flat_map(|path| path.ahead.iter().rev().copied());
        std::iter::once(self.leg.into()).chain(ahead)
    }

    fn next_leg(&self) -> Option<Leg> {
        self.path.as_ref()?.ahead.last().copied()
    }

    /// Takes these legs, of which there is at least one, as all that is left to walk.
    fn set_legs(&mut self, from: Vec2, legs: &[Leg]) {
        let path = self.path.get_or_insert_with(|| Path::replacing(self.leg, from));
        path.ahead.clear();
        path.ahead.extend(legs[1..].iter().rev().copied());
        (path.behind, path.after_detour, self.leg) = (from, None, legs[0].into());
        self.phase = if path.ahead.is_empty() { Phase::LastLeg } else { Phase::Walking };
    }

    /// The footing of one who stands at `at`, and where its trip can end.
    pub(super) fn ends(&self, agent: Agent, at: Vec3) -> Option<(Vec2, Vec2)> {
        let from = agent.footing(agent.in_nodes(at))?;
        let end = agent.clear_of_walls(agent.approach(
            from,
            self.goal,
            f32::from(self.within_cm) / 100.0,
        )?);
        // On one floor they can be searched node by node, and share a field.
        let beside = agent.twin(from, end).filter(|&twin| agent.graph.open.node_at(twin).is_some());
        Some((beside.unwrap_or(from), end))
    }

    fn fail(&mut self) {
        (self.path, self.phase, self.need) = (None, Phase::Failed, None);
    }

    /// Joins the queue. One that is in it already keeps its age.
    fn ask(&mut self, need: Need, tick: Tick) {
        if self.need.is_none_or(|need| need == Need::Shortcut) {
            self.asked = tick.0 as u16;
        }
        self.need = Some(need);
    }

    fn go_round(&mut self, agent: Agent, (from, end): (Vec2, Vec2), chasing: bool, tick: Tick) {
        if !chasing {
            self.leg = Leg::to(agent, end).into();
            (self.path, self.phase) = (None, Phase::Waiting);
        }
        if !(chasing && self.move_end(agent, from, end)) {
            self.ask(Need::Path, tick);
        }
    }

    /// Follows a goal that has moved, without a search: by swinging the last leg, or by adding one.
    fn move_end(&mut self, agent: Agent, here: Vec2, end: Vec2) -> bool {
        let ahead = self.path.as_ref().map_or(&[][..], |path| &path.ahead);
        let last = ahead.first().copied().unwrap_or(self.leg.into());
        let corner =
            ahead.get(1).map_or(if ahead.is_empty() { here } else { self.leg.end }, |leg| leg.end);
        // One that pays a toll already is likely chasing somebody who stands in the fire.
        let allowance = if last.toll > 0 { last.toll.saturating_add(STEP) } else { 0 };
        let is_astray = ahead.is_empty() && agent.twin(here, last.end).is_none();
        let swung = last.swung(agent, corner, end, allowance).filter(|_| !is_astray);
        let Some(leg) = swung.or_else(|| Leg::between(agent, last.end, end, 0)) else {
            return false;
        };

        let path = self.path.get_or_insert_with(|| Path::replacing(self.leg, here));
        path.drift += agent.apart(last.end, end);
        match (swung, path.ahead.first_mut()) {
            (Some(_), Some(last)) => *last = leg,
            (Some(_), None) => (self.leg, path.behind) = (leg.into(), here),
            (None, _) => {
                path.ahead.insert(0, leg);
                self.phase = Phase::Walking;
            }
        }
        true
    }
}
