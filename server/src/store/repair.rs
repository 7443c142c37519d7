//! Cuts a data folder short where it is damaged, so that a server can start on what came before.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use throng_protocol::Tick;
use throng_sim::Registry;

use super::archive::{Archive, FilePosition};
use super::data_dir::{FileKind, file_name, files, torn_name};
use super::format::Body;
use super::format::v2::EntryKind;
use super::group::Group;
use super::playback::Playback;
use super::record::{FORMAT, HEAD_BYTES, Head, Kind, PREAMBLE_BYTES, format_of};
use super::volume::{Folder, Volume};

/// What is wrong with a folder, and what it would cost to go on.
pub(crate) struct Repair {
    pub fault: String,
    /// The tick from which the world would go on.
    pub resumes_at: Tick,
    /// Of the records after the damage that can still be read: where they end, and their batches of commands.
    pub lost_until: Tick,
    pub lost_batches: usize,
    /// It stays locked until this is dropped.
    folder: Arc<Folder>,
    /// The journal that is cut short, and where.
    cut: (String, u64),
    later: Vec<String>,
}

impl Repair {
    /// `None` if a server can read all that it needs.
    pub fn plan(path: &Path, registry: &Registry) -> anyhow::Result<Option<Repair>> {
        Archive::open(path)?
            .origin()
            .with_context(|| format!("{} holds no whole snapshot", path.display()))?;
        let folder = Arc::new(Folder::lock(path)?);
        let (archive, held) = (Archive::of_folder(folder.clone())?, files(&*folder)?);
        let playback = Playback::before(&archive, Tick(u64::MAX), registry, None)?;
        let (resumes_at, damage) = first_damage(playback);
        let mut names = held.iter().map(|&(number, kind, _)| file_name(number, kind));
        let (fault, cut) = match (damage, held.last()) {
            (Some((fault, place)), _) => {
                (fault, (names.nth(place.file).unwrap_or_default(), place.offset))
            }
            (None, Some(&(number, FileKind::Snapshot, _))) => {
                let journal = file_name(number, FileKind::Journal);
                names.by_ref().for_each(drop);
                (format!("{journal} is missing, with whatever it held"), (journal, 0))
            }
            _ => return Ok(None),
        };
        let mut repair = Repair {
            fault,
            resumes_at,
            lost_until: resumes_at,
            lost_batches: 0,
            folder,
            cut,
            later: names.collect(),
        };
        for (name, offset) in [repair.cut.clone()]
            .into_iter()
            .chain(repair.later.clone().into_iter().map(|name| (name, 0)))
        {
            repair.count_losses(&repair.bytes(&name), offset as usize);
        }
        Ok(Some(repair))
    }

    /// Nothing is deleted. Gives the files that hold what was cut off.
    pub fn carry_out(self) -> anyhow::Result<Vec<String>> {
        let (folder, (journal, offset), mut kept) = (&self.folder, &self.cut, Vec::new());
        // The last go first, so that a crash leaves a folder that can be repaired again.
        for name in self.later.iter().rev() {
            kept.push(torn_name(name, &self.bytes(name)));
            folder.rename(name, &kept[kept.len() - 1])?;
        }
        if let Some(rest @ [_, ..]) = self.bytes(journal).get(*offset as usize..) {
            kept.push(torn_name(journal, rest));
            folder.write(&kept[kept.len() - 1], 0, rest)?;
        }
        folder.write(journal, *offset, &[])?;
        Ok(kept)
    }

    /// As many as can be read.
    fn bytes(&self, name: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        let _ = self.folder.open(name).and_then(|mut file| file.read_to_end(&mut bytes));
        bytes
    }

    fn count_losses(&mut self, bytes: &[u8], mut at: usize) {
        let format = bytes.get(..PREAMBLE_BYTES).and_then(format_of).unwrap_or(FORMAT);
        while let Some(rest @ [_, ..]) = bytes.get(at..) {
            let Some(head) = Head::read(rest) else {
                at += 1;
                continue;
            };
            let body = rest
                .get(HEAD_BYTES..HEAD_BYTES + head.length as usize)
                .filter(|_| head.kind == Some(Kind::Group));
            let body = body.and_then(|packed| head.unpack(packed).ok());
            let group = body.and_then(|bytes| {
                Group::read(head.ticks, Body { format, bytes: bytes.into() }).ok()
            });
            let entries = group.iter().flat_map(|group| &group.entries);
            self.lost_batches +=
                entries.filter(|(_, entry)| matches!(entry, Some(EntryKind::Batch(_)))).count();
            (self.lost_until, at) = (self.lost_until.max(head.ticks[1]), at + HEAD_BYTES);
        }
    }
}

/// How far the journals lead from a keyframe, and the first record that they cannot get past.
fn first_damage(
    Playback { mut walk, mut serial, sim, .. }: Playback,
) -> (Tick, Option<(String, FilePosition)>) {
    let mut tick = sim.tick();
    loop {
        let found = match walk.next() {
            Ok(Some(found)) if found.head.kind == Some(Kind::Group) => found,
            Ok(Some(_)) => continue,
            Ok(None) => return (tick, None),
            Err(cause) => return (tick, Some((format!("{cause:#}"), walk.place()))),
        };
        let fault = match walk.group(found) {
            Err(cause) => format!("{cause:#}"),
            Ok(_) if (found.head.serial, found.head.ticks[0]) != (serial, tick) => {
                format!(
                    "{}: what came after tick {tick} is missing",
                    walk.archive.describe(found.place)
                )
            }
            Ok(_) => {
                (serial, tick) = (serial.wrapping_add(1), found.head.ticks[1]);
                continue;
            }
        };
        return (tick, Some((fault, found.place)));
    }
}
