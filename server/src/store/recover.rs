//! Opens a data folder: resumes what it holds, or begins a new world in it.

use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use throng_protocol::Tick;
use throng_sim::{Sim, World};

use super::archive::Archive;
use super::clerk::{Clerk, Layout};
use super::format::v2::{self, EntryKind};
use super::ledger::{Batch, Ledger};
use super::playback::{Cue, Playback};
use super::record::preamble;
use super::scribe::{Note, Scribe};
use super::shelf::{self, Part, Shelf};
use super::volume::Volume;
use crate::Storage;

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
    from_newest: bool,
}

/// Resumes the world in a data folder, or starts `world` in an empty one. Whatever is refused is
/// left untouched.
pub fn open_folder(
    volume: Arc<dyn Volume>,
    world: &World,
    storage: &Storage,
) -> anyhow::Result<Opened> {
    let (archive, files) = (Archive::of_folder(volume.clone())?, shelf::files(&*volume)?);
    let blank = |&(_, part, length): &_| part == Part::Journal && length <= preamble().len() as u64;
    let (mut sim, mut ledger, stored, serial, recovery, tear) = if files.iter().all(blank) {
        (Sim::new(world), Ledger::new(world), world.clone(), 0, None, None)
    } else {
        if let Some(&(number, Part::Snapshot, _)) = files.last() {
            bail!(
                "{} is missing, and may have held acknowledged commands: restore it, or make it an \
                 empty file to go on without them",
                volume.path(&shelf::file_name(number, Part::Journal)).display()
            );
        }
        let (playback, recovery) = resume(&archive, world, storage.accept_drift)?;
        let Playback { sim, ledger, world, serial, walk, .. } = playback;
        (sim, ledger, world, serial, Some(recovery), walk.tear)
    };

    // The keyframe comes before the edits, so that the journals alone still lead to it.
    let (mut scribe, inbox) = Scribe::new(&stored, (&sim, &ledger), storage.snapshot_s);
    ledger.epochs.push(sim.tick());
    scribe.note(Note::Entry(EntryKind::Epoch(v2::Epoch {
        first_tick: sim.tick().0,
        id: Vec::new(),
    })));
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
    let shelf = Shelf::new(volume, &stored, &scribe, u64::from(storage.max_data_mb) << 20);
    let layout = Layout::Folder(files.last().map_or(0, |file| file.0));
    let mut clerk = Clerk::new(inbox, shelf.clone(), layout, serial);
    if let Err(cause) = clerk.catch_up() {
        // So that a lower limit mends a full disk. An older snapshot may be the only sound one.
        ensure!(recovery.as_ref().is_some_and(|recovery| recovery.from_newest), cause);
        shelf.prune().and_then(|()| clerk.catch_up())?;
    }
    Ok(Opened { sim, ledger, scribe, clerk, recovery })
}

fn resume(
    archive: &Archive,
    world: &World,
    accept_drift: bool,
) -> anyhow::Result<(Playback, Recovery)> {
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
    let from_newest = faults.is_empty();
    if !playback.exact {
        faults.push("it was stored under other rules, so paths and actions start afresh".into());
    }
    let snapshot = playback.sim.tick();
    loop {
        let tick = playback.sim.tick();
        let drift = match playback.cue()? {
            Cue::Step => {
                playback.sim.step();
                continue;
            }
            Cue::Hash { matches: true } | Cue::Keyframe | Cue::Gap(_) => continue,
            Cue::Hash { matches: false } => {
                format!("by tick {tick} the world differs from what was stored")
            }
            Cue::Refused(cause) => {
                format!("a stored command of tick {tick} is now refused: {cause}")
            }
            Cue::End => break,
        };
        ensure!(
            accept_drift,
            "{archive} does not run again as it did: {drift}. Start and stop the program that wrote \
             it, or go on with --accept-drift, after which a stored event may happen again"
        );
        faults.push(drift);
        playback.exact = false;
    }
    faults.extend(playback.tear().map(|tear| format!("{tear}, which are cut off")));
    Ok((playback, Recovery { snapshot, faults, from_newest }))
}
