//! The `throng` command line. Each subcommand is one file, with its `Args` and its `run`.

mod check;
#[doc(hidden)]
pub mod console;
mod path;
mod run;
mod script;
pub(crate) mod serve;
mod token;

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
    Serve(Box<serve::Args>),
    Run(run::Args),
    Check(check::Args),
    Path(path::Args),
    Token(token::Args),
}

/// Runs the `throng` command with this process's arguments.
pub fn main() -> ExitCode {
    console::run("info", |cli: Cli| match cli.command {
        Command::Serve(args) => serve::run(*args),
        Command::Run(args) => run::run(args),
        Command::Check(args) => check::run(args),
        Command::Path(args) => path::run(args),
        Command::Token(args) => token::run(args),
    })
}
