//! Where the enemies are: a grid of neighbours, coarse tiles, and who may doze.

mod discs;
mod grid;
mod lod;
mod lod_cells;
mod neighbour;
mod order;
mod tiles;

pub(crate) use discs::{Discs, is_level_with};
pub(crate) use grid::Grid;
pub(crate) use lod::{Lod, choose_who_steps};
pub(crate) use lod_cells::LodCells;
pub(crate) use neighbour::Neighbour;
pub(crate) use order::RowOrder;
pub(crate) use tiles::{FactionGrid, TileMap, Tiling};
