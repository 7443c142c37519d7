//! The grid that everything stands on: ground, props, fire and wards.
//!
//! A *column* is a square of the level as seen from above. A *cell* is a square of the grid, in which
//! each floor has its own part. On a flat map they are the same.
//!
//! The hot paths read two flat arrays of a byte a cell. What few cells have (a height, a prop, a
//! fire's cost) is kept by chunk, and only for the chunks that have any.

pub mod bake;
mod barrier;
mod body;
mod cell;
mod change;
mod clearance;
mod floor;
pub mod generate;
mod islands;
mod link;
mod publish;
mod ray;
mod saved;
mod scenario;
mod stack;
mod text;
mod window;

use std::collections::BTreeSet;
use std::hash::Hasher;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use serde_big_array::Array;
use throng_protocol::internal::{CHUNK_CELLS, CHUNK_SIDE, Chunk, HEIGHT_STEPS_PER_M};
use throng_protocol::{Area, Cell, Ground, Position, Terrain, Tile};

pub(crate) use self::barrier::{Barrier, Breach, DoorSkill};
pub use body::{Band, Hull};
pub(crate) use cell::CellFlags;
pub use cell::Medium;
use cell::{CellDetail, PackedCell, PerCell};
pub use change::Changes;
pub use floor::Floor;
pub use islands::Island;
pub use link::{Link, LinkAccess, LinkId, Passage};
pub(crate) use saved::SavedMap;
pub use scenario::Query;
pub(crate) use stack::CellBits;
use stack::{Placement, Stack};
pub use text::MapError;

pub(crate) use super::chunks::cells_between;
use super::chunks::{ByChunk, Window, chunk_of, slot_of};

/// A world's cells. Outside it, all is wall.
#[derive(Clone, Debug)]
pub struct Map {
    /// Of the grid.
    width: u32,
    height: u32,
    cell_size: f32,
    cells_per_metre: f32,
    /// Its last two lanes are 0. Vector code loads all four, and whole numbers that lay there would
    /// be denormals, which are slow to multiply.
    origin: Vec4,
    /// Chunk by chunk, so that cells which are near on the map are near in memory.
    cells: ByChunk<PerCell<PackedCell>>,
    /// How many cells burn in each chunk of columns, on any floor. On a large map this is in the
    /// cache, and the cells are not.
    burning: ByChunk<u16>,
    details: ByChunk<Option<Arc<PerCell<CellDetail>>>>,
    /// Masks every clearance to 0, "look closer", while an uncommitted change may have outdated it.
    clearance_mask: u8,
    /// By [`Medium`].
    open_cells: [usize; 3],
    /// The same for each chunk.
    open_in_chunk: ByChunk<[u16; 3]>,
    ground_costs: [f32; Ground::ALL.len()],
    /// In a zone, the chunks of columns that are at hand. The terrain has no others.
    window: Option<Window>,
    terrain: Terrain,
    edits: Vec<change::Edit>,
    /// Those of all floors. The first is kept apart too, for the hot paths of a flat map.
    placements: Arc<[Placement]>,
    first_floor: Placement,
    /// `None` on a flat map.
    stack: Option<Arc<Stack>>,
    links: Arc<link::Links>,
    shut_links: BTreeSet<LinkId>,
    /// Those that have opened or shut since the last commit.
    toggled_links: BTreeSet<LinkId>,
}

impl Map {
    /// A map of these tiles, row by row. Sides are cut to [`Terrain::MAX_SIDE`], missing tiles are
    /// wall, and nothing burns yet.
    pub fn from_tiles(width: u32, height: u32, cell_size: f32, tiles: Vec<Tile>) -> Map {
        let terrain = Terrain::new(width, height, cell_size);
        let (stride, size) = (width as usize, [terrain.width(), terrain.height()]);
        let mut map =
            Map::solid(terrain, size, [Placement { size, ..Placement::default() }].into());
        for (y, row) in (0..size[1] as i32).zip(tiles.chunks(stride.max(1))) {
            for (x, &tile) in (0..size[0] as i32).zip(row) {
                map.lay(Cell::new(x, y), tile);
            }
        }
        drop(tiles);
        map.settle()
    }

    /// A map that is all wall, to [lay](Map::lay) tiles on and then [settle](Map::settle).
    fn solid(terrain: Terrain, [width, height]: [u32; 2], placements: Arc<[Placement]>) -> Map {
        let chunks = Window::up_to(Cell::new(width as i32 - 1, height as i32 - 1));
        Map {
            width,
            height,
            cell_size: terrain.cell_size(),
            cells_per_metre: terrain.cell_size().recip(),
            origin: (terrain.origin(), Vec2::ZERO).into(),
            cells: ByChunk::filled(chunks, Array([PackedCell::WALL; CHUNK_CELLS])),
            burning: ByChunk::filled(chunks, 0),
            details: ByChunk::filled(chunks, None),
            clearance_mask: u8::MAX,
            open_cells: [0; 3],
            open_in_chunk: ByChunk::filled(chunks, [0; 3]),
            window: None,
            ground_costs: [1.0; Ground::ALL.len()],
            terrain,
            edits: Vec::new(),
            first_floor: placements[0],
            placements,
            stack: None,
            links: Arc::default(),
            shut_links: BTreeSet::new(),
            toggled_links: BTreeSet::new(),
        }
    }

    fn lay(&mut self, cell: Cell, mut tile: Tile) {
        tile.burning = false;
        let detail = CellDetail::new(tile, 0);
        self.cells[chunk_of(cell)][slot_of(cell)].mark = self.flags_of(cell, tile, false);
        if detail != CellDetail::default() {
            self.put_detail(cell, detail);
        }
    }

    /// Where water has a low roof, only swimmers pass.
    fn flags_of(&self, cell: Cell, tile: Tile, warded: bool) -> CellFlags {
        let is_low = |stack: &Stack| {
            !self.has_headroom(cell, stack.vertical.headroom - 1.0 / HEIGHT_STEPS_PER_M)
        };
        let shut = if self.stack.as_deref().is_some_and(is_low) {
            CellFlags::LAND | CellFlags::AIR
        } else {
            0
        };
        CellFlags(CellFlags::new(tile, warded).0 & !shut)
    }

    /// Works out all that follows from a new map's cells.
    fn settle(mut self) -> Map {
        let open_in = |chunk: &PerCell<PackedCell>| {
            Medium::ALL
                .map(|medium| chunk.iter().filter(|one| one.mark.is_open(medium)).count() as u16)
        };
        self.open_in_chunk =
            ByChunk::new(self.chunks(), self.cells.near().iter().map(open_in).collect());
        self.open_cells = std::array::from_fn(|medium| {
            self.open_in_chunk.near().iter().map(|open| usize::from(open[medium])).sum()
        });
        self.measure_clearance(Cell::new(0, 0), self.last_cell());
        self.terrain = self.terrain_over(self.columns_at_hand());
        self
    }

    /// The same map, with the top left corner of its first cell at another place.
    pub fn with_origin(self, origin: Vec2) -> Map {
        Map {
            origin: (origin, Vec2::ZERO).into(),
            terrain: self.terrain.with_origin(origin),
            ..self
        }
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> u32 {
        self.first_floor.size[0]
    }

    /// The number of rows.
    #[inline]
    pub fn height(&self) -> u32 {
        self.first_floor.size[1]
    }

    /// The side of a cell in metres.
    #[inline]
    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// Width and height in metres.
    #[inline]
    pub fn size(&self) -> Vec2 {
        Vec2::new(self.width() as f32, self.height() as f32) * self.cell_size
    }

    /// What it covers, in metres.
    #[inline]
    pub fn bounds(&self) -> Area {
        self.terrain.bounds()
    }

    /// A point in metres, measured in cells from the map's origin.
    #[inline]
    pub fn in_cells(&self, metres: Vec2) -> Vec2 {
        (metres - self.origin.xy()) * self.cells_per_metre
    }

    /// The inverse of [`Map::in_cells`].
    #[inline]
    pub fn in_metres(&self, cells: Vec2) -> Vec2 {
        cells * self.cell_size + self.origin.xy()
    }

    /// Whether the point is finite and in one of the map's columns.
    #[inline]
    pub fn contains(&self, point: Vec2) -> bool {
        point.is_finite() && self.first_floor.cell(self.column_at(point)).is_some()
    }

    /// The nearest place on the map to one that is just off it.
    pub(crate) fn brought_back(&self, at: Position) -> Option<Position> {
        /// In metres.
        const JUST_OFF: f32 = 4.0;
        let (bounds, inside) = (self.bounds(), self.cell_size() / 100.0);
        let xy = at.xy.max(bounds.min).min(bounds.max - inside);
        (!self.contains(at.xy) && xy.distance(at.xy) <= JUST_OFF).then_some(Position { xy, ..at })
    }

    /// What is in a cell.
    #[inline(always)]
    pub fn tile(&self, cell: Cell) -> Tile {
        let (mark, detail) = (self.mark(cell), self.detail(cell));
        let mut tile = Tile::new(mark.ground());
        tile.level_dm = tile.level_dm.wrapping_add(detail.level_offset_dm);
        tile.prop_dm = detail.prop_dm;
        tile.burning = mark.is_burning();
        tile
    }

    /// Whether a body that moves through `medium` can be in the cell.
    #[inline(always)]
    pub fn is_open(&self, cell: Cell, medium: Medium) -> bool {
        self.mark(cell).is_open(medium)
    }

    /// Whether any cell is open to a medium.
    pub fn has_any(&self, medium: Medium) -> bool {
        self.open_cells[medium as usize] > 0
    }

    /// The same within the chunk of a cell.
    pub(crate) fn chunk_has_any(&self, cell: Cell, medium: Medium) -> bool {
        self.open_in_chunk.get(chunk_of(cell)).is_some_and(|open| open[medium as usize] > 0)
    }

    /// How many cells a walker can stand in. One that floors share counts once.
    pub fn walkable_cells(&self) -> usize {
        if !self.has_height() {
            return self.open_cells[Medium::Land as usize];
        }
        let cells = cells_between(Cell::new(0, 0), self.last_cell());
        cells.filter(|&cell| self.is_open(cell, Medium::Land) && self.home_of(cell) == cell).count()
    }

    /// A body's height if some cell may be too low for it, and else 0.
    #[inline]
    pub fn tallness(&self, height: f32) -> f32 {
        let is_tall = self.stack.as_ref().is_some_and(|stack| height > stack.vertical.headroom);
        if is_tall { height } else { 0.0 }
    }

    /// Whether a cell has this much room above it.
    #[inline]
    pub fn has_headroom(&self, cell: Cell, height: f32) -> bool {
        self.span(cell).is_some_and(|(z, ceiling)| ceiling - z >= height)
    }

    /// The part of a body's radius by which it must keep from closed cells. A navmesh has the rest
    /// built in.
    #[inline]
    pub fn berth(&self, radius: f32) -> f32 {
        self.stack.as_ref().map_or(radius, |stack| (radius - stack.vertical.inset).max(0.0))
    }

    /// The most that a walker steps up or down; 0 on a flat map.
    #[inline]
    pub fn max_step(&self) -> f32 {
        self.stack.as_ref().map_or(0.0, |stack| stack.vertical.max_step)
    }

    /// Each chunk of another floor with which a chunk shares cells, and which cells.
    pub(crate) fn twin_chunks(&self, chunk: Cell) -> &[(Cell, CellBits)] {
        self.stack.as_ref().and_then(|stack| stack.twins.get(chunk)).map_or(&[], |twins| twins)
    }

    /// The memory that its cells, heights and solids take, with the copy that frames share. What is
    /// folded does not count.
    pub fn size_bytes(&self) -> usize {
        let chunks = self.floors().flat_map(|floor| {
            let [first, last] = floor.corners().map(|cell| self.column_of(cell));
            let [first, last] = [first, last].map(|at| Cell::new(at.x >> 4, at.y >> 4));
            let number = self.floor_number(floor.corners()[0]);
            cells_between(first, last)
                .filter_map(move |at| self.terrain.chunk(number, at.x as usize, at.y as usize))
        });
        let published = BTreeSet::from_iter(chunks.map(|chunk| Arc::as_ptr(chunk).addr())).len();
        let details =
            self.details.near().iter().flatten().count() * size_of::<[CellDetail; CHUNK_CELLS]>();
        let stack = self.stack.as_ref().map_or(0, |stack| stack.size_bytes());
        size_of_val(self.cells.near()) + details + published * size_of::<Chunk>() + stack
    }

    /// The tiles as of the last [`commit`](Self::commit), in the form that frames carry.
    pub fn terrain(&self) -> &Terrain {
        &self.terrain
    }

    /// Whether a cell is on fire.
    #[inline(always)]
    pub fn is_burning(&self, cell: Cell) -> bool {
        self.mark(cell).is_burning()
    }

    /// Whether anything burns in the chunk of columns that holds a point.
    #[inline(always)]
    fn has_fire_near(&self, point: Vec2) -> bool {
        matches!(self.burning.get(chunk_of(self.column_at(point))), Some(1..))
    }

    /// False only if nothing burns within a short `reach` of a point, along each axis.
    #[inline]
    pub(crate) fn may_burn_within(&self, point: Vec2, reach: f32) -> bool {
        let corners = [Vec2::ONE, Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::new(-1.0, 1.0)];
        2.0 * reach > CHUNK_SIDE as f32 * self.cell_size
            || corners.map(|corner| self.has_fire_near(point + corner * reach)).contains(&true)
    }

    /// The cell at or just below a point, if it is on fire.
    #[inline(always)]
    pub fn burning_cell_at(&self, at: Vec3) -> Option<Cell> {
        if self.has_fire_near(at.truncate()) { self.cell_if_burning(at) } else { None }
    }

    fn cell_if_burning(&self, at: Vec3) -> Option<Cell> {
        Some(self.cell_at(at)).filter(|&cell| self.is_burning(cell))
    }

    /// The cost of the fire in a cell; 0 if it is not burning.
    #[inline]
    pub fn fire_cost(&self, cell: Cell) -> u16 {
        if self.mark(cell).is_burning() { self.detail(cell).fire_cost } else { 0 }
    }

    /// The detour that is as good as getting through the prop in a cell, if a body can.
    pub(crate) fn breach_metres(&self, cell: Cell, medium: Medium, breach: Breach) -> Option<f32> {
        let (metres, mut bare) = (self.detail(cell).barrier.metres(breach)?, self.tile(cell));
        bare.prop_dm = 0;
        self.flags_of(cell, bare, false).is_open(medium).then_some(metres)
    }

    /// Whether a ward covers the cell.
    #[inline]
    pub fn is_warded(&self, cell: Cell) -> bool {
        self.mark(cell).is_warded()
    }

    /// How many normal cells one cell of this ground is worth to a planner.
    pub fn ground_cost(&self, ground: Ground) -> f32 {
        self.ground_costs[ground as usize]
    }

    /// Whether any ground costs more than normal.
    pub fn has_dear_ground(&self) -> bool {
        self.ground_costs.iter().any(|&cost| cost > 1.0)
    }

    /// Sets a ground's cost, which is at least 1. Call it before any path is planned.
    pub fn set_ground_cost(&mut self, ground: Ground, cost: f32) {
        self.ground_costs[ground as usize] = cost.max(1.0);
    }

    /// Feeds the state of all that is at hand to a hasher.
    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        let numbers = [self.cell_size].into_iter().chain(self.ground_costs).map(f32::to_bits);
        for number in [self.width, self.height].into_iter().chain(numbers) {
            hasher.write(&number.to_le_bytes());
        }
        self.shut_links.iter().for_each(|link| hasher.write(&link.0.to_le_bytes()));
        for chunk in self.chunks_at_hand() {
            hasher.write(&self.cells[chunk].map(|square| square.mark.0));
        }
        for (chunk, at) in (0u32..).zip(self.chunks_at_hand()) {
            let Some(details) = &self.details[at] else { continue };
            for (slot, detail) in (0u32..).zip(details.iter()) {
                if *detail != CellDetail::default() {
                    hasher.write(&(chunk * CHUNK_CELLS as u32 + slot).to_le_bytes());
                    hasher.write(&[detail.level_offset_dm, detail.prop_dm]);
                    hasher.write(&detail.fire_cost.to_le_bytes());
                    hasher.write(&detail.barrier.0.to_le_bytes());
                }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn mark(&self, cell: Cell) -> CellFlags {
        self.packed(cell).mark
    }

    #[inline(always)]
    fn packed(&self, cell: Cell) -> PackedCell {
        self.cells.get(chunk_of(cell)).map_or(PackedCell::WALL, |cells| cells[slot_of(cell)])
    }

    /// Whether a cell is on the grid.
    #[inline]
    fn has(&self, cell: Cell) -> bool {
        (cell.x as u32) < self.width && (cell.y as u32) < self.height
    }

    /// All of the grid.
    pub(crate) fn chunks(&self) -> Window {
        Window::up_to(self.last_cell())
    }

    /// The last cell of the grid.
    pub(crate) fn last_cell(&self) -> Cell {
        Cell::new(self.width as i32 - 1, self.height as i32 - 1)
    }

    #[inline]
    fn detail(&self, cell: Cell) -> CellDetail {
        let details = self.details.get(chunk_of(cell)).and_then(Option::as_ref);
        details.map_or(CellDetail::default(), |details| details[slot_of(cell)])
    }

    fn put_detail(&mut self, cell: Cell, detail: CellDetail) {
        let bare = || Arc::new(Array([CellDetail::default(); CHUNK_CELLS]));
        Arc::make_mut(self.details[chunk_of(cell)].get_or_insert_with(bare))[slot_of(cell)] =
            detail;
    }
}
