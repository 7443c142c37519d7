//! What the planner does for one route.

use glam::Vec2;
use throng_protocol::{RepathKind, Tick};

use super::{Need, Priority, Route};
use crate::nav::NavSettings;
use crate::nav::body::{Body, ProfileId};
use crate::nav::search::{Leg, Searcher, cost_of};

/// A new path replaces a good one only if it saves this many steps.
const WORTHWHILE: f32 = 1.0;

/// What came of a request.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::nav) struct Served {
    pub repath: Option<RepathKind>,
    pub nodes: u32,
    /// What planning in full would have taken in place of a partial repair, if that is audited.
    pub nodes_in_full: u32,
}

impl Route {
    /// What it wants, how urgently, and for how many ticks it has waited.
    pub(in crate::nav) fn request(&self, tick: Tick) -> Option<(Need, Priority, u32)> {
        Some((self.need?, self.priority, (tick.0 as u32).wrapping_sub(self.asked)))
    }

    pub(in crate::nav) fn profile(&self) -> ProfileId {
        self.profile
    }

    /// Meets the route's need. `ends` are what [`Route::ends`] gave.
    pub(in crate::nav) fn serve(
        &mut self,
        settings: &NavSettings,
        body: Body,
        ends: Option<(Vec2, Vec2)>,
        searcher: &mut Searcher,
    ) -> Served {
        let (need, planner) = (self.need.take(), settings.planner);
        let mut served = Served::default();
        let Some(ends) = ends else {
            self.fail();
            return served;
        };
        if matches!(need, Some(Need::Repair | Need::Rejoin))
            && let Some(breaks) = self.repair(planner, body, ends, searcher)
        {
            served.nodes = std::mem::take(&mut searcher.trail.expanded);
            if need == Some(Need::Repair) && breaks > 0 {
                served.repath = Some(RepathKind::Partial);
                if settings.audit_repairs {
                    searcher.find(planner, body, ends, u32::MAX);
                    served.nodes_in_full = std::mem::take(&mut searcher.trail.expanded);
                }
            }
            return served;
        }

        let straight = Leg::between(body, ends.0, ends.1, 0).map(|leg| [leg]);
        let legs = match &straight {
            Some(legs) => Some(&legs[..]),
            None => searcher.find(planner, body, ends, u32::MAX),
        };
        let replace = need != Some(Need::Shortcut)
            || legs.is_some_and(|legs| {
                cost_of(ends.0, legs.iter().copied()) + WORTHWHILE < cost_of(ends.0, self.legs())
            });
        match legs {
            Some(legs) if replace => self.set_legs(ends.0, legs),
            Some(_) => {}
            None => self.fail(),
        }
        if straight.is_some() && replace {
            self.path = None;
        }
        self.note_planned(body, searcher, replace);
        let announced = replace && matches!(need, Some(Need::Repair | Need::Shortcut));
        served.repath = (announced && self.has_path()).then_some(RepathKind::Full);
        served.nodes = std::mem::take(&mut searcher.trail.expanded);
        served
    }

    /// Takes a path from the searcher's field, if that has got as far as the walker.
    pub(in crate::nav) fn serve_from_field(
        &mut self,
        body: Body,
        (from, end): (Vec2, Vec2),
        searcher: &mut Searcher,
    ) {
        if let Some(legs) = searcher.descend_field(body, from, end) {
            self.set_legs(from, legs);
            self.note_planned(body, searcher, true);
            self.need = None;
        }
    }

    fn note_planned(&mut self, body: Body, searcher: &Searcher, is_new: bool) {
        let Some(path) = &mut self.path else { return };
        let now = body.layer.history.now;
        (path.planned, path.drift) = (now, 0.0);
        path.detours.clone_from(&searcher.trail.detours);
        if is_new {
            (path.swept, path.swept_for_walls) = (now, now);
        }
    }
}
