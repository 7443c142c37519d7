//! Where the enemies are: a grid of neighbours, coarse tiles, and who may doze.

mod grid;
mod lod;
mod order;
mod tiles;
mod zones;

pub(crate) use grid::{Grid, Spot};
pub(crate) use lod::Lod;
pub(crate) use order::RowOrder;
pub(crate) use tiles::{Muster, TileMap, Tiling};
pub(crate) use zones::Zones;
