//! A* over the portals between chunks.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use throng_protocol::Cell;
use throng_protocol::internal::CHUNK_CELLS;

use super::Trail;
use crate::nav::cost::{PLAIN, STEP, after, least_cost, step_cost};
use crate::nav::layer::{Field, Graph, Layer, NO_WAY, SIDE, chunk_of, origin_of};

/// The estimate is raised by one part in this many. That spares most of the search, and smoothing
/// wins back nearly all that it adds to a path.
const GREED: u32 = 5;
/// Stands for the parent of a portal that is reached straight from the start.
const START: u32 = u32::MAX;

/// The cheapest known way across one portal.
#[derive(Clone, Copy)]
struct Visit {
    cost: u32,
    parent: u32,
    /// The chunk that it leaves, and the portal's number in that chunk.
    chunk: (u16, u16),
    portal: u8,
    side: u8,
    ordinal: u8,
    settled: bool,
}

impl Visit {
    fn chunk(self) -> Cell {
        Cell::new(self.chunk.0.into(), self.chunk.1.into())
    }
}

#[derive(Default)]
pub(super) struct FarSearch {
    /// For each portal of the map, where its visit is, if that visit's `owners` entry agrees. So
    /// nothing needs clearing, and what a search touches lies close together.
    places: Vec<u32>,
    owners: Vec<u32>,
    visits: Vec<Visit>,
    frontier: BinaryHeap<Reverse<u64>>,
    /// Barred chunks that were entered, with the least that a way through each could cost.
    bars: Vec<(usize, u32)>,
    chain: Vec<Visit>,
}

impl FarSearch {
    /// Finds a way between two open nodes, unless all seem to cost more than `bound`.
    pub fn find(
        &mut self,
        layer: &Layer,
        start: Cell,
        goal: Cell,
        bound: u32,
        trail: &mut Trail,
    ) -> bool {
        self.begin(layer);
        let (first, last) = (chunk_of(start), chunk_of(goal));
        let (first_graph, last_graph) = (layer.graph(first), layer.graph(last));
        let direct = (first == last).then(|| layer.field_to(goal));
        trail.expanded += if direct.is_some() { CHUNK_CELLS as u32 } else { 1 };
        let direct_cost =
            direct.as_ref().and_then(|field| descend(layer, last_graph, field, start));
        // The cheapest whole way so far, and the visit by which it enters the goal's chunk.
        let mut best = direct_cost.map(|cost| (cost, START));

        let exits = first_graph.portals.iter().zip(&first_graph.fields).map(|(portal, field)| {
            descend(layer, first_graph, field, start).map_or(NO_WAY, |cost| cost + portal.crossing)
        });
        self.leave(layer, (first, first_graph), (START, 0), exits, goal);
        self.note_bar(layer, (first, first_graph), 0);

        while let Some(Reverse(key)) = self.frontier.pop() {
            let (rank, place) = ((key >> 32) as u32, key as u32);
            if rank >= best.map_or(bound.saturating_add(bound / GREED), |best| best.0)
                && rank < u32::MAX
            {
                break;
            }
            if std::mem::replace(&mut self.visits[place as usize].settled, true) {
                continue;
            }
            trail.expanded += 1;
            let visit = self.visits[place as usize];
            let (chunk, graph, entry) = entered(layer, visit);
            if chunk == last
                && let Some(rest) = descend(layer, graph, &graph.fields[entry], goal)
            {
                let way = (visit.cost.saturating_add(rest), place);
                best = Some(best.map_or(way, |best| best.min(way)));
            }
            let costs = graph.costs_from(entry).iter().copied();
            self.leave(layer, (chunk, graph), (place, visit.cost), costs, goal);
            self.note_bar(layer, (chunk, graph), rank - (rank - visit.cost) / (GREED + 1));
        }

        let Some((cost, place)) = best else { return false };
        let worthwhile = |bar: &&(usize, u32)| bar.1.saturating_add(2 * STEP) < cost;
        self.bars.iter().filter(worthwhile).for_each(|bar| trail.detours.add(bar.0));
        self.trace(layer, (start, goal), place, direct.as_ref(), &mut trail.nodes);
        true
    }

    fn begin(&mut self, layer: &Layer) {
        let portals = layer.chunks() * 2 * SIDE as usize;
        if self.places.len() < portals {
            self.places = vec![0; portals];
        }
        self.owners.clear();
        self.visits.clear();
        self.frontier.clear();
        self.bars.clear();
    }

    /// Offers each portal of a chunk a way across it, which costs so much more than `so_far`.
    #[inline]
    fn leave(
        &mut self,
        layer: &Layer,
        (chunk, graph): (Cell, &Graph),
        (parent, so_far): (u32, u32),
        costs: impl Iterator<Item = u32>,
        goal: Cell,
    ) {
        // A border belongs to the chunk west or north of it. Most have only a first portal, so those
        // are numbered together.
        let [own, west, north] = [chunk, chunk.offset(-1, 0), chunk.offset(0, -1)];
        let border = |owner: Cell, axis: usize| layer.index(owner).wrapping_mul(2) | axis;
        let borders = [border(own, 0), border(west, 0), border(own, 1), border(north, 1)];
        let origin = origin_of(chunk);
        for (number, (portal, cost)) in graph.portals.iter().zip(costs).enumerate() {
            if cost == NO_WAY {
                continue;
            }
            let (side, ordinal, cost) = (portal.side, portal.ordinal, so_far.saturating_add(cost));
            let id = usize::from(ordinal) * 2 * layer.chunks() + borders[usize::from(side & 3)];
            let mut place = self.places[id] as usize;
            let known = self.owners.get(place) == Some(&(id as u32));
            if known && (self.visits[place].settled || self.visits[place].cost <= cost) {
                continue;
            }
            let (chunk, number) = ((chunk.x as u16, chunk.y as u16), number as u8);
            let visit =
                Visit { cost, parent, chunk, portal: number, side, ordinal, settled: false };
            if known {
                self.visits[place] = visit;
            } else {
                place = self.visits.len();
                self.places[id] = place as u32;
                self.owners.push(id as u32);
                self.visits.push(visit);
            }
            let rest =
                least_cost(origin.offset(portal.across.0.into(), portal.across.1.into()), goal);
            let rank = cost.saturating_add(rest + rest / GREED);
            self.frontier.push(Reverse(u64::from(rank) << 32 | place as u64));
        }
    }

    #[inline]
    fn note_bar(&mut self, layer: &Layer, (chunk, graph): (Cell, &Graph), least: u32) {
        if graph.is_barred {
            self.bars.push((layer.index(chunk), least));
        }
    }

    /// Writes out every node of the way that enters the goal's chunk by the visit at `place`.
    fn trace(
        &mut self,
        layer: &Layer,
        (start, goal): (Cell, Cell),
        place: u32,
        direct: Option<&Field>,
        nodes: &mut Vec<Cell>,
    ) {
        let visit_at = |place: u32| self.visits.get(place as usize).copied();
        self.chain.clear();
        self.chain.extend(std::iter::successors(visit_at(place), |visit| visit_at(visit.parent)));
        nodes.clear();
        nodes.push(start);
        let descend = |nodes: &mut Vec<Cell>, field: &Field| {
            let from = nodes[nodes.len() - 1];
            nodes.extend(field.steps(from).map(|(node, step)| after(node, step)));
        };
        for visit in self.chain.iter().rev() {
            descend(nodes, &layer.graph(visit.chunk()).fields[usize::from(visit.portal)]);
            nodes.push(after(nodes[nodes.len() - 1], visit.side.into()));
        }
        if let Some(&visit) = self.chain.first() {
            let ((_, graph, entry), known) = (entered(layer, visit), nodes.len());
            nodes.extend(graph.fields[entry].steps(goal).map(|(node, _)| node));
            nodes[known..].reverse();
        } else if let Some(field) = direct {
            descend(nodes, field);
        }
    }
}

/// The chunk that a visit enters, its graph, and the portal's number there.
#[inline]
fn entered(layer: &Layer, visit: Visit) -> (Cell, &Graph, usize) {
    let chunk = after(visit.chunk(), visit.side.into());
    let graph = layer.graph(chunk);
    (chunk, graph, usize::from(graph.firsts[usize::from(visit.side ^ 1)] + visit.ordinal))
}

/// The cost of following a field from a node of its chunk.
fn descend(layer: &Layer, graph: &Graph, field: &Field, from: Cell) -> Option<u32> {
    let weight = |node, step| if graph.is_plain { PLAIN } else { layer.step_weight(node, step) };
    let costs = field.steps(from).filter_map(|(node, step)| step_cost(step, weight(node, step)));
    field.reaches(from).then(|| costs.sum())
}
