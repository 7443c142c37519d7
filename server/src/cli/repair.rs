//! `throng repair`: gives up what follows the damage in a data folder, after saying what that is.

use std::path::PathBuf;
use std::process::ExitCode;

use throng_sim::Registry;

use super::console::print;
use crate::store::Repair;

/// Say what a damaged data folder would lose to start again, and with --yes make it so.
#[derive(clap::Args)]
pub struct Args {
    /// The data folder. Stop its server first.
    data_dir: PathBuf,
    /// Do it. Without this, nothing is changed.
    #[arg(long)]
    yes: bool,
}

/// Runs the command.
pub fn run(Args { data_dir, yes }: Args, registry: &Registry) -> anyhow::Result<ExitCode> {
    let Some(repair) = Repair::plan(&data_dir, registry)? else {
        print(format_args!("{} needs no repair", data_dir.display()))?;
        return Ok(ExitCode::SUCCESS);
    };
    let Repair { fault, resumes_at, lost_until, lost_batches, .. } = &repair;
    print(format_args!(
        "{fault}\nThe world can go on from tick {resumes_at}. That loses whatever was damaged, and {} ticks \
         with {lost_batches} batches of commands that can still be read.",
        lost_until.since(*resumes_at)
    ))?;
    if !yes {
        print("Nothing was changed. To accept that loss, add --yes.")?;
        return Ok(ExitCode::FAILURE);
    }
    let kept = repair.carry_out()?;
    print("It is repaired.")?;
    kept.iter().try_for_each(|name| print(format_args!("  what was cut off is kept in {name}")))?;
    Ok(ExitCode::SUCCESS)
}
