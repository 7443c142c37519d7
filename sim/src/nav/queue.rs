//! The planner's queue, and its budget.
//!
//! Requests are served in waves. Who is in a wave depends only on the work that the waves before it
//! counted, so the result is the same on any number of threads.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;
use rayon::prelude::*;
use throng_protocol::{Cell, EntityId, RepathKind, Tick};

use super::route::{Need, Priority, Route, Served};
use super::search::Searcher;
use super::{Nav, Planner};
use crate::map::Map;

/// What a request costs besides its search, in nodes.
const OVERHEAD_NODES: u64 = 8;
/// A wave is expected to take no more than one part in this many of a tick's budget, so that a bad
/// guess overspends by little.
const WAVES: u64 = 4;
/// Shortcuts are sought only while less than one part in this many of the budget is spent.
const SHORTCUT_SHARE: u64 = 3;
/// This many who want one goal in one wave share a field.
const FIELD_QUORUM: usize = 4;

/// An enemy whose route wants the planner.
#[derive(Clone, Copy, Debug)]
pub struct Asker {
    /// Its place among the routes, which may differ from tick to tick.
    pub row: u32,
    /// Breaks ties, so that the order of the askers does not matter.
    pub id: EntityId,
    /// Where it stands.
    pub at: Vec2,
}

/// A path was planned again because the map changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Notice {
    /// The asker's row.
    pub row: u32,
    /// How much of it.
    pub kind: RepathKind,
}

/// A place in the queue; the greatest is served first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    is_needed: bool,
    priority: Priority,
    /// Repairs are cheap, and their walkers are heading for trouble.
    is_repair: bool,
    waited_ticks: u32,
    id: Reverse<EntityId>,
    asker: u32,
}

struct Job {
    asker: Asker,
    route: Route,
    need: Need,
    waited_ticks: u32,
    /// Those with the same key may share a field.
    key: Option<(usize, Cell)>,
    ends: Option<(Vec2, Vec2)>,
    served: Served,
    /// The nodes of a field, on the first job that it was grown for.
    field_nodes: Option<u32>,
}

impl Nav {
    /// Serves as many askers as the budget allows, and adds a notice for each repath.
    pub fn plan(
        &mut self,
        map: &Map,
        tick: Tick,
        routes: &mut [Route],
        askers: &[Asker],
        notices: &mut Vec<Notice>,
    ) {
        self.plan_and_tell(map, tick, routes, askers, notices, |_, _| {});
    }

    /// As [`Nav::plan`], and tells `on_work` where each who was served stood, and its nodes.
    pub(crate) fn plan_and_tell(
        &mut self,
        map: &Map,
        tick: Tick,
        routes: &mut [Route],
        askers: &[Asker],
        notices: &mut Vec<Notice>,
        on_work: impl Fn(Vec2, u32),
    ) {
        let ticket = |(asker, &Asker { row, id, .. }): (u32, &Asker)| {
            let (need, priority, waited_ticks) = routes.get(row as usize)?.request(tick)?;
            let (is_needed, is_repair) = (need != Need::Shortcut, need < Need::Path);
            Some(Ticket { is_needed, priority, is_repair, waited_ticks, id: Reverse(id), asker })
        };
        let mut queue: BinaryHeap<Ticket> = (0..).zip(askers).filter_map(ticket).collect();
        let budget = u64::from(self.settings.nodes_per_tick).max(1);
        let (mut spent, mut wave) = (0, Vec::new());
        loop {
            let mut expected = spent;
            while let Some(&ticket) = queue.peek() {
                let limit = if ticket.is_needed { budget } else { budget.div_ceil(SHORTCUT_SHARE) };
                if expected >= limit.min(spent + budget.div_ceil(WAVES)) {
                    break;
                }
                queue.pop();
                let asker = askers[ticket.asker as usize];
                if let Some(job) = self.job(map, asker, &mut routes[asker.row as usize], tick) {
                    expected += self.guess_nodes(map, &job);
                    wave.push(job);
                }
            }
            if wave.is_empty() {
                break;
            }
            wave.sort_by_key(|job| job.key);
            wave.par_chunk_by_mut(|a, b| a.key.is_some() && a.key == b.key)
                .for_each(|group| Searcher::with(|searcher| self.serve(map, group, searcher)));
            for job in wave.drain(..) {
                let nodes = job.served.nodes + job.field_nodes.unwrap_or(0);
                spent += OVERHEAD_NODES + u64::from(nodes);
                on_work(job.asker.at, nodes);
                self.tally.count(job.need, job.waited_ticks, job.served, job.field_nodes);
                notices.extend(job.served.repath.map(|kind| Notice { row: job.asker.row, kind }));
                routes[job.asker.row as usize] = job.route;
            }
        }
        self.tally.set_waiting(queue.iter().filter(|ticket| ticket.is_needed).count());
    }

    /// Takes a route out of its row, for as long as its wave lasts.
    fn job(&self, map: &Map, asker: Asker, route: &mut Route, tick: Tick) -> Option<Job> {
        let (need, _, waited_ticks) = route.request(tick)?;
        let goal = self.body(map, route.profile()).in_nodes(route.goal()?);
        let layer = self.builds[usize::from(route.profile().0)].layer;
        let may_share = need == Need::Path && self.settings.planner == Planner::Hierarchical;
        let key = may_share.then(|| (layer, Cell::containing(goal)));
        let (route, served) = (std::mem::take(route), Served::default());
        Some(Job { asker, route, need, waited_ticks, key, ends: None, served, field_nodes: None })
    }

    fn guess_nodes(&self, map: &Map, job: &Job) -> u64 {
        let goal = job.route.goal().filter(|_| job.need >= Need::Path).unwrap_or(job.asker.at);
        let cells = u64::from((goal.distance(job.asker.at) / map.cell_size()) as u16);
        let area_per_node = if self.settings.planner == Planner::Exact { 4 } else { 512 };
        4 * OVERHEAD_NODES + cells * cells / area_per_node
    }

    /// Serves a lone job, or several that have one goal.
    fn serve(&self, map: &Map, group: &mut [Job], searcher: &mut Searcher) {
        for job in &mut *group {
            job.ends = job.route.ends(self.body(map, job.route.profile()), job.asker.at);
        }
        if group.len() >= FIELD_QUORUM {
            self.share_field(map, group, searcher);
        }
        for job in group.iter_mut().filter(|job| job.route.wants_planner()) {
            let body = self.body(map, job.route.profile());
            job.served = job.route.serve(&self.settings, body, job.ends, searcher);
        }
    }

    fn share_field(&self, map: &Map, group: &mut [Job], searcher: &mut Searcher) {
        let Some(goal) = group.iter().find_map(|job| Some(Cell::containing(job.ends?.1))) else {
            return;
        };
        let in_reach = |job: &Job| {
            job.ends.filter(|&(from, end)| {
                Cell::containing(end) == goal
                    && Searcher::is_in_field_reach(Cell::containing(from), goal)
            })
        };
        let starts = group.iter().filter_map(in_reach).map(|(from, _)| Cell::containing(from));
        let starts: Vec<Cell> = starts.collect();
        if starts.len() < FIELD_QUORUM {
            return;
        }
        searcher.grow_field(self.body(map, group[0].route.profile()).layer, goal, &starts);
        group[0].field_nodes = Some(std::mem::take(&mut searcher.trail.expanded));
        for job in group {
            if let Some(ends) = in_reach(job) {
                job.route.serve_from_field(self.body(map, job.route.profile()), ends, searcher);
            }
        }
    }
}
