//! `throng-loadtest bench`: times the named workloads.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use throng_server::cli::console::{print, report, thread_count};

use crate::bench::{self, BenchOptions, WorkloadName};

/// Time the simulation on a workload, with no network.
#[derive(clap::Args)]
pub struct Args {
    /// The workload; commute, inferno, siege and realm by default.
    name: Option<WorkloadName>,
    /// Threads for the tick; one for each core by default, or one beside a peer. With several
    /// counts, such as `1,2`, it runs on each and gives the speedup.
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = thread_count)]
    threads: Vec<NonZeroUsize>,
    /// A Moving AI map or a 3D level, in place of a generated city. Realm, growth, storeys,
    /// zones and districts always make their own.
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Run commute or crowds on another engine too, such as the driver of DetourCrowd in `peers/`.
    #[arg(long, value_name = "PROGRAM")]
    peer: Option<PathBuf>,
    /// Run another build of `throng-loadtest` in turns with this one, three times each, and give the
    /// medians and their ratios.
    #[arg(long, value_name = "PATH", conflicts_with_all = ["telemetry", "snapshots"])]
    beside: Option<PathBuf>,
    /// Draw the tracks of each scene of crowds in this folder, as SVG.
    #[arg(long, value_name = "FOLDER")]
    pictures: Option<PathBuf>,
    /// In place of the workload's number. Targets, fires and a generated map scale with it. In
    /// crowds it is the size of the pile.
    #[arg(long, value_name = "N")]
    enemies: Option<NonZeroU32>,
    /// How many ticks to time, after the warm-up.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    ticks: Option<u32>,
    /// Also copy out a frame in each tick, as if every target had a client.
    #[arg(long)]
    watched: bool,
    /// Also measure what the server's default telemetry adds to a tick.
    #[arg(long)]
    telemetry: bool,
    /// Also serve it in real time with a data folder until so many snapshots are taken, one in 30
    /// s, and then time recovery and `why`. For siege and realm.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=100_000))]
    snapshots: Option<u32>,
    /// Also serve it in real time, and ask so many path and shape queries a second. For siege and realm.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=80_000))]
    queries: Option<u32>,
    /// Print a line of JSON for each run, in place of a table.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args {
        name,
        threads,
        map,
        peer,
        beside,
        pictures,
        enemies,
        ticks,
        watched,
        telemetry,
        snapshots,
        queries,
        json,
    } = args;
    let names = name.map_or(
        vec![
            WorkloadName::Commute,
            WorkloadName::Inferno,
            WorkloadName::Siege,
            WorkloadName::Realm,
        ],
        |name| vec![name],
    );
    let is_crowds = name == Some(WorkloadName::Crowds);
    ensure!(
        peer.is_none() || is_crowds || names.contains(&WorkloadName::Commute),
        "only commute and crowds have a peer"
    );
    ensure!(pictures.is_none() || is_crowds, "--pictures is for crowds");
    let self_driven =
        names.iter().all(|name| matches!(name, WorkloadName::Siege | WorkloadName::Realm));
    ensure!(
        snapshots.or(queries).is_none() || self_driven,
        "--snapshots and --queries are for siege and realm"
    );
    if cfg!(debug_assertions) {
        report("warning: this is a debug build; add `--release` for true figures");
    }
    if is_crowds {
        let is_plain = threads.is_empty()
            && map.is_none()
            && ticks.is_none()
            && !watched
            && !telemetry
            && beside.is_none();
        ensure!(
            is_plain,
            "crowds runs its own scenes on one thread, so it takes only --peer, --pictures, --enemies and --json"
        );
        for found in
            bench::crowds::run(enemies.map(NonZeroU32::get), peer.as_deref(), pictures.as_deref())?
        {
            if json { print(serde_json::to_string(&found?)?) } else { print(&found?) }?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    for name in names {
        let usual = usize::from(name == WorkloadName::Commute && peer.is_some());
        let counts = if threads.is_empty() {
            vec![usual]
        } else {
            threads.iter().map(|count| count.get()).collect()
        };
        let (mut first_mean_ms, mut first_hash) = (None, None);
        for threads in counts {
            let plan = BenchOptions {
                queries,
                map: map.clone(),
                threads,
                enemies: enemies.map(NonZeroU32::get),
                ticks,
                watched,
                telemetry,
                snapshots,
                peer: peer.clone(),
            };
            if let Some(other) = &beside {
                let found = bench::beside::compare(other, &plan.arguments(name))?;
                if json { print(serde_json::to_string(&found)?) } else { print(&found) }?;
                continue;
            }
            let mut found = bench::run(name, &plan)?;
            found.speedup = first_mean_ms.map(|first: f64| first / found.tick_ms.mean);
            first_mean_ms.get_or_insert(found.tick_ms.mean);
            if json { print(serde_json::to_string(&found)?) } else { print(&found) }?;
            let same = *first_hash.get_or_insert(found.hash.clone()) == found.hash;
            ensure!(same, "the hash differs from that on the first thread count");
        }
    }
    Ok(ExitCode::SUCCESS)
}
