//! One entry of a state datagram: how an entity differs from what its baseline predicts.

use super::bits::{BitReader, BitWriter};
use super::bytes::{unzigzag, zigzag};
use super::state::{Predictor, State};
use crate::EntityId;

// An entry starts with its shape, which says what follows. The low two bits tell how far the
// position is from the prediction: on it, a step along an axis, a step along both, or far.
const FAR: u64 = 3;
const GAP: u64 = 4;
const TURN: u64 = 8;
const SPEED: u64 = 16;
const RARE: u64 = 32;

/// Every shape, the commonest first, as counted in the traffic of bots among 30,000 guards.
const SHAPES: [u8; 64] = [
    0, 1, 4, 27, 5, 17, 2, 25, 19, 16, 8, 24, 26, 18, 9, 31, 59, 6, 3, 29, 12, 11, 21, 32, 28, 33,
    20, 23, 10, 13, 40, 30, 22, 63, 37, 7, 36, 34, 57, 44, 48, 51, 15, 56, 35, 49, 14, 43, 58, 38,
    41, 50, 60, 39, 61, 52, 42, 47, 55, 62, 53, 45, 54, 46,
];
const RANKS: [u8; 64] = {
    let (mut ranks, mut rank) = ([0; 64], 0);
    while rank < 64 {
        ranks[SHAPES[rank] as usize] = rank as u8;
        rank += 1;
    }
    ranks
};

/// The small errors of position, by the shape's low bits and then by a two-bit code.
const STEPS: [[(i32, i32); 4]; 3] =
    [[(0, 0); 4], [(1, 0), (-1, 0), (0, 1), (0, -1)], [(1, 1), (-1, 1), (1, -1), (-1, -1)]];
/// Those codes, by the error in y and then in x, from -1.
const STEP_CODES: [[u64; 3]; 3] = [[3, 3, 2], [1, 0, 0], [1, 2, 0]];

// What follows when the shape has `RARE`.
const HEALTH: u64 = 1;
const STATE: u64 = 2;
const TARGET: u64 = 4;
const HEIGHT: u64 = 8;
const BODY: u64 = 16;
const AGE: u64 = 32;
const RARE_BITS: u32 = 6;
/// In place of those flags: an extension follows, and then the flags.
const EXTENDED: u64 = 0;

/// Which entity an entry is about, and which of its states it builds on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryPosition {
    /// How many slots are passed over since the entry before.
    pub gap: u64,
    /// How many ticks old the baseline is; 0 for none, when the baseline is all zeros.
    pub age: u64,
}

/// What the entries of one datagram share.
#[derive(Clone, Copy)]
pub struct Coder {
    pub predictor: Predictor,
    /// The age of most baselines, which costs least to name.
    pub usual_age: u64,
}

impl Coder {
    /// Where an entity is expected after `age` ticks, at the end of which it has this speed and
    /// facing.
    #[inline]
    fn expect(&self, base: &State, speed: u16, facing: u8, age: u64) -> (i32, i32) {
        let (dx, dy) = self.predictor.travel(speed, facing, age);
        (base.x.wrapping_add(dx), base.y.wrapping_add(dy))
    }

    #[inline]
    pub fn write(
        &self,
        out: &mut BitWriter,
        place: EntryPosition,
        base: &State,
        now: &State,
        extension: &[u8],
    ) {
        let (x, y) = self.expect(base, now.speed, now.facing, place.age);
        let (dx, dy) = (now.x.wrapping_sub(x), now.y.wrapping_sub(y));
        let turn = i32::from(now.facing.wrapping_sub(base.facing) as i8);
        let faster = i32::from(now.speed) - i32::from(base.speed);
        let rare = rare_changes(base, now) | bit(place.age != self.usual_age, AGE);
        let near = dx.unsigned_abs() | dy.unsigned_abs() <= 1;
        let miss = if near { u64::from(dx != 0) + u64::from(dy != 0) } else { FAR };
        let shape = miss
            | bit(place.gap != 0, GAP)
            | bit(turn != 0, TURN)
            | bit(faster != 0, SPEED)
            | bit(rare != 0 || !extension.is_empty(), RARE);

        out.put_golomb(RANKS[shape as usize].into(), 1);
        if place.gap != 0 {
            out.put_golomb(place.gap - 1, 0);
        }
        if shape & RARE != 0 {
            if !extension.is_empty() {
                out.put(EXTENDED, RARE_BITS);
                out.put_extension(extension);
            }
            out.put(rare, RARE_BITS);
            if rare & AGE != 0 {
                out.put_golomb(place.age, 1);
            }
            write_rare(out, rare, base, now);
        }
        if near {
            out.put(STEP_CODES[(dy + 1) as usize][(dx + 1) as usize], 2 * u32::from(miss != 0));
        } else {
            out.put_golomb(zigzag(dx), 2);
            out.put_golomb(zigzag(dy), 2);
        }
        if turn != 0 {
            out.put_golomb(zigzag(turn) - 1, 2);
        }
        if faster != 0 {
            out.put_golomb(zigzag(faster) - 1, 2);
        }
    }

    /// Reads an entry. `baseline` is asked for the state that it builds on.
    #[inline]
    pub fn read(
        &self,
        input: &mut BitReader,
        baseline: impl FnOnce(EntryPosition) -> State,
    ) -> Option<State> {
        let shape = u64::from(*SHAPES.get(input.golomb(1) as usize)?);
        let gap = if shape & GAP != 0 { input.golomb(0) + 1 } else { 0 };
        let rare = if shape & RARE != 0 { read_rare_flags(input) } else { 0 };
        let age = if rare & AGE != 0 { input.golomb(1) } else { self.usual_age };
        let base = baseline(EntryPosition { gap, age });

        let mut now = base;
        if rare != 0 {
            read_rare(input, rare, &mut now);
        }
        let (dx, dy) = match shape & FAR {
            FAR => (unzigzag(input.golomb(2)), unzigzag(input.golomb(2))),
            miss => STEPS[miss as usize][input.get(2 * u32::from(miss != 0)) as usize],
        };
        if shape & TURN != 0 {
            now.facing = base.facing.wrapping_add(unzigzag(input.golomb(2) + 1) as u8);
        }
        if shape & SPEED != 0 {
            now.speed = base.speed.wrapping_add(unzigzag(input.golomb(2) + 1) as u16);
        }
        let (x, y) = self.expect(&base, now.speed, now.facing, age);
        (now.x, now.y) = (x.wrapping_add(dx), y.wrapping_add(dy));
        (!input.overran()).then_some(now)
    }
}

#[inline]
fn bit(set: bool, bit: u64) -> u64 {
    u64::from(set) * bit
}

/// Which of the fields that seldom change have changed.
#[inline]
fn rare_changes(base: &State, now: &State) -> u64 {
    bit(now.health != base.health, HEALTH)
        | bit((now.state != base.state) | (now.statuses != base.statuses), STATE)
        | bit(now.target() != base.target(), TARGET)
        | bit((now.z != base.z) | (now.pitch != base.pitch), HEIGHT)
        | bit((now.max_health != base.max_health) | (now.radius != base.radius), BODY)
}

fn write_rare(out: &mut BitWriter, changes: u64, base: &State, now: &State) {
    if changes & HEALTH != 0 {
        out.put_golomb(zigzag(i32::from(now.health) - i32::from(base.health)), 2);
    }
    if changes & STATE != 0 {
        out.put_golomb(now.state.into(), 4);
        out.put_golomb(now.statuses.into(), 0);
    }
    if changes & TARGET != 0 {
        out.put(now.target().is_some().into(), 1);
        if let Some(target) = now.target {
            out.put_golomb(target.get(), 14);
        }
    }
    if changes & HEIGHT != 0 {
        out.put_golomb(zigzag(now.z.wrapping_sub(base.z)), 2);
        out.put_golomb(zigzag(i32::from(now.pitch) - i32::from(base.pitch)), 0);
    }
    if changes & BODY != 0 {
        out.put(now.max_health.into(), 32);
        out.put_golomb(now.radius.into(), 6);
    }
}

fn read_rare_flags(input: &mut BitReader) -> u64 {
    match input.get(RARE_BITS) {
        EXTENDED => {
            input.skip_extension();
            input.get(RARE_BITS)
        }
        flags => flags,
    }
}

fn read_rare(input: &mut BitReader, changes: u64, now: &mut State) {
    if changes & HEALTH != 0 {
        now.health = now.health.wrapping_add(unzigzag(input.golomb(2)) as u16);
    }
    if changes & STATE != 0 {
        now.state = input.golomb(4) as u16;
        now.statuses = input.golomb(0) as u16;
    }
    if changes & TARGET != 0 {
        now.target = if input.flag() { EntityId::new(input.golomb(14)) } else { None };
    }
    if changes & HEIGHT != 0 {
        now.z = now.z.wrapping_add(unzigzag(input.golomb(2)));
        now.pitch = now.pitch.wrapping_add(unzigzag(input.golomb(0)) as i8);
    }
    if changes & BODY != 0 {
        now.max_health = input.get(32) as u32;
        now.radius = input.golomb(6) as u16;
    }
}
