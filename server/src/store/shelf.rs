//! The files of a data folder: their names, how a snapshot joins them, and how the old ones go.
//!
//! Snapshot N holds the world just as journal N begins, and journal N + 1 goes on where that ends.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Context;

use super::keyframe::Keyframe;
use super::scribe::Vitals;
use super::volume::Volume;

/// One to resume from, and one to fall back to.
const KEPT_SNAPSHOTS: usize = 2;
const UNFINISHED: &str = "snapshot.part";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Snapshot,
    Journal,
}

pub fn file_name(number: u64, part: Part) -> String {
    format!("{number:08}.{}", ["snapshot", "journal"][part as usize])
}

/// The number, part and length of each of a folder's files, in order.
pub fn files(volume: &dyn Volume) -> anyhow::Result<Vec<(u64, Part, u64)>> {
    let ours = |(name, length): (String, u64)| {
        let number = name.split_once('.')?.0.parse::<u32>().ok()?.into();
        let mut parts = [Part::Snapshot, Part::Journal].into_iter();
        Some((number, parts.find(|&part| file_name(number, part) == name)?, length))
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
    pub max_bytes: u64,
    pub vitals: Arc<Vitals>,
}

impl Shelf {
    pub fn store(&self, number: u64, serial: u64, keyframe: &Keyframe) -> anyhow::Result<()> {
        let (name, volume) = (file_name(number, Part::Snapshot), &self.volume);
        let bytes = [&self.opening[..], &keyframe.to_record(serial)].concat();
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
    fn prune(&self) -> anyhow::Result<()> {
        let files = files(&*self.volume)?;
        let snapshots = files.iter().rev().filter(|(_, part, _)| *part == Part::Snapshot);
        let first_kept = snapshots.map(|file| file.0).nth(KEPT_SNAPSHOTS - 1).unwrap_or(0);
        let mut total: u64 = files.iter().map(|(.., length)| length).sum();
        for (number, part, length) in files {
            if number >= first_kept || (total <= self.max_bytes && part == Part::Snapshot) {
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
