//! `bench --beside`: runs another build's benchmark in turns with this one's, and compares them.
//!
//! Each run is a process of its own, so neither inherits the other's memory. Who goes first
//! alternates, so that a machine which is slowing down favours neither.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;

use anyhow::Context;
use serde::Serialize;
use serde_json::Value;

use super::peer::output;

/// How many times each build runs.
const TURNS: usize = 3;

/// Each figure's name, and where a report has it. An older build may lack some.
const FIGURES: [(&str, Source); 11] = [
    ("mean tick, ms", Source::At("/tick_ms/mean")),
    ("p50, ms", Source::At("/tick_ms/p50")),
    ("p99, ms", Source::At("/tick_ms/p99")),
    ("bytes an enemy", Source::At("/bytes_per_enemy")),
    ("times the peer's speed", Source::At("/peer/times_slower")),
    ("times a tenth", Source::At("/growth/times_a_tenth")),
    ("share who fight", Source::Fighters),
    ("blows landed", Source::At("/blows/landed")),
    ("overlap at the end", Source::At("/overlap")),
    ("overlap at worst", Source::At("/overlap_at_worst")),
    ("ticks to notice", Source::At("/ticks_to_notice")),
];

#[derive(Clone, Copy)]
enum Source {
    At(&'static str),
    /// The states of the bestiary in which an enemy closes on a target or attacks it.
    Fighters,
}

/// How two builds did on one workload.
#[derive(Serialize)]
pub struct Comparison {
    name: Value,
    threads: Value,
    figures: Vec<Figure>,
}

/// The median of each build's runs, and of the turns' ratios.
#[derive(Serialize)]
struct Figure {
    figure: &'static str,
    this: Option<f64>,
    other: Option<f64>,
    other_over_this: Option<f64>,
}

/// `arguments` make each program run one workload on one number of threads.
pub fn compare(other: &Path, arguments: &[OsString]) -> anyhow::Result<Comparison> {
    let (this, arguments) =
        (std::env::current_exe()?, Vec::from_iter(arguments.iter().map(OsStr::new)));
    let mut turns = [const { [Value::Null, Value::Null] }; TURNS];
    for (turn, reports) in turns.iter_mut().enumerate() {
        // The other goes first of all, so that a wrong path is found at once.
        for side in [1 - turn % 2, turn % 2] {
            let program = [&this, other][side];
            let report = serde_json::from_slice::<Value>(&output(program, &arguments)?).ok();
            reports[side] =
                report.filter(|report| report["tick_ms"].is_object()).with_context(|| {
                    format!(
                        "{} printed no report: is it a build of throng-loadtest?",
                        program.display()
                    )
                })?;
        }
    }
    let figures = FIGURES.into_iter().map(|(figure, source)| {
        let pairs =
            turns.each_ref().map(|reports| reports.each_ref().map(|report| source.read(report)));
        Figure {
            figure,
            this: median(pairs.map(|[this, _]| this)),
            other: median(pairs.map(|[_, other]| other)),
            other_over_this: median(
                pairs.map(|[this, other]| Some(other? / this.filter(|&this| this > 0.0)?)),
            ),
        }
    });
    Ok(Comparison {
        name: turns[0][0]["name"].clone(),
        threads: turns[0][0]["threads"].clone(),
        figures: figures.filter(|figure| figure.this.or(figure.other).is_some()).collect(),
    })
}

impl Source {
    fn read(self, report: &Value) -> Option<f64> {
        let Source::At(pointer) = self else {
            let fights = |state: &str| {
                ["alert/", "chase", "attack", "shamble"].iter().any(|part| state.contains(part))
            };
            let states = report["states"].as_object()?.iter().filter(|(state, _)| fights(state));
            return Some(
                states.filter_map(|(_, share)| share.as_f64()).fold(0.0, |sum, share| sum + share),
            );
        };
        report.pointer(pointer)?.as_f64()
    }
}

fn median(mut values: [Option<f64>; TURNS]) -> Option<f64> {
    values.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    values[TURNS / 2]
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title =
            format!("{}, threads: {}", self.name.as_str().unwrap_or_default(), self.threads);
        writeln!(f, "{title:26}  this build   the other  other / this")?;
        self.figures.iter().try_for_each(|&Figure { figure, this, other, other_over_this }| {
            let [this, other, ratio] = [this, other, other_over_this].map(|value| match value {
                Some(value) if value.abs() >= 100.0 => format!("{value:.0}"),
                Some(value) => format!("{value:.3}"),
                None => "-".into(),
            });
            writeln!(f, "  {figure:24} {this:>11} {other:>11} {ratio:>13}")
        })
    }
}
