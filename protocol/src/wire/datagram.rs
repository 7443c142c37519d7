//! The head of a state datagram. Entries follow it, until only zeros are left.

use glam::{Vec2, Vec3};

use super::bits::{BitReader, BitWriter};
use crate::movement::Pose;
use crate::moves::Dash;
use crate::scale::Scale;

/// Counters carry only their low 16 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    pub sequence: u16,
    pub tick: u16,
    pub usual_age: u64,
    /// Only in the first datagram of a tick, and only for a player.
    pub own: Option<OwnPlayer>,
}

/// What a client needs to correct its prediction of its own player.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OwnPlayer {
    pub last_input: u16,
    pub alive: bool,
    pub pose: Pose,
    pub pace: Scale,
    pub dash: Dash,
}

impl Header {
    pub fn write(&self, out: &mut BitWriter, extension: &[u8]) {
        out.put(self.sequence.into(), 16);
        out.put(self.tick.into(), 16);
        out.put_golomb(self.usual_age, 1);
        out.put(self.own.is_some().into(), 1);
        if let Some(OwnPlayer { last_input, alive, pose: Pose { at, .. }, pace, dash }) = self.own {
            out.put(last_input.into(), 16);
            out.put(alive.into(), 1);
            out.put(at.x.to_bits().into(), 32);
            out.put(at.y.to_bits().into(), 32);
            out.put((at.z != 0.0).into(), 1);
            if at.z != 0.0 {
                out.put(at.z.to_bits().into(), 32);
            }
            out.put((pace != Scale::WHOLE).into(), 1);
            if pace != Scale::WHOLE {
                out.put(pace.0.into(), 8);
            }
            out.put_golomb(dash.ready_in.into(), 0);
            out.put_golomb(dash.left.into(), 0);
            for part in dash.way.to_array().into_iter().filter(|_| dash.left > 0) {
                out.put(part.to_bits().into(), 32);
            }
        }
        // Only a player in the air pays for its speed, which is the extension's first field.
        let rising = self.own.map_or(0.0, |own| own.pose.rising);
        let extension = if rising == 0.0 { extension } else { &rising.to_le_bytes() };
        out.put((!extension.is_empty()).into(), 1);
        if !extension.is_empty() {
            out.put_extension(extension);
        }
    }

    pub fn read(input: &mut BitReader) -> Header {
        let float = |input: &mut BitReader| f32::from_bits(input.get(32) as u32);
        let (sequence, tick) = (input.get(16) as u16, input.get(16) as u16);
        let usual_age = input.golomb(1);
        let mut own = input.flag().then(|| {
            let (last_input, alive) = (input.get(16) as u16, input.flag());
            let (x, y) = (float(input), float(input));
            let z = if input.flag() { float(input) } else { 0.0 };
            let pace = if input.flag() { Scale(input.get(8) as u8) } else { Scale::WHOLE };
            let (ready_in, left) = (input.golomb(0) as u16, input.golomb(0) as u8);
            let way = if left > 0 { Vec2::new(float(input), float(input)) } else { Vec2::ZERO };
            let dash = Dash { left, ready_in, way };
            OwnPlayer { last_input, alive, pose: Pose::resting(Vec3::new(x, y, z)), pace, dash }
        });
        if input.flag()
            && let (Some(rising), Some(own)) = (input.extension_f32(), &mut own)
        {
            own.pose.rising = rising;
        }
        Header { sequence, tick, usual_age, own }
    }
}
