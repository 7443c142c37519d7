//! Sends a client the chunks that touch its view, and again when they change.

use std::collections::HashMap;

use glam::{UVec2, Vec2};

use super::roster::Interest;
use crate::Terrain;
use crate::id::IdHash;
use crate::terrain::CHUNK_SIDE;
use crate::wire::chunk::write_chunk;
use crate::wire::{Tag, write_message};

/// A view of a whole large map is swept over several ticks.
const MAX_CHUNKS_A_TICK: u32 = 1024;
/// No chunk is added while this much waits for the terrain stream.
const MAX_WAITING_BYTES: usize = 32 << 10;

#[derive(Default)]
pub(super) struct TerrainFeed {
    /// The version that was sent of each chunk, by its index in the map.
    sent: HashMap<u64, u64, IdHash>,
    /// How far the sweep has come.
    cursor: u32,
}

impl TerrainFeed {
    pub fn send(&mut self, terrain: &Terrain, interest: &Interest, out: &mut Vec<u8>) {
        let side_m = CHUNK_SIDE as f32 * terrain.cell_size();
        let last = UVec2::new(terrain.width(), terrain.height()).saturating_sub(UVec2::ONE)
            / CHUNK_SIDE as u32;
        let chunk_at = |point: Vec2| (point / side_m).as_uvec2().min(last);
        let centre = interest.centre - terrain.origin();
        let low = chunk_at(centre - interest.radius);
        let size = chunk_at(centre + interest.radius).max(low) - low + 1;

        for _ in 0..size.element_product().min(MAX_CHUNKS_A_TICK) {
            if out.len() >= MAX_WAITING_BYTES {
                return;
            }
            self.cursor = (self.cursor + 1) % size.element_product();
            let place = low + UVec2::new(self.cursor % size.x, self.cursor / size.x);
            let corner = place.as_vec2() * side_m;
            let nearest = centre.max(corner).min(corner + side_m);
            let (column, row) = (place.x as usize, place.y as usize);
            if nearest.distance(centre) <= interest.radius
                && let Some(chunk) = terrain.chunk(column, row)
                && self.sent.insert((place.y * (last.x + 1) + place.x).into(), chunk.version)
                    != Some(chunk.version)
            {
                write_message(out, Tag::Chunk, |out| write_chunk(out, column, row, chunk));
            }
        }
    }
}
