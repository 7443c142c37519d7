//! Noticing, without a search, that the map has changed under a path.

use glam::Vec2;
use throng_protocol::{Cell, Tick};

use super::{Need, Route, Stage};
use crate::map::Map;
use crate::nav::body::Body;
use crate::nav::layer::{Layer, SIDE, Stamps, THIN, chunk_of, crossings, origin_of};
use crate::nav::search::{Leg, cost_of};
use crate::nav::{Asker, Nav};

/// A leg that starts further ahead than this many nodes is checked for fire only once the walker
/// nears it, since most fires will have moved on by then. Walls are noticed at any distance.
pub(super) const HORIZON: f32 = 48.0;
/// A corner is tried again when a cost falls within this many nodes of it.
const CORNER_REACH: f32 = 14.0;
/// A path is searched for a shortcut at most once in this many reviews.
const SHORTCUT_REVIEWS: u32 = 3;
/// A chaser plans again once its goal has moved this many nodes, plus a share of what is left.
const DRIFT: f32 = 3.0;
const DRIFT_SHARE: f32 = 0.25;
/// The stamps over a leg are read only if its box is less than this many nodes in area. For a longer
/// one it is quicker to test the line.
const MAX_STAMPED_AREA: f32 = 128.0 * 128.0;

impl Route {
    /// The route as its next review and the planner will leave it, if the map has changed under it.
    pub(crate) fn mended(&self, nav: &Nav, map: &Map, asker: Asker, tick: Tick) -> Route {
        let (mut route, body) = (self.clone(), nav.body(map, self.profile));
        let here = body.footing(body.in_nodes(asker.at)).filter(|_| self.has_path());
        let is_broken = |here| self.need == Some(Need::Repair) || !route.check_legs(body, here);
        if here.is_some_and(is_broken) {
            route.ask(Need::Repair, tick);
            let (routes, askers) = (std::slice::from_mut(&mut route), [Asker { row: 0, ..asker }]);
            nav.clone().plan(map, tick, routes, &askers, &mut Vec::new());
        }
        route
    }

    /// What the path needs, in view of the changes since it was last looked over.
    pub(super) fn review(
        &mut self,
        body: Body,
        here: Vec2,
        tick: Tick,
        period: u16,
    ) -> Option<Need> {
        let history = &body.layer.history;
        let swept = self.path.as_ref().map_or(self.leg.checked, |path| path.swept);
        if swept != history.now && !self.check_legs(body, here) {
            return Some(Need::Repair);
        }
        let path = self.path.as_ref()?;
        let left = || cost_of(here, self.legs());
        if path.drift > DRIFT && path.drift > DRIFT + DRIFT_SHARE * left() {
            return Some(Need::Path);
        }
        let planned = path.planned;
        if planned == history.now
            || (tick.0 as u32).wrapping_sub(self.asked) < SHORTCUT_REVIEWS * u32::from(period)
        {
            return None;
        }

        let (end, mut cost) = (path.ahead.first().unwrap_or(&self.leg).end, None);
        let could_help = |chunk: Cell| {
            let low = origin_of(chunk).corner();
            let gap = |point: Vec2| point.distance(point.clamp(low, low + SIDE as f32));
            (gap(here) + gap(end)).max(here.distance(end)) + 1.0 < *cost.get_or_insert_with(left)
        };
        let eased = path.detours.chunks().any(|chunk| history.chunks[chunk].fell > planned);
        let bent = self.stage == Stage::Walking || self.leg.toll > 0;
        if bent && (eased || history.opened(planned, could_help)) {
            return Some(Need::Shortcut);
        }
        None
    }

    /// Checks the legs over which the map has changed, and drops the corners that nothing bends any
    /// more. Returns false at a broken leg.
    fn check_legs(&mut self, body: Body, here: Vec2) -> bool {
        let (layer, now) = (body.layer, body.layer.history.now);
        let (mut from, mut travelled, mut index) = (here, 0.0, 0);
        while let Some(leg) = self.leg_mut(index).map(|leg| *leg) {
            if travelled > HORIZON {
                return self.check_far_walls(layer, from, index);
            }
            if leg.checked != now {
                let stamps = stamps_along(layer, from, leg.end);
                let (low, high) = (leg.end - CORNER_REACH, leg.end + CORNER_REACH);
                let eased =
                    stamps.fell > leg.checked && stamps_along(layer, low, high).fell > leg.checked;
                if eased && self.cut_corner(body, from, index) {
                    continue;
                }
                if stamps.rose > leg.checked && is_newly_broken(layer, from, leg) {
                    return false;
                }
                self.leg_mut(index).into_iter().for_each(|leg| leg.checked = now);
            }
            (travelled, from, index) = (travelled + from.distance(leg.end), leg.end, index + 1);
        }
        self.path.iter_mut().for_each(|path| path.swept = now);
        true
    }

    /// Whether the legs from `index` on, which start at `from`, are still open.
    fn check_far_walls(&mut self, layer: &Layer, mut from: Vec2, index: usize) -> bool {
        let closed = layer.history.closed;
        let Some(path) = self.path.as_mut().filter(|path| path.swept_for_walls < closed) else {
            return true;
        };
        let mut far = path.ahead.iter().rev().skip(index - 1);
        let open =
            far.all(|leg| layer.open.covers(std::mem::replace(&mut from, leg.end), leg.end, THIN));
        if open {
            path.swept_for_walls = closed;
        }
        open
    }

    /// The leg that is `index` after the present one.
    fn leg_mut(&mut self, index: usize) -> Option<&mut Leg> {
        if index == 0 {
            return Some(&mut self.leg);
        }
        self.path.as_mut()?.ahead.iter_mut().nth_back(index - 1)
    }

    /// Merges a leg with the next, if the body can now walk straight.
    fn cut_corner(&mut self, body: Body, from: Vec2, index: usize) -> bool {
        let Some(path) = self.path.as_mut().filter(|path| index < path.ahead.len()) else {
            return false;
        };
        let next = path.ahead.len() - 1 - index;
        let leg = path.ahead.get(next + 1).unwrap_or(&self.leg);
        let Some(merged) = leg.merged(body, from, path.ahead[next]) else { return false };
        // It keeps its old version, so that its own corner is tried in turn.
        let merged = Leg { checked: leg.checked, ..merged };
        path.ahead.remove(next);
        match path.ahead.get_mut(next) {
            Some(leg) => *leg = merged,
            None => (self.leg, path.behind) = (merged, from),
        }
        self.stage = if path.ahead.is_empty() { Stage::LastLeg } else { Stage::Walking };
        true
    }
}

/// Versions that are no earlier than the latest changes on or beside a line.
fn stamps_along(layer: &Layer, from: Vec2, to: Vec2) -> Stamps {
    let (low, high) = (from.min(to) - 2.0, from.max(to) + 2.0);
    if (high - low).element_product() > MAX_STAMPED_AREA {
        return Stamps { rose: layer.history.now, fell: layer.history.now };
    }
    layer.stamps_over(Cell::containing(low), Cell::containing(high))
}

/// Whether a leg is blocked or dearer in a chunk that has changed. A walker that was only pushed
/// behind an old wall has no broken path.
fn is_newly_broken(layer: &Layer, from: Vec2, leg: Leg) -> bool {
    let rose = |node: Cell| layer.history.chunks[layer.index(chunk_of(node))].rose > leg.checked;
    !layer.holds(from, leg.end, leg.toll)
        && crossings(from, leg.end).any(|at| !layer.plain.has(at.node) && rose(at.node))
}
