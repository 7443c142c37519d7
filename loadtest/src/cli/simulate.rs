//! `throng-loadtest simulate`: runs many seeds of the simulation test.

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::anyhow;
use indicatif::ProgressBar;
use throng_server::cli::console;

use crate::simulate::{Totals, Worlds, simulate};

/// Crash a server and its players over and over on virtual time, and check that nothing is lost.
#[derive(clap::Args)]
pub struct Args {
    /// How many seeds to run.
    #[arg(long, value_name = "N", default_value_t = 1000)]
    seeds: u32,
    /// The first of them.
    #[arg(long, value_name = "SEED", default_value_t = 0)]
    first: u32,
}

pub fn run(Args { seeds, first }: Args) -> anyhow::Result<ExitCode> {
    let (worlds, progress) = (Worlds::new()?, ProgressBar::new(seeds.into()));
    let left = Mutex::new(u64::from(first)..u64::from(first) + u64::from(seeds));
    let next = || left.lock().unwrap().next();
    let one = |totals, seed| {
        progress.inc(1);
        simulate(&worlds, seed).map(|more| totals + more).map_err(|cause| {
            *left.lock().unwrap() = 0..0;
            anyhow!("{cause:#}\nrun it alone with `--first {seed} --seeds 1`")
        })
    };
    // Each core has a pool of its own, since these worlds are too small to share out.
    let shares = console::pool(None)?.broadcast(|_| {
        let alone = console::pool(Some(NonZeroUsize::MIN))?;
        alone.install(|| std::iter::from_fn(next).try_fold(Totals::default(), one))
    });
    progress.finish_and_clear();
    let totals = shares
        .into_iter()
        .try_fold(Totals::default(), |all, share| share.map(|share| all + share))?;
    console::print(format_args!("{seeds} seeds passed: {}", serde_json::to_string(&totals)?))?;
    Ok(ExitCode::SUCCESS)
}
