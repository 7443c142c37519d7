//! Which benchmark to run, and how.

use std::ffi::OsString;
use std::path::PathBuf;

/// What can be benchmarked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkloadName {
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
    /// Siege in a city of three storeys, against the same on a flat one with as much ground.
    Storeys,
    /// Siege with statuses, auras, groups and shaped attacks, against plain siege.
    Battle,
    /// Siege as the middle zone of nine, against the same in a world of its own.
    Zones,
    /// The same in a city of three storeys.
    Districts,
    /// Seven small scenes that show how a crowd moves, such as a door and a two-way corridor.
    Crowds,
}

/// How to run a workload.
#[derive(Clone, Debug)]
pub struct BenchOptions {
    /// A map or a level, in place of a generated city.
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
    /// Also serve it in real time, and ask so many queries a second.
    pub queries: Option<u32>,
    /// A program to run commute beside.
    pub peer: Option<PathBuf>,
}

impl BenchOptions {
    /// The command line on which any build runs a workload so, and prints its report as JSON.
    pub fn arguments(&self, name: WorkloadName) -> Vec<OsString> {
        let number = |number: Option<u32>| number.map(|number| number.to_string().into());
        let values = [
            ("--threads", number(Some(self.threads as u32).filter(|&threads| threads > 0))),
            ("--enemies", number(self.enemies)),
            ("--ticks", number(self.ticks)),
            ("--map", self.map.clone().map(OsString::from)),
            (
                "--peer",
                self.peer.clone().filter(|_| name == WorkloadName::Commute).map(OsString::from),
            ),
        ];
        let flags = values.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?]));
        let words = ["bench", &format!("{name:?}").to_lowercase(), "--json"].map(OsString::from);
        words
            .into_iter()
            .chain(flags.flatten())
            .chain(self.watched.then(|| "--watched".into()))
            .collect()
    }
}
