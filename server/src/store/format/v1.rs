//! Format 1, which release 0.1.0 wrote, and its migration. It is postcard, so every field here and
//! their order are frozen.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use bytes::Bytes;
use serde::Deserialize;

use super::{append, v2};

const MAX_ITEMS: usize = 1 << 16;

#[derive(Deserialize)]
struct World {
    path: String,
    files: BTreeMap<String, Vec<u8>>,
    seed: u64,
    players_anywhere: bool,
}

#[derive(Deserialize)]
struct ServerMetadata {
    epochs: Vec<u64>,
    seats: BTreeMap<u64, Seat>,
    files_digest: u64,
    receipts: Vec<Receipt>,
}

#[derive(Deserialize)]
struct Seat {
    digest: [u8; 32],
    subject: Option<String>,
}

#[derive(Deserialize)]
struct Receipt {
    key: String,
    digest: u64,
    tick: u64,
    ids: Vec<Vec<u64>>,
}

#[derive(Deserialize)]
enum Entry<'a> {
    Commands(Purpose, String),
    Events(&'a [u8]),
    QuickHash(u64),
    Hash(u64),
    Epoch,
}

#[derive(Deserialize)]
enum Purpose {
    Plain,
    Once { key: String, digest: u64 },
    Seat(Seat),
    Files(u64),
}

/// The byte before it is a kind's code, and the fields of that kind follow it.
#[derive(Deserialize)]
struct EventHead {
    who: u64,
    name: String,
    at: [u8; 8],
}

pub fn world(body: &[u8]) -> anyhow::Result<v2::World> {
    let World { path, files, seed, players_anywhere } = postcard::from_bytes(body)?;
    Ok(v2::World { path, files, seed, players_anywhere, from_first_release: true })
}

pub fn keyframe(body: Bytes) -> anyhow::Result<v2::Keyframe> {
    let (ServerMetadata { epochs, seats, files_digest, receipts }, image) =
        postcard::take_from_bytes(&body)?;
    let receipt = |Receipt { key, digest, tick, ids }| v2::Receipt {
        key: v2::Key { text: key, digest },
        tick,
        stale: Vec::new(),
        ids: ids.into_iter().flat_map(|ids| ids.into_iter().chain([0])).collect(),
    };
    let metadata = v2::ServerMetadata {
        epochs: epochs.into_iter().map(epoch).collect(),
        seats: seats.into_iter().map(|(player, claim)| (player, seat(claim))).collect(),
        files_digest,
        receipts: receipts.into_iter().map(receipt).collect(),
    };
    Ok(v2::Keyframe { metadata, image: body.slice_ref(image) })
}

pub fn entries(mut body: &[u8]) -> anyhow::Result<Vec<v2::Entry>> {
    // Name 0 is the empty one, which format 2 does not store.
    let names = take_list::<String>(&mut body)?.into_iter().skip(1);
    let mut entries: Vec<_> = names.map(|name| (0, v2::EntryKind::Name(name))).collect();
    for (tick, entry) in take_list::<(u64, Entry)>(&mut body)? {
        let kind = match entry {
            Entry::Commands(meaning, json) => {
                v2::EntryKind::Batch(v2::Batch { json, purpose: purpose(meaning) })
            }
            Entry::Events(bytes) => {
                let runs = runs(bytes).context("its events cannot be read")?;
                entries.extend(runs.into_iter().map(|run| (tick, v2::EntryKind::Events(run))));
                continue;
            }
            Entry::QuickHash(quick_hash) => v2::EntryKind::QuickHash(quick_hash),
            Entry::Hash(hash) => v2::EntryKind::Hash(hash),
            Entry::Epoch => v2::EntryKind::Epoch(epoch(tick)),
        };
        entries.push((tick, kind));
    }
    Ok(entries.into_iter().map(|(tick, kind)| v2::Entry { tick, kind: Some(kind) }).collect())
}

fn epoch(first_tick: u64) -> v2::Epoch {
    v2::Epoch { first_tick, id: Vec::new() }
}

fn seat(Seat { digest, subject }: Seat) -> v2::Seat {
    v2::Seat { digest: digest.into(), subject }
}

fn purpose(purpose: Purpose) -> Option<v2::Purpose> {
    match purpose {
        Purpose::Plain => None,
        Purpose::Once { key, digest } => Some(v2::Purpose::Once(v2::Key { text: key, digest })),
        Purpose::Seat(claim) => Some(v2::Purpose::Seat(seat(claim))),
        Purpose::Files(digest) => Some(v2::Purpose::Files(digest)),
    }
}

/// A tick's events, each of which has its length in front.
fn runs(mut bytes: &[u8]) -> anyhow::Result<Vec<v2::Run>> {
    let mut runs = Vec::new();
    while !bytes.is_empty() {
        let (mut events, mut count) = (Vec::new(), 0);
        while count < v2::RUN_EVENTS && !bytes.is_empty() {
            append(&mut events, &event(take(&mut bytes)?)?);
            count += 1;
        }
        runs.push(v2::Run { first: (runs.len() * v2::RUN_EVENTS) as u32, events: events.into() });
    }
    Ok(runs)
}

/// Format 2 kept the codes of these kinds.
fn event(mut bytes: &[u8]) -> anyhow::Result<v2::Event> {
    let input = &mut bytes;
    let (code, EventHead { who, name, at }): (u8, _) = take(input)?;
    let mut event = v2::Event {
        kind: code.into(),
        who,
        name,
        at: u64::from_le_bytes(at),
        ..Default::default()
    };
    match code {
        0 => (event.from, event.to, event.why) = take(input)?,
        1 | 10 | 11 => event.other = take(input)?,
        2 | 3 => (event.other, event.amount) = take(input)?,
        4 => {
            event.other = take(input)?;
            let shares = take::<Vec<(u64, f32)>>(input)?.into_iter();
            event.damage = shares.map(|(who, amount)| v2::Share { who, amount }).collect();
        }
        5..=8 => {}
        9 => event.full_repath = take(input)?,
        _ => bail!("there is no kind {code}"),
    }
    Ok(event)
}

fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> postcard::Result<T> {
    let value;
    (value, *bytes) = postcard::take_from_bytes(bytes)?;
    Ok(value)
}

fn take_list<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> anyhow::Result<Vec<T>> {
    ensure!(take::<usize>(&mut &**bytes)? <= MAX_ITEMS, "it holds too many entries");
    Ok(take(bytes)?)
}
