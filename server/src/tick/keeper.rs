//! The world on the tick thread, with whatever stores it or plays it back.

use std::sync::Arc;

use anyhow::Context;
use throng_protocol::{Applied, EntityId, Event, Pilot};
use throng_sim::{Registry, Sim, TickReport, World};

use super::CommandError;
use crate::Storage;
use crate::store::{Batch, Chronicle, Desk, Folder, Ledger, Opened, Playback, Scribe, Vitals};
use crate::store::{SeatClaim, Startup, digest_of, open_folder, open_recording};

type Outcome = Result<Applied, CommandError>;

/// What a server is to run.
pub(crate) enum Subject<'a> {
    /// This world, or the one in the data folder with this one's edits.
    World(&'a World),
    /// The world in the data folder as it is, since the files do not load.
    Stored(&'a Registry),
    Replay(Box<Playback>),
}

pub(crate) enum Keeper {
    Live(Box<Live>),
    Replay(Box<Playback>),
}

pub(crate) struct Live {
    sim: Sim,
    ledger: Ledger,
    /// Replies wait for this one.
    journal: Option<Scribe>,
    recorder: Option<Scribe>,
    desks: Vec<Desk>,
}

/// What the rest of the server knows of storage.
pub(crate) struct Stored {
    /// The one that runs, as it was first started.
    pub world: World,
    /// The digest of the files whose rules it has.
    pub files: u64,
    pub chronicle: Option<Chronicle>,
    /// Of `data` and of `recording`, where there is one.
    pub vitals: Vec<(&'static str, Arc<Vitals>)>,
    /// The players of the last epoch's clients, each with the number of its last input.
    pub seats: Vec<(EntityId, u64, SeatClaim)>,
}

impl Stored {
    fn nothing_of(world: World) -> Stored {
        let (chronicle, vitals, seats) = Default::default();
        Stored { files: digest_of(&world), world, chronicle, vitals, seats }
    }
}

impl Live {
    /// Resumes the world in the data folder, if there is one, and else starts it.
    fn open(
        files: (Option<&World>, &Registry),
        storage: &Storage,
    ) -> anyhow::Result<(Live, Stored)> {
        let (mut live, mut stored) = match &storage.data_dir {
            None => {
                let world = files.0.context("there is no data folder")?;
                (Live::new(Sim::new(world), Ledger::new(world)), Stored::nothing_of(world.clone()))
            }
            Some(path) => {
                let Opened { world, sim, ledger, scribe, clerk, recovery } =
                    open_folder(Arc::new(Folder::lock(path)?), files, storage, Startup::now())?;
                if let Some(recovery) = recovery {
                    recovery.faults.iter().for_each(|fault| tracing::warn!("{fault}"));
                    recovery.refusals.iter().for_each(|refusal| tracing::error!("{refusal}"));
                    let (tick, epoch, snapshot) =
                        (sim.tick().0, ledger.epochs.present(), recovery.snapshot.0);
                    tracing::info!(tick, epoch, snapshot, "resumed the world");
                }
                let (vitals, epochs) = (scribe.vitals.clone(), ledger.epochs.clone());
                let stored = Stored {
                    files: ledger.files,
                    vitals: vec![("data", vitals.clone())],
                    chronicle: Some(Chronicle::new(
                        Arc::new(Folder::unlocked(path)),
                        vitals,
                        epochs,
                    )),
                    ..Stored::nothing_of(world)
                };
                let desks = vec![Desk::start(clerk)?];
                (Live { journal: Some(scribe), desks, ..Live::new(sim, ledger) }, stored)
            }
        };
        if let Some(path) = &storage.record {
            let (scribe, clerk) = open_recording(
                path,
                &stored.world,
                (&live.sim, &live.ledger),
                storage.snapshot_s,
                true,
            )?;
            stored.vitals.push(("recording", scribe.vitals.clone()));
            live.recorder = Some(scribe);
            live.desks.push(Desk::start(clerk)?);
        }
        let seated = |pilot: Pilot| {
            Some((pilot.id, pilot.last_input, live.ledger.seats.get(&pilot.id)?.clone()))
        };
        stored.seats = live.sim.frame(&[]).pilots.into_iter().filter_map(seated).collect();
        Ok((live, stored))
    }

    fn new(sim: Sim, ledger: Ledger) -> Live {
        Live { sim, ledger, journal: None, recorder: None, desks: Vec::new() }
    }

    fn apply(&mut self, batch: Batch) -> Outcome {
        let (applied, new) = self.ledger.apply(&mut self.sim, &batch)?;
        if new {
            self.recorder.iter_mut().for_each(|scribe| scribe.applied(batch.clone()));
            self.journal.iter_mut().zip([batch]).for_each(|(scribe, batch)| scribe.applied(batch));
        }
        Ok(applied)
    }
}

impl Keeper {
    pub fn open(subject: Subject, storage: &Storage) -> anyhow::Result<(Keeper, Stored)> {
        let files = match subject {
            Subject::World(world) => (Some(world), world.registry()),
            Subject::Stored(registry) => (None, registry),
            Subject::Replay(playback) => {
                let stored = Stored::nothing_of(playback.world.clone());
                return Ok((Keeper::Replay(playback), stored));
            }
        };
        let (live, stored) = Live::open(files, storage)?;
        Ok((Keeper::Live(Box::new(live)), stored))
    }

    pub fn sim(&self) -> &Sim {
        match self {
            Keeper::Live(live) => &live.sim,
            Keeper::Replay(playback) => &playback.sim,
        }
    }

    /// Applies a batch that must not wait for a disk, such as a player's input.
    pub fn apply(&mut self, batch: Batch) -> Outcome {
        match self {
            Keeper::Live(live) => live.apply(batch),
            Keeper::Replay(_) => Err(CommandError::Refused("a replay takes no commands".into())),
        }
    }

    /// Applies a batch only if it can be stored.
    pub fn apply_to_keep(&mut self, batch: Batch) -> Outcome {
        match self.journal().is_none_or(|journal| journal.is_ready()) {
            true => self.apply(batch),
            false => {
                Err(CommandError::Storage("the journal is failing; nothing was applied".into()))
            }
        }
    }

    /// Gives the outcome to `reply` once all that has been applied is stored.
    pub fn when_stored(&mut self, outcome: Outcome, reply: impl FnOnce(Outcome) + Send + 'static) {
        match self.journal().filter(|_| outcome.is_ok()) {
            Some(journal) => journal.then(Box::new(|stored| {
                reply(if stored { outcome } else { Err(CommandError::NotStored) })
            })),
            None => reply(outcome),
        }
    }

    fn journal(&mut self) -> Option<&mut Scribe> {
        if let Keeper::Live(live) = self { live.journal.as_mut() } else { None }
    }

    /// Whether there is a tick to run. A replay applies that tick's commands to find out.
    pub fn can_step(&mut self) -> bool {
        let Keeper::Replay(playback) = self else { return true };
        let more = playback.seek(playback.sim.tick());
        more.inspect_err(|cause| tracing::error!("{cause:#}")).unwrap_or(false)
    }

    pub fn step(&mut self) -> &TickReport {
        match self {
            Keeper::Live(live) => live.sim.step(),
            Keeper::Replay(playback) => playback.sim.step(),
        }
    }

    /// Notes the tick that has just run.
    pub fn store(&mut self, events: &Arc<Vec<Event>>) {
        let Keeper::Live(live) = self else { return };
        let Live { sim, journal, recorder, .. } = &mut **live;
        journal.iter_mut().chain(recorder).for_each(|scribe| scribe.ticked(sim, events.clone()));
    }

    /// Whether a keyframe is due. After a gap, one is due even while no tick runs.
    pub fn wants_tending(&self) -> bool {
        let Keeper::Live(live) = self else { return false };
        live.journal.iter().chain(&live.recorder).any(|scribe| scribe.is_due(&live.sim))
    }

    /// Takes any keyframe that is due.
    pub fn tend(&mut self) {
        let Keeper::Live(live) = self else { return };
        let Live { sim, ledger, journal, recorder, .. } = &mut **live;
        journal.iter_mut().chain(recorder).for_each(|scribe| scribe.tend(sim, ledger));
    }

    /// Stores the world as it ends, and waits for that.
    pub fn finish(self) -> anyhow::Result<()> {
        let Keeper::Live(live) = self else { return Ok(()) };
        let Live { sim, ledger, journal, recorder, desks } = *live;
        journal.into_iter().chain(recorder).for_each(|scribe| scribe.finish(&sim, &ledger));
        Vec::from_iter(desks.into_iter().map(Desk::close)).into_iter().collect()
    }
}
