//! The `throng` command line. Each subcommand is one file, with its `Args` and its `run`.

#[doc(hidden)]
pub mod console;
mod path;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A headless, authoritative server for a game's enemies.
#[derive(Parser)]
#[command(name = "throng", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Path(path::Args),
}

/// Runs the `throng` command with this process's arguments.
pub fn main() -> ExitCode {
    console::run("info", |cli: Cli| match cli.command {
        Command::Path(args) => path::run(args),
    })
}
