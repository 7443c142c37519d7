//! Benchmarks: ordinary worlds, driven by commands, and timed as `serve` would run them.

mod census;
mod host;
mod measure;
mod memory;
mod overhead;
mod peer;
mod report;
mod storage;
mod workload;

use std::path::{Path, PathBuf};

use measure::measure;
pub use report::Report;
use report::{Growth, Pile, Repairs};
use workload::Workload;

/// What can be benchmarked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Name {
    /// 10,000 enemies walk to far goals.
    Commute,
    /// As commute, while 50 fires start or end every second.
    Inferno,
    /// 100,000 guards fight 500 moving targets among 200 moving fires.
    Siege,
    /// 1,000,000 enemies of the whole bestiary on 4,096 × 4,096 cells, with level of detail.
    Realm,
    /// Siege at a tenth of the size and at full size, at the same density.
    Growth,
    /// 10,000 guards that start on one point, against the same spread out.
    Pile,
}

/// How to run a workload.
#[derive(Clone, Debug)]
pub struct Plan {
    /// A Moving AI map, in place of a generated city.
    pub map: Option<PathBuf>,
    pub threads: usize,
    /// In place of the workload's own numbers.
    pub enemies: Option<u32>,
    pub ticks: Option<u32>,
    /// Whether each tick also copies out a frame for a client at every target.
    pub watched: bool,
    /// Whether to measure what telemetry costs, too.
    pub telemetry: bool,
    /// How many snapshots a real server takes, if storage is measured too.
    pub snapshots: Option<u32>,
    /// A program to run commute beside.
    pub peer: Option<PathBuf>,
}

/// Runs one workload, and whatever it is to be compared with.
pub fn run(name: Name, plan: &Plan) -> anyhow::Result<Report> {
    let workload = Workload::new(name, plan);
    let mut report = measure(&workload, plan.threads)?;
    report.telemetry =
        plan.telemetry.then(|| overhead::measure(&workload, plan.threads)).transpose()?;
    let stored = |snapshots| storage::measure(&workload, plan.threads, snapshots);
    report.stored = plan.snapshots.map(stored).transpose()?;
    match name {
        Name::Commute => {
            report.peer = plan
                .peer
                .as_deref()
                .map(|peer: &Path| peer::compare(peer, &workload, &report))
                .transpose()?
        }
        Name::Inferno => {
            let calm = measure(&Workload::new(Name::Commute, plan), plan.threads)?;
            let audited = measure(&Workload { audit: true, ..workload }, plan.threads)?;
            report.repairs = Some(Repairs::new(&report, &calm, &audited));
        }
        Name::Growth => {
            let tenth = Plan { enemies: Some(workload.enemies.div_ceil(10)), ..plan.clone() };
            report.growth =
                Some(Growth::new(&report, &measure(&Workload::new(name, &tenth), plan.threads)?));
        }
        Name::Pile => {
            report.pile = Some(Pile::new(&report, &measure(&workload.spread_out(), plan.threads)?))
        }
        Name::Siege | Name::Realm => {}
    }
    Ok(report)
}
