//! The map as one kind of body finds it.
//!
//! A graph is a grid of *nodes*. Node (x, y) is the place where a body's square has cell (x, y) as
//! its first, so for a body no wider than a cell, nodes are simply cells. Everything in a graph is
//! measured in nodes.

mod bitmap;
mod body_class;
mod components;
mod history;
mod hops;
mod line;
mod portals;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use glam::Vec2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use throng_protocol::Cell;
use throng_protocol::internal::{CHUNK_CELLS, CHUNK_SIDE};

use self::bitmap::Bitmap;
pub(super) use self::body_class::{BodyClass, MAX_WIDTH};
use self::body_class::{ChunkNodes, Weights};
use self::components::Components;
use self::history::ChunkChange;
pub(super) use self::history::{History, Stamps, Version};
pub(super) use self::hops::Hop;
use self::hops::Hops;
pub(super) use self::line::{THIN, crossings};
use self::portals::WeightWindow;
pub(super) use self::portals::{Field, NO_WAY, PortalGraph, PortalGraphCache};
use super::cost::{CLOSED, PLAIN, STEPS, after, legal_steps, step_weight};
use crate::space::chunks::{ByChunk, Window, slot_of};
pub(super) use crate::space::chunks::{SIDE, chunk_of, origin_of};
use crate::space::map::{Changes, Map, cells_between};

/// The middle of a node.
#[inline]
pub(super) fn centre_of(node: Cell) -> Vec2 {
    node.corner() + 0.5
}

/// It is built when a search first needs it, so a fire that no search meets costs little.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct LazyPortals {
    #[serde(skip)]
    graph: OnceLock<Arc<PortalGraph>>,
}

#[derive(Clone, Debug)]
pub(super) struct BodyClassGraph {
    pub kind: BodyClass,
    /// Where a body fits.
    pub open: Bitmap,
    /// Where it fits at no extra cost.
    pub plain: Bitmap,
    pub components: Components,
    pub history: History,
    hops: Hops,
    last_chunk: Cell,
    /// The chunks that have stamps of their own in the history. All others share one more.
    at_hand: Window,
    weights: ByChunk<Option<Weights>>,
    portal_graphs: ByChunk<LazyPortals>,
    portal_cache: Arc<PortalGraphCache>,
}

impl BodyClassGraph {
    pub fn new(map: &Map, kind: BodyClass, portal_cache: Arc<PortalGraphCache>) -> BodyClassGraph {
        let last_node = map.last_cell();
        let last_chunk = chunk_of(Cell::new(last_node.x.max(0), last_node.y.max(0)));
        let all = Window::between(Cell::new(0, 0), last_chunk);
        let chunks = Vec::from_iter(all.chunks());
        let fresh: Vec<ChunkNodes> = chunks.par_iter().map(|&at| kind.nodes_of(map, at)).collect();
        let mut open = Bitmap::new(all, all);
        let mut plain = open.clone();
        for (&chunk, nodes) in chunks.iter().zip(&fresh) {
            open.put(chunk, &nodes.open);
            plain.put(chunk, &nodes.plain);
        }
        let mut graph = BodyClassGraph {
            kind,
            hops: Hops::default(),
            components: Components::new(&open, last_chunk),
            open,
            plain,
            history: History::new(chunks.len()),
            last_chunk,
            at_hand: all,
            weights: ByChunk::new(all, fresh.into_iter().map(|nodes| nodes.weights).collect()),
            portal_graphs: ByChunk::filled(all, LazyPortals::default()),
            portal_cache,
        };
        graph.find_hops(map, &chunks);
        graph.label(&[], &chunks);
        map.grid_at_hand().into_iter().for_each(|at_hand| graph.fold(all, at_hand));
        graph
    }

    fn fold(&mut self, all: Window, at_hand: Window) {
        (self.at_hand, self.history) = (at_hand, History::new(at_hand.count() + 1));
        [self.open, self.plain] = [&self.open, &self.plain].map(|nodes| nodes.folded(all, at_hand));
        self.weights = self.weights.folded(&[at_hand]);
        self.portal_graphs = self.portal_graphs.folded(&[at_hand]);
        self.hops.fold(at_hand);
        self.components.fold();
    }

    /// Folds what is not at hand, and has not been looked at since the last call.
    pub fn fold_idle(&mut self) {
        self.open.fold_idle();
        self.plain.fold_idle();
        self.weights.fold_idle();
        self.portal_graphs.fold_idle();
        self.hops.fold_idle();
        self.components.fold_idle();
    }

    /// Catches up with chunks whose open nodes have changed, and with those whose hops may have.
    fn label(&mut self, reshaped: &[Cell], rehopped: &[Cell]) {
        self.components.update(&self.open, (reshaped, rehopped), |chunk| {
            self.hops.of(chunk).iter().map(|hop| ([hop.node, hop.to], hop.cost != NO_WAY))
        });
    }

    /// Surveys the changed chunks again, and notes how they changed.
    pub fn update(&mut self, map: &Map, changes: &Changes) {
        let reach = 1 - self.kind.width;
        let touched =
            |&(low, high): &(Cell, Cell)| self.chunks_over(low.offset(reach, reach), high);
        let mut chunks: Vec<Cell> = changes.bounds().iter().flat_map(touched).collect();
        chunks.sort_unstable();
        chunks.dedup();
        let fresh = chunks.par_iter().with_min_len(64).map(|&at| self.kind.nodes_of(map, at));
        let fresh: Vec<ChunkNodes> = fresh.collect();

        let (version, mut reshaped) = (self.history.now.saturating_add(1), Vec::new());
        for (&chunk, nodes) in chunks.iter().zip(fresh) {
            let shift = self.replace(chunk, nodes);
            self.history.record(version, self.index(chunk), chunk, shift);
            if shift.closed || shift.opened {
                reshaped.push(chunk);
            }
        }
        self.renew_seams(map, &chunks);
        let links =
            self.links_near(map, &reshaped).into_iter().chain(changes.links().iter().copied());
        let relinked = self.renew_links(map, links);
        for &(chunk, shift) in &relinked {
            self.history.record(version, self.index(chunk), chunk, shift);
        }
        if !(reshaped.is_empty() && relinked.is_empty()) {
            let twins =
                reshaped.iter().flat_map(|&chunk| map.twin_chunks(chunk)).map(|twin| twin.0);
            self.label(&reshaped, &Vec::from_iter(twins.chain(relinked.iter().map(|end| end.0))));
        }
    }

    /// Puts a chunk's new nodes in place, and drops the portal graphs that they outdate.
    fn replace(&mut self, chunk: Cell, new: ChunkNodes) -> ChunkChange {
        let mut shift = ChunkChange::default();
        let (open, plain) = (self.open.block(chunk), self.plain.block(chunk));
        let mut differing = [0; CHUNK_SIDE];
        for y in 0..CHUNK_SIDE {
            shift.closed |= open[y] & !new.open[y] != 0;
            shift.opened |= new.open[y] & !open[y] != 0;
            shift.rose |= shift.closed || plain[y] & !new.plain[y] != 0;
            shift.fell |= shift.opened || new.plain[y] & !plain[y] != 0;
            differing[y] = open[y] ^ new.open[y] | plain[y] ^ new.plain[y];
        }
        if let (Some(old), Some(new)) = (&self.weights[chunk], &new.weights) {
            for slot in (0..CHUNK_CELLS).filter(|&slot| old[slot] != new[slot]) {
                shift.rose |= new[slot] > old[slot];
                shift.fell |= new[slot] < old[slot];
                differing[slot / CHUNK_SIDE] |= 1 << (slot % CHUNK_SIDE);
            }
        }
        let columns = differing.iter().fold(0, |all, row| all | row);
        if columns == 0 {
            return shift;
        }
        self.open.put(chunk, &new.open);
        self.plain.put(chunk, &new.plain);
        self.weights[chunk] = new.weights;
        self.portal_graphs[chunk].graph.take();
        let borders = [columns >> (SIDE - 1), columns & 1, differing[CHUNK_SIDE - 1], differing[0]];
        for side in (0..4).filter(|&side| borders[side] != 0) {
            let beside = after(chunk, side);
            if self.clamp(beside) == beside {
                self.portal_graphs[beside].graph.take();
            }
        }
        shift
    }

    /// How many chunks are at hand.
    pub fn chunks(&self) -> usize {
        self.at_hand.count()
    }

    /// A chunk's number among those, counting row by row. All others have the next.
    #[inline]
    pub fn index(&self, chunk: Cell) -> usize {
        self.at_hand.place(chunk).unwrap_or(self.chunks())
    }

    /// The weight of a node that is on the map or next to it.
    #[inline(always)]
    pub fn weight(&self, node: Cell) -> u16 {
        if self.plain.has(node) {
            return PLAIN;
        }
        let weights = self.open.has(node).then(|| &self.weights[chunk_of(node)]);
        weights.and_then(Option::as_ref).map_or(CLOSED, |weights| weights[slot_of(node)])
    }

    /// The weight that a step from a node pays.
    #[inline]
    pub fn step_weight(&self, node: Cell, step: usize) -> u16 {
        step_weight(
            step,
            #[inline(always)]
            |dx, dy| self.weight(node.offset(dx, dy)),
        )
    }

    /// Calls `visit` with each neighbour that can step into an open node: the step from the node to
    /// that neighbour, and the weight that the step back pays.
    #[inline(always)]
    pub fn steps_into(&self, node: Cell, mut visit: impl FnMut(usize, u16)) {
        let open = self.open.around(node);
        let all_plain = open == self.plain.around(node);
        let mut steps = legal_steps(open);
        while steps != 0 {
            let step = steps.trailing_zeros() as usize % STEPS.len();
            steps &= steps - 1;
            visit(
                step,
                if all_plain { PLAIN } else { self.step_weight(after(node, step), step ^ 1) },
            );
        }
    }

    #[inline]
    pub fn portals(&self, chunk: Cell) -> &PortalGraph {
        self.portal_graphs[chunk]
            .graph
            .get_or_init(|| self.portal_cache.portals(&self.window(chunk)))
    }

    /// The cheapest ways to a node from the rest of its chunk.
    pub fn field_to(&self, node: Cell) -> Field {
        self.window(chunk_of(node)).field_to(node)
    }

    /// The latest changes to any chunk that the box between two nodes touches.
    pub fn stamps_over(&self, low: Cell, high: Cell) -> Stamps {
        let (low, high) = (self.clamp(chunk_of(low)), self.clamp(chunk_of(high)));
        if self.at_hand.place(low).and(self.at_hand.place(high)).is_none() {
            return Stamps { rose: self.history.now, fell: self.history.now };
        }
        let mut latest = Stamps::default();
        for y in low.y..=high.y {
            let row = self.index(Cell::new(low.x, y))..=self.index(Cell::new(high.x, y));
            for stamps in &self.history.chunks[row] {
                latest.rose = latest.rose.max(stamps.rose);
                latest.fell = latest.fell.max(stamps.fell);
            }
        }
        latest
    }

    /// The chunks of the map that the box between two nodes touches, or else the nearest.
    pub fn chunks_over(&self, low: Cell, high: Cell) -> impl Iterator<Item = Cell> + use<> {
        cells_between(self.clamp(chunk_of(low)), self.clamp(chunk_of(high)))
    }

    /// The memory that its bitmaps, regions, hops and the portals built so far take.
    pub fn size_bytes(&self) -> usize {
        let built = self.portal_graphs.near().iter().filter_map(|lazy| lazy.graph.get());
        let shared =
            BTreeMap::from_iter(built.map(|one| (Arc::as_ptr(one).addr(), one.size_bytes())));
        let tables = size_of_val(self.portal_graphs.near())
            + size_of_val(self.weights.near())
            + size_of_val(&*self.history.chunks);
        let parts = self.open.size_bytes()
            + self.plain.size_bytes()
            + self.components.size_bytes()
            + self.hops.size_bytes();
        shared.values().sum::<usize>() + tables + parts
    }

    /// Whether two graphs would answer every question alike.
    pub fn matches(&self, other: &BodyClassGraph) -> bool {
        let same_graph = |chunk| {
            self.hops(chunk) == other.hops(chunk)
                && self.portals(chunk) == other.portals(chunk)
                && self.hop_fields(chunk) == other.hop_fields(chunk)
        };
        (&self.open, &self.plain, &self.weights) == (&other.open, &other.plain, &other.weights)
            && self.components == other.components
            && cells_between(Cell::new(0, 0), self.last_chunk).all(same_graph)
    }

    fn clamp(&self, chunk: Cell) -> Cell {
        Cell::new(chunk.x.min(self.last_chunk.x).max(0), chunk.y.min(self.last_chunk.y).max(0))
    }

    fn window(&self, chunk: Cell) -> WeightWindow {
        let origin = origin_of(chunk);
        WeightWindow::new(|place| self.weight(origin.offset(place.x, place.y)))
    }
}
