//! What the map is made of, in the form that frames carry and clients hold.

use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::{Area, Cell};

/// Cells along one side of a chunk, the unit in which terrain is versioned and sent.
pub const CHUNK_SIDE: usize = 16;
/// Cells in a chunk.
pub const CHUNK_CELLS: usize = CHUNK_SIDE * CHUNK_SIDE;

/// The lasting material of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ground {
    /// Open ground.
    Floor,
    /// Stops walkers, sight and shots.
    Wall,
    /// As a wall, but it can burn.
    Tree,
    /// Walkable.
    Swamp,
    /// For swimmers only. It has a depth.
    Water,
    /// Long grass: walkable, and it can burn.
    Grass,
    /// Stops walkers, and whatever flies or looks lower than its height.
    #[serde(alias = "low_obstacle", alias = "obstacle")]
    Low,
}

impl Ground {
    /// Every kind, so that `ALL[ground as usize] == ground`.
    #[doc(hidden)]
    pub const ALL: [Ground; 7] = [
        Ground::Floor,
        Ground::Wall,
        Ground::Tree,
        Ground::Swamp,
        Ground::Water,
        Ground::Grass,
        Ground::Low,
    ];

    /// The word that files and commands use.
    pub fn name(self) -> &'static str {
        ["floor", "wall", "tree", "swamp", "water", "grass", "low"][self as usize]
    }
}

/// Everything that a client knows about one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tile {
    /// The material.
    pub ground: Ground,
    /// In decimetres: the height of a low obstacle, or the depth of water.
    pub level_dm: u8,
    /// In decimetres: the height of the prop that stands here, or 0 for none.
    pub prop_dm: u8,
    /// Whether it is on fire.
    pub burning: bool,
}

impl Tile {
    /// What lies outside the map, and where a client has not been told yet.
    pub const WALL: Tile = Tile::new(Ground::Wall);

    /// Bare ground. Water is 3 m deep and a low obstacle 1 m high.
    pub const fn new(ground: Ground) -> Tile {
        let level_dm = match ground {
            Ground::Water => 30,
            Ground::Low => 10,
            _ => 0,
        };
        Tile { ground, level_dm, prop_dm: 0, burning: false }
    }

    /// Whether a walker can stand here.
    #[inline]
    pub fn is_walkable(self) -> bool {
        matches!(self.ground, Ground::Floor | Ground::Swamp | Ground::Grass) && self.prop_dm == 0
    }

    /// Whether a swimmer can be here.
    #[inline]
    pub fn is_swimmable(self) -> bool {
        self.ground == Ground::Water && self.prop_dm == 0
    }

    /// The depth of the water in metres; 0 on land.
    #[inline]
    pub fn depth(self) -> f32 {
        if self.ground == Ground::Water { f32::from(self.level_dm) / 10.0 } else { 0.0 }
    }

    /// The height below which this cell stops a ray or a shot: infinite for a wall, 0 for open
    /// ground, and negative for the bed under water.
    #[inline]
    pub fn top(self) -> f32 {
        match self.ground {
            Ground::Wall | Ground::Tree => f32::INFINITY,
            Ground::Low => f32::from(self.level_dm.max(self.prop_dm)) / 10.0,
            Ground::Water if self.prop_dm == 0 => -self.depth(),
            _ => f32::from(self.prop_dm) / 10.0,
        }
    }
}

/// A square of [`CHUNK_SIDE`] × [`CHUNK_SIDE`] tiles, row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunk {
    /// Rises with every change.
    pub version: u64,
    /// Those past the map's edge are wall.
    pub tiles: [Tile; CHUNK_CELLS],
}

/// A map's tiles. A clone is cheap, and shares every chunk that neither side changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Terrain {
    width: u32,
    height: u32,
    cell_size: f32,
    origin: Vec2,
    version: u64,
    rows: Arc<Vec<ChunkRow>>,
}

type ChunkRow = Arc<Vec<Arc<Chunk>>>;

impl Terrain {
    /// The most cells along one side of a map.
    pub const MAX_SIDE: u32 = 8192;

    /// A map that is all wall, with every chunk at version 0. Sides are cut to [`Self::MAX_SIDE`].
    #[doc(hidden)]
    pub fn new(width: u32, height: u32, cell_size: f32) -> Terrain {
        let (width, height) = (width.min(Self::MAX_SIDE), height.min(Self::MAX_SIDE));
        let chunks = |cells: u32| (cells as usize).div_ceil(CHUNK_SIDE);
        let solid = Arc::new(Chunk { version: 0, tiles: [Tile::WALL; CHUNK_CELLS] });
        let row = Arc::new(vec![solid; chunks(width)]);
        let rows = Arc::new(vec![row; chunks(height)]);
        Terrain { width, height, cell_size, origin: Vec2::ZERO, version: 0, rows }
    }

    #[doc(hidden)]
    pub fn with_origin(self, origin: Vec2) -> Terrain {
        Terrain { origin, ..self }
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The side of a cell in metres.
    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// The top left corner of cell (0, 0), in metres. It can be negative.
    pub fn origin(&self) -> Vec2 {
        self.origin
    }

    /// What the map covers, in metres.
    pub fn bounds(&self) -> Area {
        let size = Vec2::new(self.width as f32, self.height as f32) * self.cell_size;
        Area { min: self.origin, max: self.origin + size }
    }

    /// The middle of a cell, in metres.
    pub fn centre(&self, cell: Cell) -> Vec2 {
        (cell.corner() + 0.5) * self.cell_size + self.origin
    }

    /// Rises with every change to any chunk.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// The cell that holds a point.
    pub fn cell_at(&self, point: Vec2) -> Cell {
        Cell::containing((point - self.origin) * self.cell_size.recip())
    }

    /// The tile in a cell; wall outside the map.
    pub fn tile(&self, cell: Cell) -> Tile {
        let (x, y) = (cell.x as usize, cell.y as usize);
        self.chunk(x / CHUNK_SIDE, y / CHUNK_SIDE)
            .map_or(Tile::WALL, |chunk| chunk.tiles[y % CHUNK_SIDE * CHUNK_SIDE + x % CHUNK_SIDE])
    }

    #[doc(hidden)]
    pub fn chunk(&self, column: usize, row: usize) -> Option<&Arc<Chunk>> {
        self.rows.get(row)?.get(column)
    }

    /// Replaces a chunk. Returns false, and does nothing, outside the map.
    #[doc(hidden)]
    pub fn put_chunk(&mut self, column: usize, row: usize, chunk: Arc<Chunk>) -> bool {
        let inside = self.chunk(column, row).is_some();
        if inside {
            Arc::make_mut(&mut Arc::make_mut(&mut self.rows)[row])[column] = chunk;
            self.version += 1;
        }
        inside
    }
}
