//! `throng backup`: copies a data folder, even while a server is using it.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use super::console::print;
use crate::store::back_up;

/// Make a consistent copy of a data folder, even while a server is using it.
#[derive(clap::Args)]
pub struct Args {
    /// The data folder.
    data_dir: PathBuf,
    /// A folder that does not exist yet.
    to: PathBuf,
}

/// Runs the command.
pub fn run(Args { data_dir, to }: Args) -> anyhow::Result<ExitCode> {
    let ticks = back_up(&data_dir, &to)
        .with_context(|| format!("cannot back up {}", data_dir.display()))?;
    print(format_args!("{} holds ticks {} to {}", to.display(), ticks.start, ticks.end))?;
    Ok(ExitCode::SUCCESS)
}
