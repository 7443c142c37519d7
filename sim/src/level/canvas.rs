//! The grid on which a level's terrain is painted.

use glam::Vec2;
use throng_protocol::{Ground, Pixels, Terrain, Tile};

use super::model::{Object, Shape};
use crate::authoring::Complaint;
use crate::map::Map;

/// It starts as floor.
pub(crate) struct Canvas {
    width: usize,
    height: usize,
    /// The editor's pixel at its top left corner.
    pub(super) origin: Vec2,
    /// The editor's pixels in a cell.
    pub(super) cell: Vec2,
    /// Each is a [`Ground`], row by row.
    pub(super) cells: Vec<u8>,
}

impl Canvas {
    pub(super) fn new([width, height]: [f64; 2]) -> Result<Canvas, Complaint> {
        let max = Terrain::MAX_SIDE;
        if width.max(height) > max.into() {
            let cause = format!("the map is too large: {width} × {height} cells");
            return Err(Complaint::new(cause).help(format!("the limit is {max} × {max}")));
        }
        let (width, height) = (width as usize, height as usize);
        let cells = vec![Ground::Floor as u8; width * height];
        Ok(Canvas { width, height, origin: Vec2::ZERO, cell: Vec2::ONE, cells })
    }

    pub fn pixels(&self, cell_size: f32) -> Pixels {
        Pixels::new(self.origin, self.cell, cell_size)
    }

    pub fn into_map(self, cell_size: f32) -> Map {
        let tiles = self.cells.into_iter().map(|cell| Tile::new(Ground::ALL[usize::from(cell)]));
        Map::from_tiles(self.width as u32, self.height as u32, cell_size, tiles.collect())
    }

    pub(super) fn has(&self, ground: Ground) -> bool {
        self.cells.contains(&(ground as u8))
    }

    /// Paints the cells whose centres are in one cell of a layer, which is `scale` of ours across.
    pub(super) fn paint_cell(&mut self, [x, y]: [i64; 2], scale: Vec2, ground: Ground) {
        if scale == Vec2::ONE {
            return self.put(x, y, ground);
        }
        let low = Vec2::new(x as f32, y as f32) * scale;
        let (columns, rows) = self.centres_in(low, low + scale);
        for row in rows {
            self.cells[row * self.width..][columns.clone()].fill(ground as u8);
        }
    }

    /// Roughly how many steps [`Canvas::paint_object`] takes.
    pub(super) fn work_for(&self, object: &Object) -> u64 {
        let (low, high) = object.bounds();
        let size = ((high - low) / self.cell).as_dvec2() + 1.0;
        let area = size.x.min(self.width as f64) * size.y.min(self.height as f64);
        (area + object.outline.len() as f64 * 4.0 * size.max_element()) as u64
    }

    /// Paints the cells whose centres are inside. A line, or a shape so thin that it could slip
    /// between centres, takes the cells that it crosses.
    pub(super) fn paint_object(&mut self, object: &Object, ground: Ground) {
        let (origin, cell) = (self.origin, self.cell);
        let points: Vec<_> = object.outline.iter().map(|&point| (point - origin) / cell).collect();
        let closed = object.shape != Shape::Line;
        let edges = || {
            let ends = points.iter().skip(1).chain(points.first().filter(|_| closed));
            points.iter().copied().zip(ends.copied())
        };
        let area = edges().map(|(a, b)| (a - points[0]).perp_dot(b - points[0])).sum::<f32>() / 2.0;
        let longest = edges().map(|(a, b)| a.distance(b)).fold(0.0, f32::max);
        if closed {
            let (low, high) = object.bounds();
            let (_, rows) = self.centres_in((low - origin) / cell, (high - origin) / cell);
            rows.for_each(|row| self.fill_row(row, edges(), ground));
        }
        if !closed || area.abs() < 0.99 * longest {
            // Drawn in a little, so that an edge on a border does not take the cell beyond it.
            let middle = points.iter().sum::<Vec2>() / points.len() as f32;
            let inward = |point: Vec2| point + (middle - point).signum() * 0.01;
            edges().for_each(|(a, b)| self.trace(inward(a), inward(b), ground));
        }
    }

    fn fill_row(&mut self, row: usize, edges: impl Iterator<Item = (Vec2, Vec2)>, ground: Ground) {
        let y = row as f32 + 0.5;
        let crossed = edges.filter(|(a, b)| (a.y <= y) != (b.y <= y));
        let mut xs: Vec<_> =
            crossed.map(|(a, b)| a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y)).collect();
        xs.sort_by(f32::total_cmp);
        for &[left, right] in xs.as_chunks().0 {
            let (columns, _) = self.centres_in(Vec2::splat(left), Vec2::splat(right));
            self.cells[row * self.width..][columns].fill(ground as u8);
        }
    }

    fn trace(&mut self, from: Vec2, to: Vec2, ground: Ground) {
        let steps = (from.distance(to) * 2.0).ceil().max(1.0);
        for step in 0..=steps as u32 {
            let point = from.lerp(to, step as f32 / steps).floor();
            self.put(point.x as i64, point.y as i64, ground);
        }
    }

    fn put(&mut self, x: i64, y: i64, ground: Ground) {
        if (0..self.width as i64).contains(&x) && (0..self.height as i64).contains(&y) {
            self.cells[y as usize * self.width + x as usize] = ground as u8;
        }
    }

    /// The columns and the rows whose centres lie from `low` up to `high`.
    fn centres_in(&self, low: Vec2, high: Vec2) -> (Stretch, Stretch) {
        let along = |low: f32, high: f32, side: usize| {
            let [start, end] = [low, high].map(|edge| ((edge - 0.5).ceil() as usize).min(side));
            start..end.max(start)
        };
        (along(low.x, high.x, self.width), along(low.y, high.y, self.height))
    }
}

type Stretch = std::ops::Range<usize>;
