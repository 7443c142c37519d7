//! What a command line offers the shell: completions, and variables in place of flags.

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use clap_complete::Shell;

/// Adds `completions`, and a `THRONG_*` variable for each argument of `serve`.
pub(super) fn extend(command: Command) -> Command {
    let shell = Arg::new("shell").value_name("SHELL").required(true);
    let completions = Command::new("completions").about("Prints a completion script for a shell");
    command
        .mut_subcommands(
            |sub| if sub.get_name() == "serve" { sub.mut_args(with_variable) } else { sub },
        )
        .subcommand(completions.arg(shell.value_parser(value_parser!(Shell))))
}

fn with_variable(arg: Arg) -> Arg {
    let name = arg.get_long().unwrap_or(arg.get_id().as_str());
    let name = format!("THRONG_{}", name.to_uppercase().replace('-', "_"));
    // Templates often set a variable to nothing, and mean that it is not set.
    if std::env::var_os(&name).is_some_and(|value| value.is_empty()) {
        return arg;
    }
    match arg.get_action() {
        ArgAction::SetTrue => arg.value_parser(BoolishValueParser::new()),
        ArgAction::Append => arg.value_delimiter(','),
        _ => arg,
    }
    .env(name)
    .hide_env_values(true)
}

/// The script, if that is what was asked for.
pub(super) fn completions(command: &mut Command, given: &ArgMatches) -> Option<Vec<u8>> {
    let shell = given.subcommand_matches("completions")?.get_one::<Shell>("shell")?;
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(*shell, command, name, &mut script);
    Some(script)
}
