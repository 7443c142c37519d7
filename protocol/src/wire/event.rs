//! An event on the wire. Each has its length in front, so a client can pass over a kind or a
//! field that it does not know.

use glam::{Vec2, Vec3};

use super::bytes::{Malformed, Put, Reader, put_section};
use crate::{DamageShare, DoorState, Event, EventKind, LinkKind, NameId, Names, RepathKind};
use crate::{Shape, Telegraph, Tick};

/// The word for each kind, at the index of its code.
pub const KIND_WORDS: &[&str] = &[
    "transition",
    "windup",
    "hit",
    "heal",
    "death",
    "respawn",
    "despawn",
    "arrived",
    "path_failed",
    "repath",
    "ward_enter",
    "ward_exit",
    "link_start",
    "link_end",
    "miss",
    "cancel",
    "cue",
    "status",
    "door",
    "refused",
    "launch",
    "join",
    "leave",
    "cleared",
    "button",
];

pub fn kind_code(kind: &EventKind) -> u8 {
    match kind {
        EventKind::Transition { .. } => 0,
        EventKind::Windup { .. } => 1,
        EventKind::Hit { .. } => 2,
        EventKind::Heal { .. } => 3,
        EventKind::Death { .. } => 4,
        EventKind::Respawn => 5,
        EventKind::Despawn => 6,
        EventKind::Arrived => 7,
        EventKind::PathFailed => 8,
        EventKind::Repath { .. } => 9,
        EventKind::WardEnter { .. } => 10,
        EventKind::WardExit { .. } => 11,
        EventKind::LinkStart { .. } => 12,
        EventKind::LinkEnd { .. } => 13,
        EventKind::Miss => 14,
        EventKind::Cancel => 15,
        EventKind::Cue { .. } => 16,
        EventKind::Status { .. } => 17,
        EventKind::Door { .. } => 18,
        EventKind::Refused { .. } => 19,
        EventKind::Launch { .. } => 20,
        EventKind::Join => 21,
        EventKind::Leave => 22,
        EventKind::Cleared { .. } => 23,
        EventKind::Button { .. } => 24,
    }
}

/// Appends all of an event but its tick.
pub fn write_event(out: &mut Vec<u8>, event: &Event, extension: &[u8]) {
    put_section(out, |out| {
        out.push(kind_code(&event.kind));
        out.put_id(event.who);
        out.put_text(event.name.as_deref().unwrap_or_default());
        out.put_text(event.slot.as_deref().unwrap_or_default());
        out.put_f32(event.at.x);
        out.put_f32(event.at.y);
        write_fields(out, &event.kind);
        if let EventKind::Hit { .. } = event.kind {
            out.put_text(event.damage_kind.as_deref().unwrap_or_default());
            out.put_f32(event.health.unwrap_or(-1.0));
        }
        let about = event.about.as_ref().and_then(|about| serde_json::to_string(about).ok());
        out.put_text(&about.unwrap_or_default());
        event.z.into_iter().for_each(|z| out.put_f32(z));
        out.extend_from_slice(extension);
    });
}

fn write_fields(out: &mut Vec<u8>, kind: &EventKind) {
    match kind {
        EventKind::Transition { from, to, why } => {
            for name in [from.as_ref(), Some(to), Some(why)] {
                out.put_varint(name.map_or(0, |name| name.id().0.into()));
            }
        }
        EventKind::Windup { target, telegraph } => {
            out.put_id(*target);
            put_section(out, |out| telegraph.iter().for_each(|it| write_telegraph(out, it)));
        }
        EventKind::WardEnter { ward: other }
        | EventKind::WardExit { ward: other }
        | EventKind::Launch { projectile: other } => out.put_id(*other),
        EventKind::Hit { target, amount } | EventKind::Heal { target, amount } => {
            out.put_id(*target);
            out.put_f32(*amount);
        }
        EventKind::Death { by, damage } => {
            out.put_id(*by);
            out.put_varint(damage.len() as u64);
            for share in damage {
                out.put_id(share.who);
                out.put_f32(share.amount);
            }
        }
        EventKind::Repath { kind } => out.push(u8::from(*kind == RepathKind::Full)),
        EventKind::LinkStart { kind, to, seconds } => {
            out.push(*kind as u8);
            to.extend(*seconds).to_array().into_iter().for_each(|number| out.put_f32(number));
        }
        EventKind::LinkEnd { kind } => out.push(*kind as u8),
        EventKind::Cue { cue: text }
        | EventKind::Refused { cause: text }
        | EventKind::Cleared { territory: text }
        | EventKind::Button { button: text } => out.put_text(text),
        EventKind::Status { status, stacks, seconds } => {
            out.put_text(status);
            out.push(*stacks);
            out.put_f32(seconds.unwrap_or(0.0));
        }
        EventKind::Door { door } => out.push(*door as u8),
        EventKind::Respawn
        | EventKind::Despawn
        | EventKind::Arrived
        | EventKind::PathFailed
        | EventKind::Miss
        | EventKind::Cancel
        | EventKind::Join
        | EventKind::Leave => {}
    }
}

fn write_telegraph(out: &mut Vec<u8>, telegraph: &Telegraph) {
    let Telegraph { seconds, point, facing_deg, shape, fixed } = *telegraph;
    [seconds, point.x, point.y, point.z, facing_deg].into_iter().for_each(|it| out.put_f32(it));
    let (code, sizes) = shape.map_or((0, [0.0; 2]), Shape::to_parts);
    out.extend([fixed.into(), code]);
    sizes.into_iter().filter(|_| code > 0).for_each(|size| out.put_f32(size));
}

fn read_telegraph(mut input: Reader) -> Result<Option<Telegraph>, Malformed> {
    if input.is_empty() {
        return Ok(None);
    }
    let (seconds, point) = (input.f32()?, Vec3::new(input.f32()?, input.f32()?, input.f32()?));
    let (facing_deg, fixed, code) = (input.f32()?, input.u8()? != 0, input.u8()?);
    let sizes = if code > 0 { [input.f32()?, input.f32()?] } else { [0.0; 2] };
    Ok(Some(Telegraph { seconds, point, facing_deg, shape: Shape::from_parts(code, sizes), fixed }))
}

/// The next event; `None` if its kind is from a later release. Only in a 3D level has it a z.
pub fn read_event(
    input: &mut Reader,
    tick: Tick,
    names: &Names,
    has_height: bool,
) -> Result<Option<Event>, Malformed> {
    let mut input = input.section()?;
    let code = input.u8()?;
    if usize::from(code) >= KIND_WORDS.len() {
        return Ok(None);
    }
    let (who, name, slot) = (input.id()?, input.text()?, input.text()?);
    let at = Vec2::new(input.f32()?, input.f32()?);
    let name = (!name.is_empty()).then(|| name.into());
    let slot = (!slot.is_empty()).then(|| slot.into());
    let kind = read_fields(&mut input, code, names)?;
    let (damage_kind, health) = match kind {
        Some(EventKind::Hit { .. }) => (input.text()?, input.f32()?),
        _ => ("", -1.0),
    };
    let damage_kind = (!damage_kind.is_empty()).then(|| damage_kind.into());
    let about = Some(input.text()?).filter(|json| !json.is_empty());
    let about = about.map(serde_json::from_str).transpose().map_err(Malformed::new)?;
    let health = (health >= 0.0).then_some(health);
    let z = input.f32().ok().filter(|_| has_height);
    Ok(kind.map(|kind| Event {
        tick,
        kind,
        who,
        name,
        at,
        z,
        slot,
        damage_kind,
        health,
        about,
        cursor: None,
    }))
}

fn read_fields(
    input: &mut Reader,
    code: u8,
    names: &Names,
) -> Result<Option<EventKind>, Malformed> {
    Ok(Some(match code {
        0 => {
            let mut name = || input.varint().map(|id| names.get(NameId(id)).clone());
            let from = Some(name()?).filter(|from| !from.is_empty());
            EventKind::Transition { from, to: name()?, why: name()? }
        }
        1 => EventKind::telegraphed(input.id()?, read_telegraph(input.section()?)?),
        2 => EventKind::Hit { target: input.id()?, amount: input.f32()? },
        3 => EventKind::Heal { target: input.id()?, amount: input.f32()? },
        4 => {
            let (by, count) = (input.optional_id()?, input.varint::<usize>()?);
            let share = |_| Ok(DamageShare { who: input.id()?, amount: input.f32()? });
            EventKind::Death { by, damage: (0..count).map(share).collect::<Result<_, _>>()? }
        }
        5 => EventKind::Respawn,
        6 => EventKind::Despawn,
        7 => EventKind::Arrived,
        8 => EventKind::PathFailed,
        9 if input.u8()? == 0 => EventKind::Repath { kind: RepathKind::Partial },
        9 => EventKind::Repath { kind: RepathKind::Full },
        10 => EventKind::WardEnter { ward: input.id()? },
        11 => EventKind::WardExit { ward: input.id()? },
        12 => EventKind::LinkStart {
            kind: LinkKind::from_code(input.u8()?.into()),
            to: Vec3::new(input.f32()?, input.f32()?, input.f32()?),
            seconds: input.f32()?,
        },
        13 => EventKind::LinkEnd { kind: LinkKind::from_code(input.u8()?.into()) },
        14 => EventKind::Miss,
        15 => EventKind::Cancel,
        16 => EventKind::cue(input.text()?.into()),
        17 => {
            let (status, stacks) = (input.text()?.into(), input.u8()?);
            EventKind::status(status, stacks, Some(input.f32()?).filter(|&seconds| seconds > 0.0))
        }
        18 => EventKind::door(DoorState::from_code(input.u8()?.into())),
        19 => EventKind::refused(input.text()?),
        20 => EventKind::launch(input.id()?),
        21 => EventKind::Join,
        22 => EventKind::Leave,
        23 => EventKind::cleared(input.text()?.into()),
        24 => EventKind::button(input.text()?.into()),
        _ => return Ok(None),
    }))
}
