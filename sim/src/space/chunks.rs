//! Tables with a value for each chunk of a grid.
//!
//! A zone has at hand only some *windows* of each, one for each floor. The rest is [`Folded`], in pages, and reads the same.

use std::ops::{Index, IndexMut};

use rayon::prelude::*;
use throng_protocol::Cell;
use throng_protocol::internal::CHUNK_SIDE;

use crate::base::folded::{Folded, Plain};

/// Cells along one side of a chunk.
pub(crate) const SIDE: i32 = CHUNK_SIDE as i32;

/// The chunk that holds a cell, as a column and a row of chunks.
#[inline(always)]
pub(crate) fn chunk_of(cell: Cell) -> Cell {
    Cell::new(cell.x >> SIDE.ilog2(), cell.y >> SIDE.ilog2())
}

/// A chunk's first cell.
#[inline(always)]
pub(crate) fn origin_of(chunk: Cell) -> Cell {
    Cell::new(chunk.x * SIDE, chunk.y * SIDE)
}

/// A cell's place in its chunk, counting row by row.
#[inline(always)]
pub(crate) fn slot_of(cell: Cell) -> usize {
    ((cell.y & (SIDE - 1)) * SIDE + (cell.x & (SIDE - 1))) as usize
}

/// A chunk's cells, row by row.
pub(crate) fn cells_of(chunk: Cell) -> impl Iterator<Item = Cell> {
    cells_between(origin_of(chunk), origin_of(chunk).offset(SIDE - 1, SIDE - 1))
}

/// The cells from `low` to `high`, both included, row by row.
#[inline]
pub(crate) fn cells_between(low: Cell, high: Cell) -> impl Iterator<Item = Cell> {
    let rows = low.y..high.y.saturating_add(1);
    rows.flat_map(move |y| (low.x..high.x.saturating_add(1)).map(move |x| Cell::new(x, y)))
}

/// A rectangle of chunks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Window {
    pub first: Cell,
    pub columns: u32,
    pub rows: u32,
}

impl Window {
    pub fn between(first: Cell, last: Cell) -> Window {
        let [columns, rows] =
            [last.x - first.x, last.y - first.y].map(|gap| (gap + 1).max(0) as u32);
        Window { first, columns, rows }
    }

    /// From the grid's corner to the chunk of a cell.
    pub fn up_to(last_cell: Cell) -> Window {
        Window::between(Cell::new(0, 0), chunk_of(last_cell))
    }

    pub fn last(self) -> Cell {
        self.first.offset(self.columns as i32 - 1, self.rows as i32 - 1)
    }

    pub fn count(self) -> usize {
        self.columns as usize * self.rows as usize
    }

    /// Row by row.
    pub fn chunks(self) -> impl Iterator<Item = Cell> {
        cells_between(self.first, self.last())
    }

    /// A chunk's place among those, if it is one of them.
    #[inline(always)]
    pub fn place(self, chunk: Cell) -> Option<usize> {
        let (x, y) =
            (chunk.x.wrapping_sub(self.first.x) as u32, chunk.y.wrapping_sub(self.first.y) as u32);
        (x < self.columns && y < self.rows).then(|| y as usize * self.columns as usize + x as usize)
    }

    pub fn grown(self, chunks: i32) -> Window {
        Window::between(self.first.offset(-chunks, -chunks), self.last().offset(chunks, chunks))
    }

    /// What the two share.
    pub fn meet(self, other: Window) -> Window {
        let (a, b, c, d) = (self.first, other.first, self.last(), other.last());
        Window::between(
            Cell::new(a.x.max(b.x), a.y.max(b.y)),
            Cell::new(c.x.min(d.x), c.y.min(d.y)),
        )
    }

    /// The least that holds both.
    pub fn join(self, other: Window) -> Window {
        let (a, b, c, d) = (self.first, other.first, self.last(), other.last());
        Window::between(
            Cell::new(a.x.min(b.x), a.y.min(b.y)),
            Cell::new(c.x.max(d.x), c.y.max(d.y)),
        )
    }
}

/// Stands for a row or a column of chunks that no window has. Any sum with it is past the end.
const FAR: u32 = u32::MAX / 2;
const ON_THE_GRID: &str = "the chunk is on the grid";

#[derive(Clone, Debug)]
pub(crate) struct ByChunk<T> {
    all: Window,
    /// A chunk's place in `near` is the sum of its row's number here and its column's.
    rows: Box<[u32]>,
    columns: Box<[u32]>,
    near: Vec<T>,
    /// None while all are near. A page is to its chunks as a chunk is to its cells. Its values for
    /// those that are near are never read.
    pages: Vec<Folded<Vec<T>>>,
}

/// The numbers of the rows and of the columns, if those that meet a window are near.
fn numbering(all: Window, windows: &[Window]) -> [Box<[u32]>; 2] {
    let number = |count: u32, along: fn(Cell) -> i32, stride: u32| {
        let is_near =
            |line| windows.iter().any(|one| (along(one.first)..=along(one.last())).contains(&line));
        let mut places = (0..).map(|place| place * stride);
        Box::from_iter(
            (0..count as i32)
                .map(|line| is_near(line).then(|| places.next()).flatten().unwrap_or(FAR)),
        )
    };
    let columns = number(all.columns, |chunk| chunk.x, 1);
    let stride = columns.iter().filter(|&&place| place != FAR).count() as u32;
    [number(all.rows, |chunk| chunk.y, stride), columns]
}

impl<T: Plain> ByChunk<T> {
    /// The values are in the order of the chunks, which start at the grid's corner.
    pub fn new(all: Window, near: Vec<T>) -> ByChunk<T> {
        debug_assert_eq!((near.len(), all.first), (all.count(), Cell::new(0, 0)));
        let [rows, columns] = numbering(all, &[all]);
        ByChunk { all, rows, columns, near, pages: Vec::new() }
    }

    pub fn filled(all: Window, value: T) -> ByChunk<T> {
        ByChunk::new(all, vec![value; all.count()])
    }

    /// The same values, with little more than some windows at hand.
    pub fn folded(&self, windows: &[Window]) -> ByChunk<T> {
        let page = |page| {
            let last = self.all.last();
            let chunks = cells_of(page).map(|at| Cell::new(at.x.min(last.x), at.y.min(last.y)));
            Vec::from_iter(chunks.map(|chunk| self[chunk].clone()))
        };
        let pages =
            Folded::shut_all(Vec::from_iter(self.all_pages().chunks()).into_par_iter().map(page));
        let [rows, columns] = numbering(self.all, windows);
        let mut folded = ByChunk { all: self.all, rows, columns, near: Vec::new(), pages };
        folded.near = folded.near_chunks().map(|chunk| self[chunk].clone()).collect();
        folded
    }

    /// Row by row.
    fn near_chunks(&self) -> impl Iterator<Item = Cell> {
        fn near(places: &[u32]) -> impl Iterator<Item = i32> {
            (0..).zip(places).filter(|(_, place)| **place != FAR).map(|(line, _)| line)
        }
        near(&self.rows).flat_map(|y| near(&self.columns).map(move |x| Cell::new(x, y)))
    }

    /// It is past the end for a chunk that is far. `None` off the grid.
    #[inline(always)]
    fn place(&self, chunk: Cell) -> Option<usize> {
        let (row, column) =
            (self.rows.get(chunk.y as u32 as usize)?, self.columns.get(chunk.x as u32 as usize)?);
        Some((row + column) as usize)
    }

    /// Folds each page that has not been looked at since the last call.
    pub fn fold_idle(&mut self) {
        self.pages.par_iter_mut().with_min_len(64).for_each(Folded::fold_if_idle);
    }

    /// Row by row.
    pub fn near(&self) -> &[T] {
        &self.near
    }

    /// `None` off the grid.
    #[inline(always)]
    pub fn get(&self, chunk: Cell) -> Option<&T> {
        match self.near.get(self.place(chunk)?) {
            None => Some(self.far(chunk)),
            near => near,
        }
    }

    #[cold]
    #[inline(never)]
    fn far(&self, chunk: Cell) -> &T {
        &self.pages[self.page_of(chunk)][slot_of(chunk)]
    }

    fn page_of(&self, chunk: Cell) -> usize {
        self.all_pages().place(chunk_of(chunk)).expect(ON_THE_GRID)
    }

    fn all_pages(&self) -> Window {
        Window::up_to(self.all.last())
    }

    /// The chunks in which it differs from another that was folded alike.
    pub fn differences(&self, other: &ByChunk<T>) -> Vec<Cell>
    where
        T: PartialEq,
    {
        let pages = self.all_pages().chunks().zip(self.pages.iter().zip(&other.pages));
        let doubtful = pages.filter(|(_, (own, other))| !own.is_surely(other));
        let differences = doubtful.flat_map(|(page, (own, other))| {
            // Copies are unfolded, so that these two stay as they are.
            let (own, other) = (own.clone(), other.clone());
            cells_of(page).filter(move |&chunk| own[slot_of(chunk)] != other[slot_of(chunk)])
        });
        let is_far =
            |&chunk: &Cell| self.place(chunk).is_some_and(|place| place >= self.near.len());
        let near = self.near_chunks().filter(|&chunk| self[chunk] != other[chunk]);
        differences.filter(is_far).chain(near).collect()
    }
}

impl<T: Plain + PartialEq> PartialEq for ByChunk<T> {
    fn eq(&self, other: &ByChunk<T>) -> bool {
        (&self.rows, &self.columns) == (&other.rows, &other.columns)
            && self.differences(other).is_empty()
    }
}

impl<T: Plain> Index<Cell> for ByChunk<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, chunk: Cell) -> &T {
        self.get(chunk).expect(ON_THE_GRID)
    }
}

impl<T: Plain> IndexMut<Cell> for ByChunk<T> {
    #[inline]
    fn index_mut(&mut self, chunk: Cell) -> &mut T {
        let place = self.place(chunk).expect(ON_THE_GRID);
        if place < self.near.len() {
            return &mut self.near[place];
        }
        let page = self.page_of(chunk);
        &mut self.pages[page].make_mut()[slot_of(chunk)]
    }
}
