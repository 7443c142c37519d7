//! Starts storage: resumes what a data folder holds, or begins a new folder or recording.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use throng_protocol::Tick;
use throng_sim::{Sim, World};

use super::archive::Archive;
use super::clerk::{Clerk, Layout};
use super::group::Entry;
use super::keyframe::opening;
use super::ledger::{Batch, Ledger};
use super::playback::{Cue, Playback};
use super::record::{MAGIC, preamble};
use super::scribe::{Note, Scribe};
use super::shelf::{self, Part, Shelf};
use super::volume::{Folder, Volume};

/// A world that is ready to run, with its storage.
pub struct Opened {
    /// As it was last stored, or new.
    pub sim: Sim,
    /// The same, in a new epoch.
    pub ledger: Ledger,
    /// The tick's end.
    pub scribe: Scribe,
    /// The disk's end.
    pub clerk: Clerk,
    /// `None` for a new world.
    pub recovery: Option<Recovery>,
}

/// How a world was resumed.
pub struct Recovery {
    /// The tick of the snapshot.
    pub snapshot: Tick,
    /// Each fault that was met on the way, in words.
    pub faults: Vec<String>,
}

/// Resumes the world in a data folder, or starts `world` in an empty one. Whatever is refused is
/// left untouched.
pub fn open_folder(
    volume: Arc<dyn Volume>,
    world: &World,
    snapshot_s: u32,
    max_bytes: u64,
) -> anyhow::Result<Opened> {
    let (archive, files) = (Archive::of_folder(volume.clone())?, shelf::files(&*volume)?);
    let blank = |&(_, part, length): &_| part == Part::Journal && length <= preamble().len() as u64;
    let (mut sim, mut ledger, stored, serial, recovery, tear) = if files.iter().all(blank) {
        (Sim::new(world), Ledger::new(world), world.clone(), 0, None, None)
    } else {
        let (playback, recovery) = resume(&archive, world)?;
        let Playback { sim, ledger, world, serial, walk, .. } = playback;
        (sim, ledger, world, serial, Some(recovery), walk.tear)
    };

    // The keyframe comes before the edits, so that the journals alone still lead to it.
    let (mut scribe, inbox) = Scribe::new(&stored, (&sim, &ledger), snapshot_s);
    ledger.epochs.push(sim.tick());
    scribe.note(Note::Entry(Entry::Epoch));
    if !ledger.has_applied(world) {
        let reload = Batch::reload_of(world);
        let applied = ledger.apply(&mut sim, &reload);
        applied.with_context(|| format!("the edited world does not fit the one in {archive}"))?;
        scribe.applied(reload);
        tracing::info!("applied the edits to the archetypes, machines, territories and factions");
    }

    // What was read may not have been synced, if only the process died.
    if let Some(&(number, part, length)) = files.iter().rfind(|file| file.1 == Part::Journal) {
        let name = shelf::file_name(number, part);
        let kept = tear.filter(|tear| tear.name == name).map_or(length, |tear| tear.offset);
        let mended = match kept < preamble().len() as u64 || recovery.is_none() {
            true => volume.write(&name, 0, &preamble()),
            false => volume.write(&name, kept, &[]),
        };
        mended.with_context(|| format!("cannot write {}", volume.path(&name).display()))?;
    }
    let (opening, vitals) = (opening(&stored).into(), scribe.vitals.clone());
    let layout = Layout::Folder(files.last().map_or(0, |file| file.0));
    let mut clerk = Clerk::new(inbox, Shelf { volume, opening, max_bytes, vitals }, layout, serial);
    clerk.catch_up()?;
    Ok(Opened { sim, ledger, scribe, clerk, recovery })
}

fn resume(archive: &Archive, world: &World) -> anyhow::Result<(Playback, Recovery)> {
    let mut playback = Playback::before(archive, Tick(u64::MAX), world.registry(), Some(world))?;
    let mut keys = world.needs_restart(&playback.world);
    keys.extend(
        (world.seed() != playback.world.seed() && !keys.contains(&"seed")).then_some("seed"),
    );
    ensure!(
        keys.is_empty(),
        "the world in {archive} was started with another `{}`, which a running world cannot \
         change: undo that edit, or start afresh in an empty folder",
        keys.join("`, `")
    );

    let mut faults: Vec<_> = playback.complaints.iter().map(|cause| format!("{cause:#}")).collect();
    let passed = archive.snapshots().filter(|(place, _)| *place > playback.walk.place());
    faults.extend(passed.map(|(_, path)| {
        format!("{} is damaged, so the snapshot before it was used", path.display())
    }));
    if !playback.exact {
        faults.push("it was stored under other rules, so paths and actions start afresh".into());
    }
    let snapshot = playback.sim.tick();
    loop {
        let tick = playback.sim.tick();
        match playback.cue()? {
            Cue::Step => _ = playback.sim.step(),
            Cue::Hash { matches: false } => {
                faults.push(format!("by tick {tick} the world differs from what was stored"));
                playback.exact = false;
            }
            Cue::Refused(cause) if playback.exact => {
                bail!("{archive} has a command for tick {tick} that is now refused: {cause}")
            }
            Cue::Refused(cause) => {
                faults.push(format!("a command of tick {tick} is lost: {cause}"))
            }
            Cue::End => break,
            Cue::Hash { matches: true } | Cue::Keyframe | Cue::Gap(_) => {}
        }
    }
    faults.extend(playback.tear().map(|tear| format!("{tear}, which are cut off")));
    Ok((playback, Recovery { snapshot, faults }))
}

/// Starts a recording of a world as it is now. It replaces an earlier recording, and nothing else.
pub fn open_recording(
    path: &Path,
    world: &World,
    running: (&Sim, &Ledger),
    keyframe_s: u32,
) -> anyhow::Result<(Scribe, Clerk)> {
    let ((folder, name), mut start) = (Folder::holding(path)?, Vec::new());
    let volume = Arc::new(folder);
    if let Ok(file) = volume.open(&name) {
        let _ = file.take(MAGIC.len() as u64).read_to_end(&mut start);
    }
    ensure!(
        MAGIC.starts_with(&start),
        "cannot record in {}: it holds something else",
        path.display()
    );

    let (scribe, inbox) = Scribe::new(world, running, keyframe_s);
    let (opening, vitals) = (opening(world).into(), scribe.vitals.clone());
    let shelf = Shelf { volume, opening, max_bytes: u64::MAX, vitals };
    let mut clerk = Clerk::new(inbox, shelf, Layout::Recording(name), 0);
    clerk.catch_up()?;
    Ok((scribe, clerk))
}
