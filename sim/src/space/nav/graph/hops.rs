//! The ways out of a chunk that do not cross its border: seams between floors, and off-mesh links.

use std::sync::{Arc, OnceLock};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_protocol::Cell;

use super::bitmap::Block;
use super::components::take_region;
use super::history::ChunkChange;
use super::{BodyClassGraph, Field, NO_WAY, centre_of, chunk_of, origin_of};
use crate::space::chunks::{ByChunk, Window};
use crate::space::map::{Link, LinkAccess, LinkId, Map, Passage, cells_between};
use crate::space::nav::cost::{STEP, least_cost};

/// A link's end may be this many metres from where a body could stand, on each axis.
const SNAP: f32 = 1.0;
const MAX_SNAP_CELLS: f32 = 8.0;
/// No link is worth more steps than this, so that sums stay within 32 bits.
const MAX_STEPS: f32 = 1e6;

/// A way from a node to one that is not beside it. Each has a counterpart that leads back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::space::nav) struct Hop {
    pub node: Cell,
    pub to: Cell,
    /// [`NO_WAY`] against a one-way link, and while a link is shut.
    pub cost: u32,
    /// `None` at a seam, where both nodes are the same place.
    pub via: Option<Passage>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct ChunkHops {
    all: Vec<Hop>,
    /// One toward each, built when a search first needs it.
    #[serde(skip)]
    fields: OnceLock<Box<[Field]>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Hops {
    /// `None` on a flat map with no link.
    by_chunk: Option<ByChunk<Option<Arc<ChunkHops>>>>,
    /// For each link, its hop from its start and from its end, if this body can use it.
    by_link: Vec<Option<[Hop; 2]>>,
    /// The hops that cost less than a straight walk would, such as teleports.
    shortcuts: Vec<Hop>,
}

impl Hops {
    pub fn size_bytes(&self) -> usize {
        let table = self.by_chunk.as_ref().map_or(&[][..], ByChunk::near);
        let fields =
            |chunk: &ChunkHops| chunk.fields.get().map_or(0, |fields| size_of_val(&**fields));
        let each = table.iter().flatten().map(|chunk| size_of_val(&*chunk.all) + fields(chunk));
        size_of_val(table) + each.sum::<usize>()
    }

    #[inline]
    fn chunk(&self, chunk: Cell) -> Option<&ChunkHops> {
        self.by_chunk.as_ref()?.get(chunk)?.as_deref()
    }

    #[inline]
    pub fn of(&self, chunk: Cell) -> &[Hop] {
        self.chunk(chunk).map_or(&[], |own| &own.all)
    }

    pub fn fold(&mut self, at_hand: Window) {
        self.by_chunk = self.by_chunk.as_ref().map(|table| table.folded(&[at_hand]));
    }

    pub fn fold_idle(&mut self) {
        self.by_chunk.iter_mut().for_each(ByChunk::fold_idle);
    }
}

impl BodyClassGraph {
    #[inline]
    pub fn hops(&self, chunk: Cell) -> &[Hop] {
        self.hops.of(chunk)
    }

    /// The cheapest ways to each of a chunk's hops.
    pub fn hop_fields(&self, chunk: Cell) -> &[Field] {
        let Some(own) = self.hops.chunk(chunk) else { return &[] };
        own.fields.get_or_init(|| self.window(chunk).fields_to(own.all.iter().map(|hop| hop.node)))
    }

    /// The cheapest hop that leads from one node to another.
    pub fn hop_between(&self, node: Cell, to: Cell) -> Option<&Hop> {
        self.hops(chunk_of(node))
            .iter()
            .find(|hop| (hop.node, hop.to) == (node, to) && hop.cost != NO_WAY)
    }

    /// The hop over a link, if this body can cross it that way now.
    pub fn hop_over(&self, passage: Passage) -> Option<Hop> {
        let [hop, _] = passage.order((*self.hops.by_link.get(passage.link().0 as usize)?)?);
        (hop.cost != NO_WAY).then_some(hop)
    }

    pub fn has_links(&self) -> bool {
        self.kind.links != LinkAccess::NONE
    }

    pub fn shortcuts(&self) -> &[Hop] {
        &self.hops.shortcuts
    }

    pub(super) fn find_hops(&mut self, map: &Map, chunks: &[Cell]) {
        if map.has_height() || map.links().len() > 0 {
            self.hops.by_chunk = Some(ByChunk::filled(map.chunks(), None));
            self.hops.by_link = vec![None; map.links().len()];
            self.renew_seams(map, chunks);
            self.renew_links(map, map.links().map(|(id, _)| id));
        }
    }

    /// Catches up with chunks whose nodes have changed.
    pub(super) fn renew_seams(&mut self, map: &Map, changed: &[Cell]) {
        let twins = changed.iter().flat_map(|&chunk| map.twin_chunks(chunk)).map(|twin| twin.0);
        let mut chunks = Vec::from_iter(twins.chain(changed.iter().copied()));
        chunks.sort_unstable();
        chunks.dedup();
        for chunk in chunks {
            let seams = self.seams(map, chunk);
            if !(seams.is_empty() && self.hops(chunk).is_empty()) {
                self.edit_hops(chunk, |hop| hop.via.is_none(), seams);
            }
        }
    }

    /// One hop in the middle of each patch of nodes that a chunk shares with another floor. Those
    /// that are not plain make patches of their own, so that a path need not hop in a fire.
    fn seams(&self, map: &Map, chunk: Cell) -> Vec<Hop> {
        let mut seams = Vec::new();
        for (twin, shared) in map.twin_chunks(chunk) {
            let [open, plain] = [&self.open, &self.plain].map(|nodes| -> Block {
                let (own, other) = (nodes.block(chunk), nodes.block(*twin));
                std::array::from_fn(|y| own[y] & other[y] & shared[y])
            });
            for mut left in [plain, std::array::from_fn(|y| open[y] & !plain[y])] {
                while let Some(patch) = take_region(&mut left) {
                    let (x, y) = middle_of(&patch);
                    let [node, to] = [chunk, *twin].map(|chunk| origin_of(chunk).offset(x, y));
                    seams.push(Hop { node, to, cost: 1, via: None });
                }
            }
        }
        seams
    }

    /// The links that have an end near any of some chunks, which are in order.
    pub(super) fn links_near(&self, map: &Map, chunks: &[Cell]) -> Vec<LinkId> {
        let mut columns =
            Vec::from_iter(chunks.iter().map(|&chunk| chunk_of(map.column_of(origin_of(chunk)))));
        columns.sort_unstable();
        let reach = self.snap_cells(map) + self.kind.width;
        let is_near = |end: &Vec3| {
            let at = map.column_at(end.truncate());
            let mut near = cells_between(
                chunk_of(at.offset(-reach, -reach)),
                chunk_of(at.offset(reach, reach)),
            );
            near.any(|chunk| columns.binary_search(&chunk).is_ok())
        };
        let links = map
            .links()
            .take_while(|_| !chunks.is_empty())
            .filter(|(_, link)| link.ends.iter().any(is_near));
        links.map(|(id, _)| id).collect()
    }

    /// Finds the hops of some links again, and says how that changed which chunks.
    pub(super) fn renew_links(
        &mut self,
        map: &Map,
        ids: impl Iterator<Item = LinkId>,
    ) -> Vec<(Cell, ChunkChange)> {
        let mut changes = Vec::new();
        for id in ids.filter(|&id| map.admits_to(id, self.kind.links)).collect::<Vec<_>>() {
            let new = map.link(id).and_then(|link| self.hops_of(map, id, link));
            let old = std::mem::replace(&mut self.hops.by_link[id.0 as usize], new);
            if old == new {
                continue;
            }
            for hop in old.into_iter().flatten() {
                self.edit_hops(chunk_of(hop.node), |known| *known == hop, None);
                let closed = hop.cost != NO_WAY;
                changes.push((
                    chunk_of(hop.node),
                    ChunkChange { closed, rose: closed, ..ChunkChange::default() },
                ));
            }
            for hop in new.into_iter().flatten() {
                self.edit_hops(chunk_of(hop.node), |_| false, Some(hop));
                let opened = map.is_link_open(id);
                changes.push((
                    chunk_of(hop.node),
                    ChunkChange { opened, fell: opened, ..ChunkChange::default() },
                ));
            }
        }
        if !changes.is_empty() {
            let is_short = |hop: &Hop| {
                hop.cost < least_cost(map.column_of(hop.node), map.column_of(hop.to)) * 3 / 4
            };
            self.hops.shortcuts =
                self.hops.by_link.iter().flatten().flatten().copied().filter(is_short).collect();
        }
        changes
    }

    fn hops_of(&self, map: &Map, id: LinkId, link: &Link) -> Option<[Hop; 2]> {
        let [start, end] = link.ends.map(|end| {
            self.node_near(map, end).or_else(|| self.node_near(map, end.with_z(map.ground(end))))
        });
        let (start, end, along) = (start?, end?, Passage::along(id));
        let price = ((link.cost / map.cell_size()).clamp(1.0, MAX_STEPS) * STEP as f32) as u32;
        let cost = |allowed: bool| if allowed && map.is_link_open(id) { price } else { NO_WAY };
        (start != end).then_some([
            Hop { node: start, to: end, cost: cost(true), via: Some(along) },
            Hop { node: end, to: start, cost: cost(link.both_ways), via: Some(along.reversed()) },
        ])
    }

    fn snap_cells(&self, map: &Map) -> i32 {
        (SNAP / map.cell_size()).ceil().min(MAX_SNAP_CELLS) as i32 + self.kind.width / 2
    }

    /// The open node that is nearest to a place, on any floor at about its height.
    fn node_near(&self, map: &Map, place: Vec3) -> Option<Cell> {
        let point = map.in_cells(place.truncate()) - (self.kind.width - 1) as f32 / 2.0;
        let (middle, reach) = (Cell::containing(point), self.snap_cells(map));
        let within = |reach: i32| {
            let nodes = map.floors().flat_map(|floor| {
                let columns = floor
                    .columns_between(middle.offset(-reach, -reach), middle.offset(reach, reach));
                columns.map(move |column| (column, floor.cell(column)))
            });
            let rated =
                nodes.filter(|&(_, node)| self.open.has(node)).filter_map(|(column, node)| {
                    let rise = map
                        .elevation(node.offset(self.kind.width / 2, self.kind.width / 2))?
                        - place.z;
                    let distance = ((centre_of(column) - point) * map.cell_size())
                        .extend(rise)
                        .length_squared();
                    (rise.abs() <= SNAP).then_some((distance.to_bits(), node))
                });
            rated.min().map(|(_, node)| node)
        };
        within(0).or_else(|| within(reach))
    }

    fn edit_hops(
        &mut self,
        chunk: Cell,
        goes: impl Fn(&Hop) -> bool,
        new: impl IntoIterator<Item = Hop>,
    ) {
        let mut all =
            Vec::from_iter(self.hops(chunk).iter().copied().filter(|hop| !goes(hop)).chain(new));
        all.sort_unstable();
        if let Some(table) = &mut self.hops.by_chunk {
            table[chunk] =
                (!all.is_empty()).then(|| Arc::new(ChunkHops { all, ..ChunkHops::default() }));
        }
    }
}

/// The middle node of the middle row.
fn middle_of(patch: &Block) -> (i32, i32) {
    let rows = Vec::from_iter((0..).zip(*patch).filter(|&(_, row)| row != 0));
    let (y, row) = rows[rows.len() / 2];
    let mut columns = (0..u16::BITS as i32).filter(|x| row >> x & 1 == 1);
    (columns.nth(row.count_ones() as usize / 2).unwrap_or(0), y)
}
