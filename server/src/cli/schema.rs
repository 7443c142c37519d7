//! `throng schema`: prints the JSON Schema that gives editors completion.

use std::process::ExitCode;

use throng_sim::{Registry, Scenario, World};

use super::console::print;

/// Print the JSON Schema of a world file.
#[derive(clap::Args)]
pub struct Args {
    /// That of a scenario file instead.
    #[arg(long)]
    scenario: bool,
}

/// Runs the command.
pub fn run(args: Args, registry: &Registry) -> anyhow::Result<ExitCode> {
    let schema = if args.scenario { Scenario::schema(registry) } else { World::schema(registry) };
    print(format_args!("{schema:#}"))?;
    Ok(ExitCode::SUCCESS)
}
