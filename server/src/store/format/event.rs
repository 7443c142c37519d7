//! Turns events into their stored messages, and back.

use std::collections::HashMap;

use anyhow::{Context, ensure};
use prost::Message;
use throng_protocol::{
    DamageShare, DoorState, EntityId, Event, EventKind, LinkKind, Name, RepathKind, Shape,
    Telegraph, Tick, Vec2,
};

use super::append;
use super::v2::{self, EventKind as Code, RUN_EVENTS};

/// The names that one group's events use, so that a group can be read alone.
#[derive(Default)]
pub struct NameTable {
    numbers: HashMap<Box<str>, u32>,
    /// Those that are still to be written, in the order of their numbers.
    pub unwritten: Vec<String>,
}

impl NameTable {
    fn number(&mut self, name: &str) -> u32 {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        let number = self.numbers.len() as u32 + 1;
        self.numbers.insert(name.into(), number);
        self.unwritten.push(name.into());
        number
    }
}

/// The runs of one tick.
pub fn write_events(events: &[Event], names: &mut NameTable) -> Vec<v2::Run> {
    let run = |(events, first): (&[Event], u32)| {
        let mut bytes = Vec::new();
        events.iter().for_each(|event| append(&mut bytes, &message(event, names)));
        v2::Run { first, events: bytes.into() }
    };
    events.chunks(RUN_EVENTS).zip((0..).step_by(RUN_EVENTS)).map(run).collect()
}

/// A run's events, each with its place in its tick. A kind from a later release is passed over,
/// and keeps its place.
pub fn read_events(run: &v2::Run, tick: Tick, names: &[Name]) -> anyhow::Result<Vec<(u32, Event)>> {
    let (mut bytes, mut events, mut count) = (&run.events[..], Vec::new(), 0);
    while !bytes.is_empty() {
        ensure!(count < RUN_EVENTS, "a run is too long");
        let message = v2::Event::decode_length_delimited(&mut bytes)?;
        let place = run.first.saturating_add(count as u32);
        events.extend(event(message, tick, names)?.map(|event| (place, event)));
        count += 1;
    }
    Ok(events)
}

fn message(event: &Event, names: &mut NameTable) -> v2::Event {
    let mut out = v2::Event {
        who: event.who.get(),
        name: event.name.as_deref().unwrap_or_default().into(),
        at: u64::from(event.at.x.to_bits()) | u64::from(event.at.y.to_bits()) << 32,
        z: event.z,
        slot: event.slot.as_ref().map_or(0, |slot| names.number(slot)),
        damage_kind: event.damage_kind.as_ref().map_or(0, |kind| names.number(kind)),
        about: event
            .about
            .as_ref()
            .and_then(|about| serde_json::to_string(about).ok())
            .map_or(0, |json| names.number(&json)),
        health: event.health,
        ..v2::Event::default()
    };
    let (code, other) = match &event.kind {
        EventKind::Transition { from, to, why, .. } => {
            out.from = from.as_ref().map_or(0, |from| names.number(from));
            (out.to, out.why) = (names.number(to), names.number(why));
            (Code::Transition, None)
        }
        EventKind::Windup { target, telegraph, .. } => {
            out.telegraph = telegraph.as_deref().map(write_telegraph);
            (Code::Windup, Some(*target))
        }
        EventKind::Hit { target, amount } => {
            out.amount = *amount;
            (Code::Hit, Some(*target))
        }
        EventKind::Heal { target, amount, .. } => {
            out.amount = *amount;
            (Code::Heal, Some(*target))
        }
        EventKind::Death { by, damage, .. } => {
            let share = |one: &DamageShare| v2::Share { who: one.who.get(), amount: one.amount };
            out.damage = damage.iter().map(share).collect();
            (Code::Death, *by)
        }
        EventKind::Respawn => (Code::Respawn, None),
        EventKind::Despawn => (Code::Despawn, None),
        EventKind::Arrived => (Code::Arrived, None),
        EventKind::PathFailed => (Code::PathFailed, None),
        EventKind::Repath { kind, .. } => {
            out.full_repath = *kind == RepathKind::Full;
            (Code::Repath, None)
        }
        EventKind::WardEnter { ward, .. } => (Code::WardEnter, Some(*ward)),
        EventKind::WardExit { ward, .. } => (Code::WardExit, Some(*ward)),
        &EventKind::LinkStart { kind, to, seconds, .. } => {
            out.link = Some(v2::Link { kind: kind as u32, to: to.to_array().into(), seconds });
            (Code::LinkStart, None)
        }
        &EventKind::LinkEnd { kind, .. } => {
            out.link = Some(v2::Link { kind: kind as u32, ..v2::Link::default() });
            (Code::LinkEnd, None)
        }
        EventKind::Miss => (Code::Miss, None),
        EventKind::Cancel => (Code::Cancel, None),
        EventKind::Cue { cue, .. } => {
            out.to = names.number(cue);
            (Code::Cue, None)
        }
        EventKind::Status { status, stacks, seconds, .. } => {
            (out.to, out.level, out.amount) =
                (names.number(status), (*stacks).into(), seconds.unwrap_or(0.0));
            (Code::Status, None)
        }
        &EventKind::Door { door, .. } => {
            out.level = door as u32;
            (Code::Door, None)
        }
        EventKind::Refused { cause, .. } => {
            out.to = names.number(cause);
            (Code::Refused, None)
        }
        EventKind::Launch { projectile, .. } => (Code::Launch, Some(*projectile)),
        EventKind::Join => (Code::Join, None),
        EventKind::Leave => (Code::Leave, None),
        EventKind::Cleared { territory, .. } => {
            out.to = names.number(territory);
            (Code::Cleared, None)
        }
        EventKind::Button { button, .. } => {
            out.to = names.number(button);
            (Code::Button, None)
        }
        other => {
            debug_assert!(false, "{other:?} needs a stored form");
            return v2::Event { kind: -1, ..out };
        }
    };
    v2::Event { kind: code.into(), other: other.map_or(0, EntityId::get), ..out }
}

fn write_telegraph(
    &Telegraph { seconds, point, facing_deg, shape, fixed, .. }: &Telegraph,
) -> v2::Telegraph {
    let (shape, sizes) = shape
        .map(Shape::to_parts)
        .map_or((0, Vec::new()), |(code, sizes)| (code.into(), sizes.into()));
    v2::Telegraph { seconds, point: point.to_array().into(), facing_deg, fixed, shape, sizes }
}

fn read_telegraph(stored: v2::Telegraph) -> anyhow::Result<Telegraph> {
    let point = <[f32; 3]>::try_from(stored.point).ok().context("a windup has no point")?;
    let mut telegraph = Telegraph::new(stored.seconds, point.into(), stored.facing_deg);
    telegraph.shape =
        Shape::from_parts(stored.shape as u8, stored.sizes.try_into().unwrap_or_default());
    telegraph.fixed = stored.fixed;
    Ok(telegraph)
}

fn event(message: v2::Event, tick: Tick, names: &[Name]) -> anyhow::Result<Option<Event>> {
    let Ok(code) = Code::try_from(message.kind) else { return Ok(None) };
    let id = |number| EntityId::new(number).context("an id is 0");
    let name = |number: u32| names.get(number as usize).cloned().context("a name is missing");
    let (other, amount) = (message.other, message.amount);
    let link = message.link.unwrap_or_default();
    let link_kind = LinkKind::from_code(link.kind as usize);
    let kind = match code {
        Code::Transition => EventKind::transition(
            (message.from > 0).then(|| name(message.from)).transpose()?,
            name(message.to)?,
            name(message.why)?,
        ),
        Code::Windup => {
            EventKind::telegraphed(id(other)?, message.telegraph.map(read_telegraph).transpose()?)
        }
        Code::Hit => EventKind::Hit { target: id(other)?, amount },
        Code::Heal => EventKind::heal(id(other)?, amount),
        Code::Death => {
            let share = |one: &v2::Share| Ok(DamageShare::new(id(one.who)?, one.amount));
            let damage = message.damage.iter().map(share).collect::<anyhow::Result<_>>()?;
            EventKind::death(EntityId::new(other), damage)
        }
        Code::Respawn => EventKind::Respawn,
        Code::Despawn => EventKind::Despawn,
        Code::Arrived => EventKind::Arrived,
        Code::PathFailed => EventKind::PathFailed,
        Code::Repath if message.full_repath => EventKind::repath(RepathKind::Full),
        Code::Repath => EventKind::repath(RepathKind::Partial),
        Code::WardEnter => EventKind::ward_enter(id(other)?),
        Code::WardExit => EventKind::ward_exit(id(other)?),
        Code::LinkStart => {
            let to = <[f32; 3]>::try_from(link.to).ok().context("a link has no end")?;
            EventKind::link_start(link_kind, to.into(), link.seconds)
        }
        Code::LinkEnd => EventKind::link_end(link_kind),
        Code::Miss => EventKind::Miss,
        Code::Cancel => EventKind::Cancel,
        Code::Cue => EventKind::cue(name(message.to)?),
        Code::Status => EventKind::status(
            name(message.to)?,
            message.level as u8,
            (amount > 0.0).then_some(amount),
        ),
        Code::Door => EventKind::door(DoorState::from_code(message.level as usize)),
        Code::Refused => EventKind::refused(&name(message.to)?),
        Code::Launch => EventKind::launch(id(other)?),
        Code::Join => EventKind::Join,
        Code::Leave => EventKind::Leave,
        Code::Cleared => EventKind::cleared(name(message.to)?),
        Code::Button => EventKind::button(name(message.to)?),
    };
    let at = Vec2::from([message.at, message.at >> 32].map(|bits| f32::from_bits(bits as u32)));
    let mut event = Event::new(tick, id(message.who)?, at, kind);
    event.name = (!message.name.is_empty()).then(|| message.name.into());
    event.z = message.z;
    let optional = |number: u32| (number > 0).then(|| name(number)).transpose();
    (event.slot, event.damage_kind, event.health) =
        (optional(message.slot)?, optional(message.damage_kind)?, message.health);
    event.about = optional(message.about)?.map(|json| serde_json::from_str(&json)).transpose()?;
    Ok(Some(event))
}

#[cfg(test)]
mod tests {
    use super::super::v1;
    use super::*;
    use crate::store::format::Body;
    use crate::store::group::Group;

    const EVERY_KIND: &str = r#"
        {"tick":0,"event":"transition","from":null,"to":"a","why":"b","who":1,"name":"é","at":[1.0,-2.0]}
        {"tick":0,"event":"transition","from":"a","to":"b","why":"a","who":300,"at":[0.0,0.0]}
        {"tick":0,"event":"windup","target":2,"who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"hit","target":2,"amount":1.0,"who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"heal","target":2,"amount":1.0,"who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"death","by":2,"damage":[{"who":3,"amount":1.0}],"who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"death","by":null,"damage":[],"who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"respawn","who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"despawn","who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"arrived","who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"path_failed","who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"repath","kind":"partial","who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"repath","kind":"full","who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"ward_enter","ward":2,"who":1,"at":[0.0,0.0]}
        {"tick":0,"event":"ward_exit","ward":2,"who":1,"at":[0.0,0.0]}"#;

    const SINCE_FORMAT_1: &str = r#"
        {"tick":0,"event":"link_start","kind":"climb","to":[1.0,2.0,3.0],"seconds":1.5,"who":1,"at":[0.0,0.0,0.0]}
        {"tick":0,"event":"link_end","kind":"jump","who":1,"at":[0.0,0.0,-4.0]}
{"tick":0,"event":"windup","target":2,"seconds":1.5,"point":[1.0,2.0,3.0],"facing_deg":90.0,"shape":{"ring":[2.0,5.0]},"fixed":true,"slot":"nova","who":1,"at":[0.0,0.0]}
{"tick":0,"event":"windup","target":2,"seconds":0.5,"point":[1.0,2.0,0.0],"facing_deg":0.0,"fixed":false,"slot":"attack","who":1,"at":[0.0,0.0]}
{"tick":0,"event":"miss","slot":"nova","who":1,"at":[0.0,0.0]}
{"tick":0,"event":"cancel","slot":"nova","who":1,"at":[0.0,0.0]}
{"tick":0,"event":"cue","cue":"chant","who":1,"at":[0.0,0.0]}
{"tick":0,"event":"status","status":"chilled","stacks":2,"seconds":3.0,"who":1,"at":[0.0,0.0]}
{"tick":0,"event":"status","status":"chilled","stacks":0,"seconds":null,"who":1,"at":[0.0,0.0]}
{"tick":0,"event":"door","door":"locked","who":1,"at":[0.0,0.0]}
{"tick":0,"event":"refused","cause":"spawn: no room","who":1,"at":[0.0,0.0]}"#;

    fn parse(lines: &str) -> Vec<Event> {
        lines.trim().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn read(format: u32, body: Vec<u8>) -> Vec<(u32, Event)> {
        let group = Group::read([Tick(0), Tick(1)], Body { format, bytes: body.into() }).unwrap();
        group.events((Tick(0), 0)).flat_map(Result::unwrap).collect()
    }

    fn body_of(names: NameTable, runs: Vec<v2::Run>) -> Vec<u8> {
        let names = names.unwritten.into_iter().map(v2::EntryKind::Name);
        let mut body = Vec::new();
        for kind in names.chain(runs.into_iter().map(v2::EntryKind::Events)) {
            append(&mut body, &v2::Entry { tick: 1, kind: Some(kind) });
        }
        body
    }

    #[test]
    fn every_kind_comes_back_in_its_place() {
        let kinds = [EVERY_KIND, SINCE_FORMAT_1].map(parse).concat();
        let events: Vec<_> = kinds.into_iter().cycle().take(2 * RUN_EVENTS + 1).collect();
        let mut names = NameTable::default();
        let runs = write_events(&events, &mut names);
        assert_eq!(read(2, body_of(names, runs)), Vec::from_iter((0..).zip(events)));
    }

    #[test]
    fn every_kind_of_format_1_is_read() {
        let plain = |code: u8, fields: &[u8]| [&[code, 1, 0][..], &[0; 8], fields].concat();
        let events = vec![
            b"\0\x01\x02\xc3\xa9\0\0\x80\x3f\0\0\0\xc0\0\x01\x02".to_vec(),
            b"\0\xac\x02\0\0\0\0\0\0\0\0\0\x01\x02\x01".to_vec(),
            plain(1, &[2]),
            plain(2, b"\x02\0\0\x80\x3f"),
            plain(3, b"\x02\0\0\x80\x3f"),
            plain(4, b"\x02\x01\x03\0\0\x80\x3f"),
            plain(4, &[0, 0]),
            plain(5, &[]),
            plain(6, &[]),
            plain(7, &[]),
            plain(8, &[]),
            plain(9, &[0]),
            plain(9, &[1]),
            plain(10, &[2]),
            plain(11, &[2]),
        ];
        let events = events.iter().flat_map(|event| postcard::to_stdvec(event).unwrap());
        let group = (vec!["", "a", "b"], vec![(1_u64, 1_u8, events.collect::<Vec<_>>())]);
        let body = postcard::to_stdvec(&group).unwrap();
        assert!(v1::entries(&body[..body.len() - 1]).is_err());
        assert_eq!(read(1, body), Vec::from_iter((0..).zip(parse(EVERY_KIND))));
    }

    #[test]
    fn a_later_kind_keeps_its_place_and_a_later_field_is_passed_over() {
        let (arrived, mut events) = (parse(EVERY_KIND).swap_remove(9), Vec::new());
        append(&mut events, &v2::Event { kind: 99, who: 1, ..v2::Event::default() });
        let mut longer = message(&arrived, &mut NameTable::default()).encode_to_vec();
        longer.extend([15 << 3, 7]);
        events.extend([longer.len() as u8].into_iter().chain(longer));
        let run = v2::Run { first: 0, events: events.into() };
        assert_eq!(read(2, body_of(NameTable::default(), vec![run])), [(1, arrived)]);
    }
}
