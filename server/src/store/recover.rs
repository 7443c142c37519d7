//! Opens a data folder: resumes what it holds, or begins a new world in it.

use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use throng_protocol::Tick;
use throng_sim::{Registry, Sim, World};

use super::archive::{Archive, Tear};
use super::clerk::{Clerk, Layout};
use super::epochs::Startup;
use super::format::v2::EntryKind;
use super::ledger::{Batch, Ledger, digest_of};
use super::playback::{Cue, Playback};
use super::reconcile::{Amends, Deaths, reserve_stored_ids};
use super::record::{PREAMBLE_BYTES, preamble};
use super::scribe::{Note, Scribe};
use super::shelf::{self, Part, Shelf, UNFINISHED};
use super::volume::Volume;
use crate::Storage;

const MAX_DRIFTS_TOLD: usize = 20;

/// A world that is ready to run, with its storage.
pub struct Opened {
    /// As it was first started. What a reload cannot change is as this has it.
    pub world: World,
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
    /// Each edit of the world's files that could not apply, in words.
    pub refusals: Vec<String>,
}

/// Resumes the world in a data folder with any edits that `files` has, or starts that world in an
/// empty one. `files` is `None` if they do not load. A folder that is refused is left untouched.
pub fn open_folder(
    volume: Arc<dyn Volume>,
    (files, registry): (Option<&World>, &Registry),
    storage: &Storage,
    startup: Startup,
) -> anyhow::Result<Opened> {
    let (archive, held) = (Archive::of_folder(volume.clone())?, shelf::files(&*volume)?);
    let (mut recovery, mut amends, mut sound, mut tear) = (None, Amends::default(), None, None);
    let (world, mut sim, mut ledger, serial) = if held.iter().all(is_blank) {
        let world = files.with_context(|| format!("{archive} holds no world"))?;
        (world.clone(), Sim::new(world), Ledger::new(world), 0)
    } else {
        if let Some(&(number, Part::Snapshot, _)) = held.last() {
            bail!(
                "{} is missing, and may have held acknowledged commands: restore it, or make it an \
                 empty file to go on without them",
                volume.path(&shelf::file_name(number, Part::Journal)).display()
            );
        }
        let mut playback = Playback::before(&archive, Tick(u64::MAX), registry, files)?;
        sound = held.get(playback.keyframe.place.file).map(|file| file.0);
        let recovery = recovery.insert(Recovery::from(&playback));
        amends = catch_up(&mut playback, storage.accept_drift, &mut recovery.faults)?;
        tear = playback.walk.tear;
        (playback.world, playback.sim, playback.ledger, playback.serial)
    };
    if !amends.commands.is_empty() {
        ledger.apply_stored(&mut sim, &amends.commands.into())?;
    }

    // The keyframe comes before the edits, so that the journals alone still lead to it.
    let (mut scribe, inbox) = Scribe::new(&world, (&sim, &ledger), storage.snapshot_s);
    scribe.note(Note::Entry(EntryKind::Epoch(ledger.epochs.begin(sim.tick(), startup))));
    scribe.owed = amends.events;
    if let Some((files, recovery)) = files.zip(recovery.as_mut()) {
        recovery.refusals.extend(fixed_edits(files, &world));
        if ledger.files != digest_of(files) {
            let reload = Batch::reload_of(files);
            match ledger.apply(&mut sim, &reload) {
                Ok(_) => {
                    scribe.applied(reload);
                    tracing::info!(
                        "applied the edits to the archetypes, machines, territories and factions"
                    );
                }
                Err(cause) => recovery
                    .refusals
                    .push(format!("not reloaded; the world runs as before: {cause}")),
            }
        }
    }

    let shelf = Shelf::new(volume, (&world, &scribe), u64::from(storage.max_data_mb) << 20, sound);
    let _ = shelf.volume.remove(UNFINISHED);
    if let Some((tear, recovery)) =
        tear.as_ref().filter(|tear| tear.bytes > 0).zip(recovery.as_mut())
    {
        let bytes = archive.torn_bytes(tear)?;
        let name = shelf::torn_name(&tear.name, &bytes);
        shelf.write(&name, 0, &bytes)?;
        recovery.faults.push(format!("{tear}, which are moved to {name}"));
    }
    let layout = Layout::Folder(seal(&shelf, &held, tear)?);
    let mut clerk = Clerk::new(inbox, shelf, layout, serial);
    clerk.catch_up()?;
    Ok(Opened { world, sim, ledger, scribe, clerk, recovery })
}

/// Says which edits no reload applies, if there are any.
pub(crate) fn fixed_edits(files: &World, stored: &World) -> Option<String> {
    let mut keys = files.needs_restart(stored);
    keys.extend((files.seed() != stored.seed() && !keys.contains(&"seed")).then_some("seed"));
    (!keys.is_empty()).then(|| {
        format!(
            "a stored world cannot take the edits to `{}`, and runs without them: undo them, or \
             start afresh in an empty folder",
            keys.join("`, `")
        )
    })
}

fn is_blank(&(_, part, length): &(u64, Part, u64)) -> bool {
    part == Part::Journal && length <= PREAMBLE_BYTES as u64
}

/// Ends the last journal at its last whole record, and returns the number that the next one follows.
fn seal(shelf: &Shelf, held: &[(u64, Part, u64)], tear: Option<Tear>) -> anyhow::Result<u64> {
    let Some((&last @ (number, part, length), before)) = held.split_last() else { return Ok(0) };
    // A start that failed has left this, and the next takes its place.
    if is_blank(&last) && number > 0 && before.last().is_none_or(|file| file.0 < number) {
        return Ok(number - 1);
    }
    // What was read may not have been synced, if only the process died.
    let name = shelf::file_name(number, part);
    match tear.filter(|tear| tear.name == name).map_or(length, |tear| tear.offset) {
        kept if kept < PREAMBLE_BYTES as u64 => shelf.write(&name, 0, &preamble())?,
        kept => shelf.write(&name, kept, &[])?,
    }
    Ok(number)
}

impl From<&Playback> for Recovery {
    fn from(playback: &Playback) -> Recovery {
        let Playback { complaints, walk, exact, sim, .. } = playback;
        let mut faults: Vec<_> = complaints.iter().map(|cause| format!("{cause:#}")).collect();
        let passed = walk.archive.snapshots().filter(|(place, _)| *place > walk.place());
        faults.extend(passed.map(|(_, path)| {
            format!("{} is damaged, so the snapshot before it was used", path.display())
        }));
        if !exact {
            faults
                .push("it was stored under other rules, so paths and actions start afresh".into());
        }
        Recovery { snapshot: sim.tick(), faults, refusals: Vec::new() }
    }
}

/// Runs the journals to their end. Under other rules they are bound to drift.
fn catch_up(
    playback: &mut Playback,
    accept_drift: bool,
    faults: &mut Vec<String>,
) -> anyhow::Result<Amends> {
    let (archive, accept_drift) = (playback.walk.archive.clone(), accept_drift || !playback.exact);
    let (mut from, mut deaths, mut drifts) = (playback.sim.tick(), Deaths::default(), 0);
    let keep_ids = |sim: &mut Sim| match accept_drift {
        true => reserve_stored_ids(&archive, sim),
        false => Ok(()),
    };
    keep_ids(&mut playback.sim)?;
    loop {
        let tick = playback.sim.tick();
        let drift = match playback.cue()? {
            Cue::Step => {
                let events = &playback.sim.step().events;
                accept_drift.then(|| deaths.note(events));
                continue;
            }
            Cue::Gap(_) => {
                (from, deaths) = (playback.sim.tick(), Deaths::default());
                keep_ids(&mut playback.sim)?;
                continue;
            }
            Cue::Hash { matches: true } | Cue::Keyframe => continue,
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
             it, or go on with --accept-drift"
        );
        drifts += 1;
        faults.extend((drifts <= MAX_DRIFTS_TOLD).then_some(drift));
        playback.exact = false;
    }
    playback.sim.reserve_ids(Vec::new());
    if drifts > MAX_DRIFTS_TOLD {
        faults.push(format!("{} more stored batches are refused", drifts - MAX_DRIFTS_TOLD));
    }
    match accept_drift && !playback.exact {
        true => deaths.amends(&archive, from, &playback.sim),
        false => Ok(Amends::default()),
    }
}
