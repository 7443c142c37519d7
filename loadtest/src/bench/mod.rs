//! Benchmarks: ordinary worlds, driven by commands, and timed as `serve` would run them.

mod activity;
pub mod beside;
pub mod crowds;
mod host;
mod level;
mod measure;
mod options;
mod overhead;
mod overlap;
mod peer;
mod queries;
mod report;
mod storage;
mod workload;
mod zones;

use std::path::Path;

use measure::measure;
pub use options::{BenchOptions, WorkloadName};
pub use report::Report;
use report::{Battle, Growth, Pile, Repairs, Storeys};
use workload::Workload;

/// Runs one workload, and whatever it is to be compared with.
pub fn run(name: WorkloadName, plan: &BenchOptions) -> anyhow::Result<Report> {
    let workload = Workload::new(name, plan);
    // First, since memory that an earlier world has freed would hide a later one's.
    let zoned = matches!(name, WorkloadName::Zones | WorkloadName::Districts)
        .then(|| zones::measure(&workload))
        .transpose()?;
    let mut report = Report { zoned, ..measure(&workload, plan.threads)? };
    report.telemetry =
        plan.telemetry.then(|| overhead::measure(&workload, plan.threads)).transpose()?;
    let stored = |snapshots| storage::measure(&workload, plan.threads, snapshots);
    report.stored = plan.snapshots.map(stored).transpose()?;
    report.queried =
        plan.queries.map(|per_s| queries::measure(&workload, plan.threads, per_s)).transpose()?;
    match name {
        WorkloadName::Commute => {
            report.level = level::measure(&workload)?;
            report.peer = plan
                .peer
                .as_deref()
                .map(|peer: &Path| peer::compare(peer, &workload, &report))
                .transpose()?
        }
        WorkloadName::Inferno => {
            let calm = measure(&Workload::new(WorkloadName::Commute, plan), plan.threads)?;
            let nodes_in_full = measure::nodes_without_repair(&workload, plan.threads)?;
            report.repairs = Some(Repairs::new(&report, &calm, nodes_in_full));
        }
        WorkloadName::Growth => {
            let tenth =
                BenchOptions { enemies: Some(workload.enemies.div_ceil(10)), ..plan.clone() };
            report.growth =
                Some(Growth::new(&report, &measure(&Workload::new(name, &tenth), plan.threads)?));
        }
        WorkloadName::Pile => {
            report.pile = Some(Pile::new(&report, &measure(&workload.spread_out(), plan.threads)?))
        }
        WorkloadName::Storeys => {
            let flat =
                Workload::new(WorkloadName::Siege, &BenchOptions { map: None, ..plan.clone() });
            report.storeys = Some(Storeys::new(&report, &measure(&flat, plan.threads)?));
        }
        WorkloadName::Battle => {
            let siege = measure(&Workload::new(WorkloadName::Siege, plan), plan.threads)?;
            report.battle = Some(Battle::new(&report, &siege));
        }
        WorkloadName::Siege
        | WorkloadName::Realm
        | WorkloadName::Zones
        | WorkloadName::Districts
        | WorkloadName::Crowds => {}
    }
    Ok(report)
}
