//! `throng playtest`: runs a world flat out against bots, and says how it went.

mod page;
mod tables;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde_json::json;
use throng_sim::internal::playtest::{Outcome, Report, Run, Terms};
use throng_sim::{Registry, World};

use super::console::{self, loader, print, report, thread_count};
use crate::Storage;
use crate::store::Recorder;

/// Play a world against bots over many seeds, and report how hard it is and what goes wrong.
#[derive(clap::Args)]
pub struct Args {
    /// The world file.
    world: PathBuf,
    /// How many runs; 16 by default, or 1 with --record. Each has the next seed.
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    runs: Option<u32>,
    /// The longest that a run lasts, in seconds of game time.
    #[arg(long, value_name = "N", default_value_t = 120, value_parser = value_parser!(u32).range(1..=86_400))]
    seconds: u32,
    /// How many bots play in each run.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=256))]
    players: u32,
    /// The seed of the first run. A seed also picks the style of its bots.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Play this world with the same seeds, and compare the two.
    #[arg(long, value_name = "WORLD")]
    against: Option<PathBuf>,
    /// Write a page with plots and heat maps here.
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Record the first run here, for `throng replay` and `throng why`.
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Print the report as JSON.
    #[arg(long)]
    json: bool,
    /// Threads; one for each core by default. The result is the same on any number.
    #[arg(long, value_name = "N", value_parser = thread_count)]
    threads: Option<NonZeroUsize>,
    #[command(flatten, next_help_heading = "Thresholds, which set the exit status")]
    thresholds: Thresholds,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct Thresholds {
    /// The least win rate, from 0 to 1.
    #[arg(long, value_name = "SHARE", value_parser = share)]
    min_win_rate: Option<f32>,
    /// The greatest.
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_win_rate: Option<f32>,
    /// The most findings of stuck enemies.
    #[arg(long, value_name = "N")]
    max_stuck: Option<usize>,
    /// The most archetypes that flap.
    #[arg(long, value_name = "N")]
    max_flapping: Option<usize>,
    /// The most states that are never entered.
    #[arg(long, value_name = "N")]
    max_never_entered: Option<usize>,
    /// The most safe spots.
    #[arg(long, value_name = "N")]
    max_safe_spots: Option<usize>,
    /// The most causes for which effects are refused.
    #[arg(long, value_name = "N")]
    max_refused: Option<usize>,
}

fn share(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

impl Thresholds {
    /// Each that is not met, in words.
    fn missed(&self, report: &Report) -> Vec<String> {
        let rate = report.win_rate;
        let rates = [
            self.min_win_rate
                .filter(|&least| rate < least)
                .map(|least| format!("the win rate is {rate:.2}, under --min-win-rate {least}")),
            self.max_win_rate
                .filter(|&most| rate > most)
                .map(|most| format!("the win rate is {rate:.2}, over --max-win-rate {most}")),
        ];
        let counts = [
            ("stuck", report.stuck.len(), self.max_stuck),
            ("flapping", report.flapping.len(), self.max_flapping),
            ("never-entered", report.never_entered.len(), self.max_never_entered),
            ("safe-spots", report.safe_spots.len(), self.max_safe_spots),
            ("refused", report.refused.len(), self.max_refused),
        ];
        let counts = counts.map(|(flag, count, most)| {
            most.filter(|&most| count > most)
                .map(|most| format!("{count} found, over --max-{flag} {most}"))
        });
        rates.into_iter().chain(counts).flatten().collect()
    }
}

/// Runs the command.
pub fn run(args: Args, registry: &Registry) -> anyhow::Result<ExitCode> {
    let world = load(&args.world, registry)?;
    let other = args.against.as_deref().map(|path| load(path, registry)).transpose()?;
    if let Some(page) = args.html.as_deref().and_then(|path| path.canonicalize().ok()) {
        let mut inputs = world.files().chain(other.iter().flat_map(World::files));
        ensure!(
            !inputs.any(|file| file.canonicalize().is_ok_and(|file| file == page)),
            "--html would write over one of the world's own files"
        );
    }

    let pool = console::pool(args.threads)?;
    let found = pool.install(|| play(&world, &args, args.record.as_deref()))?;
    let other = other.map(|other| pool.install(|| play(&other, &args, None))).transpose()?;
    let differences = other.as_ref().map(|other| found.compare(other));
    let tables = tables::of(&found, differences.as_deref());
    let (headline, advice) =
        (tables::headline(&found, args.seconds, args.players), replay_advice(&args, &found));
    if let Some(path) = &args.html {
        let page = page::html(
            &args.world.display().to_string(),
            [&headline, &advice],
            &tables,
            &found,
            world.terrain(),
        );
        std::fs::write(path, page).with_context(|| format!("cannot write {}", path.display()))?;
    }

    let missed = args.thresholds.missed(&found);
    let text = if args.json {
        let mut json = serde_json::to_value(&found)?;
        if let Some(other) = other {
            json["against"] = json!({ "differences": differences, "report": other });
        }
        json["missed_thresholds"] = json!(missed);
        json.to_string()
    } else {
        let parts =
            [headline].into_iter().chain(tables.iter().map(ToString::to_string)).chain([advice]);
        Vec::from_iter(parts).join("\n\n").trim_end().into()
    };
    // A reader that leaves early must not turn a failure into a success.
    let _ = print(text);
    missed.iter().for_each(|threshold| report(format_args!("error: {threshold}")));
    Ok(if missed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn load(path: &Path, registry: &Registry) -> anyhow::Result<World> {
    let world = World::load_with(path, &loader(), registry)?;
    if !world.warnings().is_empty() {
        report(format_args!("{}\n", world.warnings()));
    }
    Ok(world)
}

fn play(world: &World, args: &Args, record: Option<&Path>) -> anyhow::Result<Report> {
    let runs = args.runs.unwrap_or(if args.record.is_some() { 1 } else { 16 });
    let terms = Terms { seconds: args.seconds, players: args.players };
    let progress = ProgressBar::new(runs.into())
        .with_style(ProgressStyle::with_template("{wide_bar} run {pos}/{len}, {eta} left")?);
    let outcomes = (0..runs).into_par_iter().map(|number| {
        let run = Run::new(world, terms, args.seed.wrapping_add(number.into()));
        play_one(run, record.filter(|_| number == 0)).inspect(|_| progress.inc(1))
    });
    let outcomes = outcomes.collect::<anyhow::Result<_>>();
    progress.finish_and_clear();
    Ok(Report::new(world, outcomes?))
}

fn play_one(mut run: Run, record: Option<&Path>) -> anyhow::Result<Outcome> {
    let start = |path| Recorder::start(path, &run.world, &run.sim, Storage::default().snapshot_s);
    let mut recorder = record.map(start).transpose()?;
    while !run.is_over() {
        let (commands, events) = run.step()?;
        if let Some(recorder) = &mut recorder {
            commands.iter().for_each(|command| recorder.applied(command));
            recorder.ticked(&run.sim, events)?;
        }
    }
    recorder.map(|recorder| recorder.finish(&run.sim)).transpose()?;
    Ok(run.finish())
}

/// How to see the first finding again; empty if there is none.
fn replay_advice(args: &Args, found: &Report) -> String {
    let mut all =
        found.stuck.iter().chain(&found.flapping).chain(&found.safe_spots).chain(&found.refused);
    let (Some(first), Args { seconds, players, .. }) = (all.next(), args) else {
        return String::new();
    };
    format!(
        "To see a finding again, record its seed, and go to its tick:\n  \
         throng playtest {} --seconds {seconds} --players {players} --seed {} --record run.throng\n  \
         throng replay run.throng --serve --from {tick}\n  throng why run.throng --who {} --tick {tick}",
        args.world.display(),
        first.seed,
        first.who,
        tick = first.tick,
    )
}
