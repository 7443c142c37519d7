//! What a data folder costs: a real server runs a workload in real time, and is then recovered.
//!
//! It ends just before a snapshot is due, so recovery and `why` have the most to replay.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fmt, fs};

use anyhow::{Context, ensure};
use serde::Serialize;
use throng_protocol::{EntityId, Tick};
use throng_server::internal::store::{Archive, Playback};
use throng_server::{Options, Server, Storage};
use throng_sim::{Registry, World};

use super::workload::Workload;

/// A late tick is put down to a snapshot if it comes this many seconds after one is taken, or
/// fewer.
const AFTERMATH_S: u64 = 1;
const OPENING_S: u64 = 2;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Stored {
    pub seconds: u64,
    pub snapshots: u64,
    /// Of all, and in the aftermath of snapshots. The world's first seconds are left out.
    pub late_ticks: u64,
    pub late_after_snapshots: u64,
    pub folder_mb: f64,
    pub recovery_s: f64,
    pub why_s: f64,
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stored { seconds, snapshots, late_ticks, late_after_snapshots, .. } = self;
        write!(
            f,
            "{seconds} s took {:.0} MB; {late_ticks} late ticks, {late_after_snapshots} of them \
             after the {snapshots} snapshots; recovery {:.1} s, why {:.1} s",
            self.folder_mb, self.recovery_s, self.why_s
        )
    }
}

pub fn measure(workload: &Workload, threads: usize, snapshots: u32) -> anyhow::Result<Stored> {
    let (world, folder, crashed) = (workload.load()?, tempfile::tempdir()?, tempfile::tempdir()?);
    let start = |data_dir: &Path| {
        let mut options = Options::on_free_ports();
        (options.threads, options.storage.data_dir) =
            (NonZeroUsize::new(threads), Some(data_dir.into()));
        Server::start(&world, options)
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;

    let server = start(folder.path())?;
    let mut stored = watch(&server, &world, folder.path(), snapshots.into())?;
    let end = runtime.block_on(async {
        server.set_paused(true).await?;
        server.apply(Vec::new()).await
    })?;
    for file in fs::read_dir(folder.path())? {
        let file = file?;
        stored.folder_mb +=
            fs::copy(file.path(), crashed.path().join(file.file_name()))? as f64 / 1e6;
    }
    runtime.block_on(server.stop())?;

    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    stored.why_s = pool.install(|| time_why(crashed.path(), Tick(end.tick.0 - 1)))?;
    let started = Instant::now();
    let recovered = start(crashed.path())?;
    stored.recovery_s = started.elapsed().as_secs_f64();
    ensure!(recovered.status().tick >= end.tick, "recovery lost ticks");
    runtime.block_on(recovered.stop())?;
    Ok(stored)
}

fn watch(server: &Server, world: &World, folder: &Path, periods: u64) -> anyhow::Result<Stored> {
    let (tick_rate, seconds) =
        (u64::from(world.tick_rate()), (periods + 1) * u64::from(Storage::default().snapshot_s));
    let (mut stored, mut before) = (Stored { seconds, ..Stored::default() }, server.status());
    let mut calm_from = 0;
    // A few ticks short, so that the pause comes before the next snapshot.
    while before.tick.0 + 5 < seconds * tick_rate {
        std::thread::sleep(Duration::from_millis(20));
        // Each snapshot starts a journal.
        let (now, journals) = (server.status(), last_journal(folder)?);
        if journals > stored.snapshots + 1 {
            (stored.snapshots, calm_from) = (journals - 1, now.tick.0 + AFTERMATH_S * tick_rate);
        }
        if now.tick.0 > OPENING_S * tick_rate {
            let late = now.late_ticks - before.late_ticks;
            stored.late_ticks += late;
            stored.late_after_snapshots += if now.tick.0 < calm_from { late } else { 0 };
        }
        before = now;
    }
    Ok(stored)
}

fn last_journal(folder: &Path) -> anyhow::Result<u64> {
    let names = fs::read_dir(folder)?.flatten().map(|file| file.file_name());
    let numbers = names.filter_map(|name| name.to_str()?.strip_suffix(".journal")?.parse().ok());
    Ok(numbers.max().unwrap_or(0))
}

fn time_why(folder: &Path, tick: Tick) -> anyhow::Result<f64> {
    let started = Instant::now();
    let mut playback = Playback::before(&Archive::open(folder)?, tick, &Registry::default(), None)?;
    ensure!(playback.seek(tick)? && playback.exact, "the replay did not reach tick {tick}");
    let last = playback.sim.states().pop().map_or(EntityId::FIRST, |enemy| enemy.who);
    playback.sim.step_explaining(&last.into()).context("the workload has no enemy of its own")?;
    Ok(started.elapsed().as_secs_f64())
}
