//! A bit for each node, laid out so that a line is tested a row at a time.

use glam::{Vec2, Vec4};
use throng_protocol::Cell;

use crate::space::chunks::{ByChunk, SIDE, Window, chunk_of, origin_of};

/// The nodes of one chunk: bit `x` of element `y`.
pub(in crate::space::nav) type Block = [u16; SIDE as usize];

/// The bits that one unaligned load is sure to give.
const WORD: isize = 56;
/// Fractional bits of the fixed-point column that follows a line.
const FRACTION: u32 = 24;

/// Rows of bits.
#[derive(Clone, Debug, PartialEq)]
struct Plane {
    stride: isize,
    /// The byte that would hold row 0's column 0.
    zero: isize,
    bytes: Vec<u8>,
}

impl Plane {
    fn new(Window { first, columns, rows }: Window) -> Plane {
        let (stride, first) = (columns as isize * SIDE as isize / 8, origin_of(first));
        let bytes = vec![0; stride as usize * rows as usize * SIDE as usize + 8];
        Plane { stride, zero: -(first.y as isize * stride + first.x as isize / 8), bytes }
    }

    /// The same for any row.
    #[inline(always)]
    fn start_of(&self, y: i32) -> isize {
        y as isize * self.stride + self.zero
    }

    /// At least [`WORD`] bits of the row at `start`, from column `x` on.
    #[inline(always)]
    fn word(&self, start: isize, x: isize) -> u64 {
        // Unlike a `usize`, this cannot overflow below, which saves a test.
        let offset = (start + (x >> 3)) as u32 as usize;
        let bytes = self.bytes.get(offset..offset + 8).and_then(|bytes| bytes.try_into().ok());
        bytes.map_or(0, u64::from_le_bytes) >> (x & 7)
    }

    #[inline(always)]
    fn all(&self, start: isize, mut first: isize, last: isize) -> bool {
        loop {
            let run = (self.word(start, first) & !(1 << WORD)).trailing_ones() as isize;
            first += run;
            if first > last {
                return true;
            }
            if run < WORD {
                return false;
            }
        }
    }

    fn put(&mut self, chunk_x: i32, chunk_y: i32, block: &Block) {
        for (y, row) in (chunk_y * SIDE..).zip(block) {
            let offset = (self.start_of(y) + (chunk_x * SIDE / 8) as isize) as usize;
            self.bytes[offset..offset + 2].copy_from_slice(&row.to_le_bytes());
        }
    }
}

/// As [`Bitmap::covers`], for a line that is wider than it is high. `all` tests a row from one column
/// to another.
#[inline(always)]
fn covers(from: Vec2, to: Vec2, margin: f32, all: impl Fn(i32, isize, isize) -> bool) -> bool {
    let (first_column, last_column) = (from.x as i32 as isize, to.x as i32 as isize);
    let (left, right) = (first_column.min(last_column), first_column.max(last_column));
    let (mut row, rows) = (from.y as i32, to.y as i32 - from.y as i32);
    if rows == 0 {
        return all(row, left, right);
    }
    let (delta, down) = (to - from, rows.signum());
    let per_row = delta.y.abs().max(1e-3).recip();
    let fixed = |columns: f32| (columns * (1 << FRACTION) as f32) as i64;
    let slope = delta.x * per_row;
    let reach = fixed(0.5 * slope.abs() + margin * delta.length() * per_row);
    let mut low = fixed(from.x + (row as f32 + 0.5 - from.y) * down as f32 * slope) - reach;
    let slope = fixed(slope);
    for _ in 0..rows.unsigned_abs() + 1 {
        let first = ((low >> FRACTION) as isize).max(left);
        let last = (((low + 2 * reach) >> FRACTION) as isize).min(right);
        if !all(row, first, last) {
            return false;
        }
        (row, low) = (row + down, low + slope);
    }
    true
}

/// A set of nodes. Those of a window are kept both by row and by column, and the rest by chunk.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::space::nav) struct Bitmap {
    size: Vec2,
    /// It reaches a chunk beyond what is at hand, and so perhaps off the map.
    window: Window,
    /// The corners of its part on the map, each twice, to test both ends of a line at once.
    near: [Vec4; 2],
    rows: Plane,
    columns: Plane,
    far: Option<ByChunk<Block>>,
}

impl Bitmap {
    pub(super) fn size_bytes(&self) -> usize {
        self.rows.bytes.len() + self.columns.bytes.len()
    }

    /// An empty one, with a window of all the map's chunks at hand.
    pub fn new(all: Window, at_hand: Window) -> Bitmap {
        let window @ Window { first, columns, rows } = at_hand.grown(1);
        let corners =
            |of: Window| [of.first, of.last().offset(1, 1)].map(|at| origin_of(at).corner());
        Bitmap {
            size: corners(all)[1],
            window,
            near: corners(window.meet(all)).map(|corner| (corner, corner).into()),
            rows: Plane::new(window),
            columns: Plane::new(Window {
                first: Cell::new(first.y, first.x),
                columns: rows,
                rows: columns,
            }),
            far: None,
        }
    }

    /// The same set, with less at hand.
    pub(super) fn folded(&self, all: Window, at_hand: Window) -> Bitmap {
        let mut folded = Bitmap::new(all, at_hand);
        folded.window.meet(all).chunks().for_each(|chunk| folded.put(chunk, &self.block(chunk)));
        let blocks = ByChunk::new(all, all.chunks().map(|chunk| self.block(chunk)).collect());
        Bitmap { far: Some(blocks.folded(&[folded.window])), ..folded }
    }

    pub(super) fn fold_idle(&mut self) {
        self.far.iter_mut().for_each(ByChunk::fold_idle);
    }

    /// Whether the set has a node.
    #[inline]
    pub fn has(&self, node: Cell) -> bool {
        self.word(node) & 1 != 0
    }

    /// The node under a point, if the set has it. The point may be anywhere, or NaN.
    #[inline]
    pub fn node_at(&self, point: Vec2) -> Option<Cell> {
        let node = Cell::new(point.x as i32, point.y as i32);
        (self.spans(point) && self.has(node)).then_some(node)
    }

    /// The 3 × 3 nodes round one, row by row.
    #[inline(always)]
    pub fn around(&self, node: Cell) -> u32 {
        let row = |dy: i32| (self.word(node.offset(-1, dy)) & 7) as u32;
        row(-1) | row(0) << 3 | row(1) << 6
    }

    /// The nodes of a chunk, which may lie just off the map.
    pub fn block(&self, chunk: Cell) -> Block {
        std::array::from_fn(|y| self.word(origin_of(chunk).offset(0, y as i32)) as u16)
    }

    pub fn put(&mut self, chunk: Cell, block: &Block) {
        self.far.iter_mut().for_each(|far| far[chunk] = *block);
        if self.window.place(chunk).is_some() {
            self.rows.put(chunk.x, chunk.y, block);
            self.columns.put(chunk.y, chunk.x, &transposed(*block));
        }
    }

    /// Whether the set has every node within `margin` of a line. Nodes outside the box between the
    /// two ends' nodes do not count, so a body that stands against a wall can still set off.
    #[inline]
    pub fn covers(&self, from: Vec2, to: Vec2, margin: f32) -> bool {
        let both = Vec4::from((from, to));
        let (extent, flip) = ((to - from).abs(), |point: Vec2| Vec2::new(point.y, point.x));
        let is_steep = extent.x < extent.y;
        let (plane, ends) = if is_steep {
            (&self.columns, [flip(from), flip(to)])
        } else {
            (&self.rows, [from, to])
        };
        if !(both.cmpge(self.near[0]) & both.cmplt(self.near[1])).all() {
            return self.spans(from) && self.spans(to) && self.covers_far(ends, margin, is_steep);
        }
        covers(
            ends[0],
            ends[1],
            margin,
            #[inline(always)]
            |row, first, last| plane.all(plane.start_of(row), first, last),
        )
    }

    #[cold]
    fn covers_far(&self, [from, to]: [Vec2; 2], margin: f32, is_flipped: bool) -> bool {
        let has = |x, y| self.has(if is_flipped { Cell::new(y, x) } else { Cell::new(x, y) });
        covers(from, to, margin, |row, first, last| (first..=last).all(|x| has(x as i32, row)))
    }

    /// At least a chunk's width of a row, from a node on.
    #[inline(always)]
    fn word(&self, node: Cell) -> u64 {
        let Window { first, columns, rows } = self.window;
        let (x, y) = (
            node.x.wrapping_sub(first.x * SIDE) as u32,
            node.y.wrapping_sub(first.y * SIDE) as u32,
        );
        match x <= (columns - 1) * SIDE as u32 && y < rows * SIDE as u32 {
            true => self.rows.word(self.rows.start_of(node.y), node.x as isize),
            false => self.far_word(node),
        }
    }

    #[cold]
    fn far_word(&self, node: Cell) -> u64 {
        let row = |dx| {
            let block = self.far.as_ref().and_then(|far| far.get(chunk_of(node).offset(dx, 0)));
            block.map_or(0, |block| u64::from(block[(node.y & (SIDE - 1)) as usize]))
        };
        (row(0) | row(1) << SIDE) >> (node.x & (SIDE - 1))
    }

    #[inline(always)]
    fn spans(&self, point: Vec2) -> bool {
        point.x >= 0.0 && point.y >= 0.0 && point.x < self.size.x && point.y < self.size.y
    }
}

/// Swaps ever smaller squares across the diagonal.
fn transposed(mut block: Block) -> Block {
    for (side, mask) in [(8, 0x00ff), (4, 0x0f0f), (2, 0x3333), (1, 0x5555)] {
        for y in (0..block.len()).filter(|y| y & side == 0) {
            let differing = (block[y] >> side ^ block[y + side]) & mask;
            block[y] ^= differing << side;
            block[y + side] ^= differing;
        }
    }
    block
}
