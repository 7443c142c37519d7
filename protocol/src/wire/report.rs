//! The datagram that a client sends: what it has received, and its latest inputs.

use glam::Vec2;

use super::bytes::{Malformed, Put, Reader};
use crate::Input;

/// The most inputs in one report.
pub const MAX_INPUTS: usize = 8;
const AXIS_STEPS: f32 = 127.0;
const FACING_STEPS_PER_DEG: f32 = 65536.0 / 360.0;

/// A client's datagram. Counters carry only their low 16 bits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The newest state datagram that was applied.
    pub sequence: u16,
    /// Bit `n` is set if datagram `sequence - n` was applied.
    pub applied: u32,
    /// How many update messages have been applied.
    pub updates: u16,
    /// Consecutive inputs, the oldest first.
    pub inputs: Vec<NumberedInput>,
}

/// An input as it travels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NumberedInput {
    /// Its number.
    pub number: u16,
    /// What it asks for.
    pub input: Input,
    /// With a strike or a shot: the tick that was on the player's screen, and 256ths of the next.
    pub seen: (u16, u8),
}

fn axis_to_wire(value: f32) -> u8 {
    (value.clamp(-1.0, 1.0) * AXIS_STEPS).round() as i8 as u8
}

fn axis_from_wire(byte: u8) -> f32 {
    f32::from(byte as i8) / AXIS_STEPS
}

fn facing_to_wire(degrees: f32) -> u16 {
    (degrees.rem_euclid(360.0) * FACING_STEPS_PER_DEG).round() as u32 as u16
}

/// The input as the server will get it, which is what a client must predict with.
pub fn as_received(input: Input) -> Input {
    let axis = |value| axis_from_wire(axis_to_wire(value));
    Input {
        walk: input.walk.clamp_length_max(1.0).map(axis),
        rise: axis(input.rise),
        facing_deg: f32::from(facing_to_wire(input.facing_deg)) / FACING_STEPS_PER_DEG,
        ..input
    }
}

impl Report {
    /// Appends the datagram.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.sequence);
        out.put_u32(self.applied);
        out.put_u16(self.updates);
        if let Some(first) = self.inputs.first() {
            out.put_u16(first.number);
        }
        for NumberedInput { input, seen, .. } in &self.inputs {
            out.push(
                u8::from(input.crouch)
                    | u8::from(input.strike) << 1
                    | u8::from(input.shoot) << 2
                    | u8::from(input.jump) << 3
                    | u8::from(input.buttons != 0) << 4,
            );
            out.extend([input.walk.x, input.walk.y, input.rise].map(axis_to_wire));
            out.put_u16(facing_to_wire(input.facing_deg));
            if input.buttons != 0 {
                out.put_u16(input.buttons);
            }
            if input.strike || input.shoot {
                out.put_u16(seen.0);
                out.push(seen.1);
            }
        }
    }

    /// Replaces this report with the one in `datagram`.
    pub fn read(&mut self, datagram: &[u8]) -> Result<(), Malformed> {
        let mut reader = Reader(datagram);
        (self.sequence, self.applied, self.updates) = (reader.u16()?, reader.u32()?, reader.u16()?);
        self.inputs.clear();
        let mut number = if reader.is_empty() { 0 } else { reader.u16()? };
        while !reader.is_empty() {
            if self.inputs.len() == MAX_INPUTS {
                return Err(Malformed::new("a report holds too many inputs"));
            }
            let flags = reader.u8()?;
            let input = Input {
                walk: Vec2::new(axis_from_wire(reader.u8()?), axis_from_wire(reader.u8()?)),
                rise: axis_from_wire(reader.u8()?),
                facing_deg: f32::from(reader.u16()?) / FACING_STEPS_PER_DEG,
                crouch: flags & 1 != 0,
                strike: flags & 2 != 0,
                shoot: flags & 4 != 0,
                jump: flags & 8 != 0,
                buttons: if flags & 16 != 0 { reader.u16()? } else { 0 },
            };
            let seen =
                if input.strike || input.shoot { (reader.u16()?, reader.u8()?) } else { (0, 0) };
            self.inputs.push(NumberedInput { number, input, seen });
            number = number.wrapping_add(1);
        }
        Ok(())
    }
}
