//! Turns a chain of nodes into a few straight legs.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use throng_protocol::Cell;

use crate::space::map::Passage;
use crate::space::nav::agent::Agent;
use crate::space::nav::cost::STEP;
use crate::space::nav::graph::{SIDE, Version, centre_of};

/// A straight part of a path, on the floor of its end. It starts where the last one ends, or where
/// a link leads from there.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::space::nav) struct Leg {
    pub end: Vec2,
    /// What it was planned to cost beyond its length.
    pub toll: u32,
    /// The graph's version when it was last known to be good.
    pub checked: Version,
    /// That link. The leg that is being walked never has one.
    pub via: Option<Passage>,
}

impl Leg {
    /// One that pays no toll, and is taken to be good.
    #[inline]
    pub fn to(agent: Agent, end: Vec2) -> Leg {
        Leg { end, toll: 0, checked: agent.graph.history.now, via: None }
    }

    /// The leg between two points, if the body can walk it for a toll of at most `allowance`.
    #[inline]
    pub fn between(agent: Agent, from: Vec2, end: Vec2, allowance: u32) -> Option<Leg> {
        Leg::with_margin(agent, (from, end), agent.margin(), allowance)
    }

    #[inline]
    pub fn with_margin(
        agent: Agent,
        (from, end): (Vec2, Vec2),
        margin: f32,
        allowance: u32,
    ) -> Option<Leg> {
        agent.on_one_floor(from, end, |from, end| {
            Some(Leg {
                toll: agent.graph.walk(from, end, margin, allowance)?,
                ..Leg::to(agent, end)
            })
        })
    }

    /// Where its line starts, after a leg that ends at `corner`.
    #[inline]
    pub fn start(self, agent: Agent, corner: Vec2) -> Vec2 {
        let landing = |via| agent.graph.hop_over(via).map_or(self.end, |hop| centre_of(hop.to));
        agent.onto(self.via.map_or(corner, landing), self.end)
    }

    /// Where its link leads, if it has one, and its end, in metres.
    pub fn places(self, agent: Agent) -> impl Iterator<Item = Vec3> {
        self.corners(agent).map(move |point| agent.place(point))
    }

    /// The same in nodes.
    pub fn corners(self, agent: Agent) -> impl Iterator<Item = Vec2> + use<> {
        let landing = self.via.map(|_| self.start(agent, self.end));
        landing.into_iter().chain([self.end])
    }

    /// What its link costs, in steps over normal ground; infinite if that cannot be crossed.
    #[inline]
    pub fn fare(self, agent: Agent) -> f32 {
        let fare =
            |via| agent.graph.hop_over(via).map_or(f32::INFINITY, |hop| (hop.cost / STEP) as f32);
        self.via.map_or(0.0, fare)
    }

    /// The same leg with another end, if that costs no more toll than `allowance`.
    #[inline]
    pub fn swung(self, agent: Agent, corner: Vec2, end: Vec2, allowance: u32) -> Option<Leg> {
        Some(Leg {
            via: self.via,
            ..Leg::between(agent, self.start(agent, corner), end, allowance)?
        })
    }

    /// One leg in place of this and the next, if that costs no more toll.
    #[inline]
    pub fn merged(self, agent: Agent, corner: Vec2, next: Leg) -> Option<Leg> {
        let allowance = self.toll.saturating_add(next.toll);
        next.via.is_none().then(|| self.swung(agent, corner, next.end, allowance))?
    }
}

/// What some legs cost, in steps over normal ground.
pub(in crate::space::nav) fn cost_of(
    agent: Agent,
    mut from: Vec2,
    legs: impl IntoIterator<Item = Leg>,
) -> f32 {
    let length = |leg: Leg| {
        let start = leg.start(agent, std::mem::replace(&mut from, leg.end));
        start.distance(leg.end) + leg.toll as f32 / STEP as f32 + leg.fare(agent)
    };
    legs.into_iter().map(length).sum()
}

/// Drops each corner that the body can cut.
pub(in crate::space::nav) fn tighten(agent: Agent, mut from: Vec2, legs: &mut Vec<Leg>) {
    legs.dedup_by(|next, leg| {
        let merged = leg.merged(agent, from, *next);
        match merged {
            Some(merged) => *leg = merged,
            None => from = leg.end,
        }
        merged.is_some()
    });
}

#[derive(Default)]
pub(super) struct Smoother {
    whole: Vec<Leg>,
    /// Those of one walk between links.
    legs: Vec<Leg>,
    /// The toll from the start to each node; empty if there is none.
    tolls: Vec<u32>,
}

impl Smoother {
    /// No leg pays more toll than the nodes that it replaces, so none cuts through a fire that the
    /// search went round. `from` and `to` lie in the first node and the last.
    pub fn smooth(&mut self, agent: Agent, nodes: &[Cell], from: Vec2, to: Vec2) -> &[Leg] {
        let graph = agent.graph;
        let link_between = |a: Cell, b: Cell| {
            let sides = [Cell::new(a.x, b.y), Cell::new(b.x, a.y)];
            let is_step =
                super::apart(a, b) <= 1 && sides.into_iter().all(|side| graph.open.has(side));
            if is_step { None } else { graph.hop_between(a, b)?.via }
        };
        self.whole.clear();
        let (mut first, mut from, mut via) = (0, from, None);
        for index in (1..nodes.len()).take_while(|_| graph.has_links()) {
            if let Some(link) = link_between(nodes[index - 1], nodes[index]) {
                self.add_walk(
                    agent,
                    &nodes[first..index],
                    (from, centre_of(nodes[index - 1])),
                    via,
                );
                (first, from, via) = (index, centre_of(nodes[index]), Some(link));
            }
        }
        self.add_walk(agent, &nodes[first..], (from, to), via);
        &self.whole
    }

    fn add_walk(
        &mut self,
        agent: Agent,
        nodes: &[Cell],
        (from, to): (Vec2, Vec2),
        via: Option<Passage>,
    ) {
        let (graph, last) = (agent.graph, nodes.len().max(2) - 1);
        let point = |index: usize| match index {
            0 => from,
            _ if index == last => to,
            _ => centre_of(nodes[index]),
        };
        self.tolls.clear();
        if !nodes.iter().all(|&node| graph.plain.has(node)) {
            self.tolls.push(0);
            for index in 0..last {
                let (a, b) = (point(index), point(index + 1));
                let toll = graph.walk(a, b, agent.margin(), u32::MAX).unwrap_or(0);
                // The extra 1 makes up for rounding down.
                self.tolls.push(self.tolls[index].saturating_add(toll + u32::from(toll > 0)));
            }
        }
        let toll = |a: usize, b: usize| self.tolls.get(b).map_or(0, |sum| sum - self.tolls[a]);

        self.legs.clear();
        let mut corner = 0;
        while corner < last {
            let start = point(corner);
            let reach =
                |index: usize| Leg::between(agent, start, point(index), toll(corner, index));
            let step = Leg { toll: toll(corner, corner + 1), ..Leg::to(agent, point(corner + 1)) };
            let leg;
            (corner, leg) = furthest((corner + 1, step), SIDE as usize, last, reach);
            self.legs.push(leg);
        }
        draw_in_corners(agent, from, &mut self.legs);
        tighten(agent, from, &mut self.legs);
        self.legs[0].via = via;
        self.whole.append(&mut self.legs);
    }
}

/// Going as far as can be seen overshoots whatever bends the path. This draws each corner back
/// along its leg, the last first, for as long as the next corner stays in view.
fn draw_in_corners(agent: Agent, from: Vec2, legs: &mut [Leg]) {
    for index in (1..legs.len()).rev() {
        let (leg, next) = (legs[index - 1], legs[index]);
        if leg.toll > 0 || next.toll > 0 {
            continue;
        }
        let start = leg.start(agent, index.checked_sub(2).map_or(from, |before| legs[before].end));
        let length = (start - leg.end).abs().max_element();
        let stride = (start - leg.end) / length;
        let place = |back: usize| centre_of(Cell::containing(leg.end + stride * back as f32));
        let in_view = |back: usize| agent.sees(place(back), next.end).map(drop);
        let (back, ()) = furthest((0, ()), 2, length as usize, in_view);
        // The middle of a node is a little off the old line, which may put it out of sight.
        let places = (back.saturating_sub(3) + 1..=back).rev().map(place);
        let ends =
            { places }.find_map(|at| Some((agent.sees(start, at)?, agent.sees(at, next.end)?)));
        (legs[index - 1].end, legs[index].end) = ends.unwrap_or((leg.end, next.end));
    }
}

/// Gallops, then bisects, from an index that is known to be in reach toward `last`.
#[inline]
fn furthest<T>(
    mut good: (usize, T),
    mut stride: usize,
    last: usize,
    reach: impl Fn(usize) -> Option<T>,
) -> (usize, T) {
    let mut bad = last + 1;
    while good.0 + 1 < bad {
        let index = if bad > last { (good.0 + stride).min(last) } else { good.0.midpoint(bad) };
        match reach(index) {
            Some(found) => (good, stride) = ((index, found), stride * 2),
            None => bad = index,
        }
    }
    good
}
