//! The files of a data folder: their names, how a snapshot joins them, and how the old ones go.
//!
//! Snapshot N holds the world just as journal N begins, and journal N + 1 goes on where that ends.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use anyhow::Context;
use throng_sim::World;

use super::keyframe::{Keyframe, opening};
use super::scribe::{Scribe, Vitals};
use super::volume::Volume;

/// One to resume from, and one to fall back to.
const KEPT_SNAPSHOTS: usize = 2;
/// However small they are, so that the folder stays quick to list.
const MAX_SNAPSHOTS: usize = 4096;
const UNFINISHED: &str = "snapshot.part";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Snapshot,
    Journal,
}

pub fn file_name(number: u64, part: Part) -> String {
    format!("{number:08}.{}", ["snapshot", "journal"][part as usize])
}

pub fn parse_name(name: &str) -> Option<(u64, Part)> {
    let number = name.split_once('.')?.0.parse::<u32>().ok()?.into();
    let mut parts = [Part::Snapshot, Part::Journal].into_iter();
    Some((number, parts.find(|&part| file_name(number, part) == name)?))
}

/// The number, part and length of each of a folder's files, in order.
pub fn files(volume: &dyn Volume) -> anyhow::Result<Vec<(u64, Part, u64)>> {
    let ours = |(name, length): (String, u64)| {
        parse_name(&name).map(|(number, part)| (number, part, length))
    };
    let listed =
        volume.list().with_context(|| format!("cannot list {}", volume.path("").display()));
    let mut files: Vec<_> = listed?.into_iter().filter_map(ours).collect();
    files.sort_unstable();
    Ok(files)
}

/// A data folder, as its writers share it.
#[derive(Clone)]
pub struct Shelf {
    pub volume: Arc<dyn Volume>,
    /// The bytes with which every snapshot starts.
    pub opening: Arc<[u8]>,
    pub vitals: Arc<Vitals>,
    max_bytes: u64,
    /// Held while the unfinished file is in use.
    writing: Arc<Mutex<()>>,
}

impl Shelf {
    pub fn new(volume: Arc<dyn Volume>, world: &World, scribe: &Scribe, max_bytes: u64) -> Shelf {
        let (opening, vitals) = (opening(world).into(), scribe.vitals.clone());
        Shelf { volume, opening, vitals, max_bytes, writing: Arc::default() }
    }

    pub fn store(&self, number: u64, serial: u64, keyframe: &Keyframe) -> anyhow::Result<()> {
        let (name, volume) = (file_name(number, Part::Snapshot), &self.volume);
        let bytes = [&self.opening[..], &keyframe.to_record(serial)].concat();
        let _writing = self.writing.lock().unwrap();
        let stored =
            volume.write(UNFINISHED, 0, &bytes).and_then(|()| volume.rename(UNFINISHED, &name));
        stored
            .inspect_err(|_| _ = volume.remove(UNFINISHED))
            .with_context(|| format!("cannot write {}", volume.path(&name).display()))?;
        self.vitals.snapshots.fetch_add(1, Relaxed);
        self.vitals.written_bytes.fetch_add(bytes.len() as u64, Relaxed);
        if let Err(cause) = self.prune() {
            tracing::warn!("cannot prune the data folder: {cause:#}");
        }
        Ok(())
    }

    /// Removes the oldest files, each snapshot before its journal, until the rest fit.
    pub fn prune(&self) -> anyhow::Result<()> {
        let files = files(&*self.volume)?;
        let snapshots = files.iter().rev().filter(|(_, part, _)| *part == Part::Snapshot);
        let nth_last = |count: usize| snapshots.clone().nth(count - 1).map_or(0, |file| file.0);
        let (first_kept, first_allowed) = (nth_last(KEPT_SNAPSHOTS), nth_last(MAX_SNAPSHOTS));
        let mut total: u64 = files.iter().map(|(.., length)| length).sum();
        for &(number, part, length) in &files {
            let fits = total <= self.max_bytes && number >= first_allowed;
            if number >= first_kept || (fits && part == Part::Snapshot) {
                break;
            }
            self.volume.remove(&file_name(number, part))?;
            total -= length;
        }
        Ok(())
    }
}

/// A snapshot that is still to be written. The journal does not wait for it.
pub struct Snapshot {
    pub(super) shelf: Shelf,
    pub(super) number: u64,
    pub(super) serial: u64,
    pub(super) keyframe: Keyframe,
}

impl Snapshot {
    /// If this fails, the journals still hold everything, and the next snapshot is tried in its turn.
    pub fn write(self) {
        let _span = tracing::debug_span!("snapshot", number = self.number).entered();
        let Snapshot { shelf, number, serial, keyframe } = self;
        let outcome = shelf.store(number, serial, &keyframe);
        shelf.vitals.report(&shelf.vitals.snapshots_failing, &outcome);
        shelf.vitals.recycle(keyframe);
    }
}
