//! Taking the next door when a crowd blocks this one.
//!
//! The map knows nothing of crowds, since they change too fast for its graphs. So a walker that is
//! held up searches the next stretch of its path again, node by node, and pays for the bodies in
//! the way. It turns off only for a clear gain, and then keeps to its choice.

use glam::{Vec2, Vec3};
use throng_protocol::{Cell, Tick};

use super::{Need, Priority, Route};
use crate::space::map::Hull;
use crate::space::nav::agent::Agent;
use crate::space::nav::cost::STEP;
use crate::space::nav::graph::{THIN, centre_of};
use crate::space::nav::search::{Leg, Searcher};

/// The steps that it costs a body of some radius to push one step through the crowd at a place.
pub(in crate::space::nav) type Congestion<'a> = dyn Fn(Vec3, f32) -> u32 + Sync + 'a;

/// The length of that stretch ([`Agent::nodes`]), and the most nodes in it.
const STRETCH: f32 = 16.0;
const MAX_STRETCH: f32 = 48.0;
/// A wall is near a way if it is within this many of the body's radii.
const OPEN: f32 = 4.0;
/// The new way may cost at most this share of the old.
const WORTHWHILE: f32 = 0.8;
/// One that is on a detour looks for another only when it has stalled for this many seconds.
const REGRET_S: f32 = 5.0;

impl Route {
    /// Asks the planner for a way round the crowd that has held it up for so many seconds.
    pub(crate) fn ask_for_detour(&mut self, tick: Tick, stalled_s: f32) {
        if self.has_path() && self.need.is_none() && (!self.is_on_detour() || stalled_s > REGRET_S)
        {
            self.ask(Need::Shortcut, tick);
            self.is_jammed = true;
        }
    }

    /// For one that is held up by walls alone, since a crowd has left it somewhere awkward.
    pub(crate) fn ask_again(&mut self, tick: Tick) {
        if self.has_path() && self.need.is_none() {
            self.ask(Need::Path, tick);
        }
    }

    #[inline]
    pub(super) fn is_on_detour(&self) -> bool {
        let path = self.path.as_deref();
        path.is_some_and(|path| {
            path.after_detour.is_some_and(|after| path.ahead.len() >= after.into())
        })
    }

    pub(super) fn detour(
        &mut self,
        agent: Agent,
        jams: &Congestion,
        here: Vec2,
        searcher: &mut Searcher,
    ) -> Option<()> {
        let here = agent.twin(here, self.leg.end)?;
        let (stretch, legs_done) = self.stretch(agent, here);
        let last = *stretch.last()?;
        let rejoin = agent.graph.open.node_at(last).map(|_| agent.clear_of_walls(last))?;
        // Where no wall is near its way, it is not queuing for an opening.
        let is_open =
            |&point: &Vec2| agent.map.fits(Hull::walker(agent.radius() * OPEN), agent.place(point));
        (self.priority == Priority::Order || !stretch.iter().step_by(2).all(is_open))
            .then_some(())?;
        let surcharge = |node: Cell| jams(agent.place(centre_of(node)), agent.radius()) * STEP;
        let waiting: u32 = stretch.iter().map(|&point| surcharge(Cell::containing(point))).sum();
        let bound = ((stretch.len() as u32 * STEP + waiting) as f32 * WORTHWHILE) as u32;
        // No way is cheap enough if the old one is nearly clear, and one that ends in a crowd is worth a search only for an order.
        (bound > stretch.len() as u32 * STEP
            && (self.priority == Priority::Order || surcharge(Cell::containing(rejoin)) == 0))
            .then_some(())?;
        let nodes = searcher.find_through_crowd(agent, (here, rejoin), bound, surcharge)?;

        // It is another opening only if a wall parts the two ways. The corner is where they are furthest apart.
        let parted = nodes.iter().enumerate().filter_map(|(index, &node)| {
            let point = centre_of(node);
            let nearest =
                stretch.iter().min_by_key(|other| other.distance_squared(point).to_bits())?;
            (!agent.graph.open.covers(point, *nearest, THIN))
                .then(|| (point.distance(*nearest).to_bits(), index))
        });
        let (_, apex) = parted.max()?;
        // Each half is straightened alone, or the whole might be drawn back through the crowd.
        let corner = centre_of(nodes[apex]);
        let mut legs = searcher.smooth(agent, &nodes[..=apex], (here, corner)).to_vec();
        let to_corner = legs.len();
        legs.extend(searcher.smooth(agent, &nodes[apex..], (corner, rejoin)));
        legs.extend(self.legs().skip(legs_done));
        self.set_legs(here, &legs);
        self.path.as_mut()?.after_detour = Some((legs.len() - to_corner) as u16);
        Some(())
    }

    /// Points along the path, a node apart, as far as it stays on one floor; and how many legs end among them.
    fn stretch(&self, agent: Agent, here: Vec2) -> (Vec<Vec2>, usize) {
        let (most, mut points, mut at) =
            (agent.nodes(STRETCH).min(MAX_STRETCH) as usize, Vec::new(), here);
        let ends = self
            .legs()
            .map_while(|leg: Leg| agent.twin(leg.end, here).filter(|_| leg.via.is_none()));
        let mut legs_done = 0;
        for end in ends {
            while at != end && points.len() < most {
                at = at.move_towards(end, 1.0);
                points.push(at);
            }
            if at != end {
                break;
            }
            legs_done += 1;
        }
        (points, legs_done)
    }
}
