//! Made-up 3D levels, and a player's tour of one.

use std::collections::VecDeque;
use std::sync::Arc;

use throng_protocol::command::PlayerInput;
use throng_protocol::internal::{CHUNK_CELLS, CHUNK_SIDE, Chunk, Relief, Vertical};
use throng_protocol::replication::{InputQueue, StrikeReach};
use throng_protocol::{Cell, Ground, Input, Terrain, Tile, Vec2, Vec3};

use crate::pair::{PLAYER, Pair, welcome};

/// Higher than 16 bits of the wire's steps could reach.
pub const STREET: f32 = 600.0;
pub const SKY: f32 = f32::INFINITY;
pub const FOOT_OF_STAIRS: Vec3 = Vec3::new(-7.1, 0.1, STREET);

/// What a floor has at a point: its tile, and its height and its ceiling's above the street.
pub type Span = (Tile, f32, f32);

pub fn floor(z: f32, ceiling: f32) -> Span {
    (Tile::new(Ground::Floor), z, ceiling)
}

/// A level of two floors from (-8, -8) to (8, 8), in cells of 0.25 m.
pub fn level(spans_at: impl Fn(Vec2) -> Vec<Span>) -> Terrain {
    let vertical =
        Vertical { floors: 2, base_z: STREET - 20.0, max_step: 0.5, headroom: 1.8, inset: 0.0 };
    let mut terrain =
        Terrain::new(64, 64, 0.25).with_origin(Vec2::splat(-8.0)).with_vertical(Some(vertical));
    let steps = |z: f32| vertical.steps(STREET + z).round() as u16;
    for [floor, column, row] in (0..32).map(|index| [index / 16, index % 4, index / 4 % 4]) {
        let (mut tiles, mut relief) = ([Tile::WALL; CHUNK_CELLS], Relief::EMPTY);
        for (slot, tile) in tiles.iter_mut().enumerate() {
            let (x, y) = (column * CHUNK_SIDE + slot % 16, row * CHUNK_SIDE + slot / 16);
            let spans = spans_at(terrain.centre(Cell::new(x as i32, y as i32)));
            if let Some(&(own, z, ceiling)) = spans.get(floor) {
                (*tile, relief.floor[slot], relief.ceiling[slot]) = (own, steps(z), steps(ceiling));
            }
        }
        let relief = (relief != Relief::EMPTY).then(|| Arc::new(relief));
        terrain.put_chunk(floor, column, row, Arc::new(Chunk { version: 1, tiles, relief }));
    }
    terrain
}

/// Stairs rise along +x to a bridge, 3 m over a street. To the south lies a pool.
pub fn yard() -> Terrain {
    level(|Vec2 { x, y }| match (x, y) {
        (-6.0..0.0, -2.0..2.0) => vec![floor(((x + 6.0) * 2.0).ceil() / 4.0, SKY)],
        (0.0..4.0, -2.0..2.0) => {
            let ground = if y.abs() > 1.75 { Ground::Edge } else { Ground::Floor };
            vec![floor(0.0, 2.5), (Tile::new(ground), 3.0, SKY)]
        }
        (0.0.., 5.0..) => vec![(Tile::new(Ground::Water), -0.25, SKY)],
        _ => vec![floor(0.0, SKY)],
    })
}

/// Up the yard's stairs, off the bridge, through the pool, and under the bridge. The server applies
/// each input a few ticks after it is made.
pub struct Tour {
    tick: u64,
    queue: InputQueue,
    on_the_way: VecDeque<PlayerInput>,
}

impl Tour {
    pub const TICKS: u64 = 170;
    pub const LAG_TICKS: usize = 4;

    pub fn new() -> Tour {
        let reach = StrikeReach { range: 1.0, cone_deg: 90.0, shot_speed: 20.0 };
        let queue = InputQueue::new(PLAYER, 0, welcome(0).gait, reach);
        Tour { tick: 0, queue, on_the_way: VecDeque::new() }
    }

    /// Makes a tick's input, and gives it with the report that carried it.
    pub fn advance(&mut self, pair: &mut Pair) -> (Input, Vec<u8>) {
        let mut input = Input::walking(match self.tick {
            0..47 => Vec2::new(1.0, 0.03),
            47..90 => Vec2::new(0.02, 1.0),
            90..135 => Vec2::new(-0.03, -1.0),
            _ => Vec2::new(-0.9, -0.1),
        });
        (input.jump, input.rise) = ([15, 95, 140].contains(&self.tick), -0.4);
        self.tick += 1;
        pair.replica.push_input(input, pair.now_s());
        let report = pair.report();
        for sent in pair.deliver_report(&report).inputs {
            if self.queue.is_new(&sent) {
                self.on_the_way.push_back(self.queue.accept(&sent, &[]));
            }
        }
        if self.on_the_way.len() > Tour::LAG_TICKS {
            pair.apply(&self.on_the_way.pop_front().unwrap());
        }
        (input, report)
    }
}
