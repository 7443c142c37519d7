//! The `throng-loadtest` command line. Each subcommand is one file, with its `Args` and its `run`.

mod bench;
mod simulate;
mod swarm;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use throng_server::cli::console;

/// Bot swarms and benchmarks for Throng.
#[derive(Parser)]
#[command(name = "throng-loadtest", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Swarm(swarm::Args),
    Bench(bench::Args),
    Simulate(simulate::Args),
}

/// Runs the `throng-loadtest` command with this process's arguments.
pub fn main() -> ExitCode {
    console::run("warn", |cli: Cli| match cli.command {
        Command::Swarm(args) => swarm::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Simulate(args) => simulate::run(args),
    })
}
