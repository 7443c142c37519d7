//! A host's batch of `put_target` commands, in a form that is cheap enough to send every tick.

use glam::Vec2;

use super::bytes::{Malformed, Put, Reader};
use super::{Tag, write_message};
use crate::command::PutTarget;
use crate::{Command, Position};

const HAS_Z: u8 = 1;
const HAS_FACING: u8 = 2;
const HAS_HEALTH: u8 = 4;
const HAS_FACTION: u8 = 8;
const HAS_CROUCH: u8 = 16;
const CROUCHES: u8 = 32;

/// Appends the message, whose reply will carry `id`.
pub fn write_targets(out: &mut Vec<u8>, id: u32, targets: &[PutTarget]) {
    write_message(out, Tag::Targets, |out| {
        out.put_varint(id.into());
        for target in targets {
            let flags = [
                (HAS_Z, target.at.z.is_some()),
                (HAS_FACING, target.facing_deg.is_some()),
                (HAS_HEALTH, target.health.is_some()),
                (HAS_FACTION, target.faction.is_some()),
                (HAS_CROUCH, target.crouch.is_some()),
                (CROUCHES, target.crouch == Some(true)),
            ];
            out.push(flags.iter().filter(|(_, set)| *set).map(|(bit, _)| bit).sum());
            out.put_text(&target.name);
            let optional = [target.at.z, target.facing_deg, target.health].into_iter().flatten();
            for number in target.at.xy.to_array().into_iter().chain(optional) {
                out.put_f32(number);
            }
            if let Some(faction) = &target.faction {
                out.put_text(faction);
            }
        }
    });
}

/// The request's id and its commands. It stops at one more than `limit`, which is then refused.
pub fn read_targets(body: &[u8], limit: usize) -> Result<(u32, Vec<Command>), Malformed> {
    let mut input = Reader(body);
    let (id, mut commands) = (input.varint()?, Vec::new());
    while !input.is_empty() && commands.len() <= limit {
        let (flags, name) = (input.u8()?, input.text()?.to_owned());
        let xy = Vec2::new(input.f32()?, input.f32()?);
        let mut number = |bit: u8| (flags & bit != 0).then(|| input.f32()).transpose();
        let (z, facing_deg, health) = (number(HAS_Z)?, number(HAS_FACING)?, number(HAS_HEALTH)?);
        let faction =
            (flags & HAS_FACTION != 0).then(|| input.text().map(str::to_owned)).transpose()?;
        let crouch = (flags & HAS_CROUCH != 0).then_some(flags & CROUCHES != 0);
        commands.push(
            PutTarget { name, at: Position { xy, z }, facing_deg, health, crouch, faction }.into(),
        );
    }
    Ok((id, commands))
}
