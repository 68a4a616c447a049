//! The `tamandua` command. It parses, calls the libraries and prints; the logic is theirs.

mod commands;
mod context;
mod failure;
pub mod input;
mod output;
mod owner;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::context::{Context, require_utf8, see_children_end};
pub use crate::failure::{Failure, Result};

/// A BFT ledger whose validators do not store its state.
#[derive(Parser)]
#[command(name = "tamandua", version, after_help = "Start with `tamandua testnet up`.")]
struct Cli {
    /// The folder for keys, settings and data [default: ~/.tamandua]
    #[arg(long, global = true, env = "TAMANDUA_HOME", value_name = "DIR", help_heading = "Global options")]
    home: Option<PathBuf>,

    /// Print one JSON object on stdout
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,

    #[command(subcommand)]
    command: Command,
}

/// Runs the command that this process was given.
pub fn main() -> ExitCode {
    let matches = input::typed::lenient(Cli::command()).try_get_matches();
    let cli = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            return Failure::usage(error.to_string().trim().trim_start_matches("error: ")).report(true);
        }
        Err(error) => error.exit(),
    };
    output::logging::start(cli.command.is_daemon());
    let json = cli.json;
    run(cli).map_or_else(|failure| failure.report(json), |()| ExitCode::SUCCESS)
}

fn run(cli: Cli) -> Result<()> {
    std::env::args_os().skip(1).try_for_each(|argument| require_utf8(&argument))?;
    cli.command.check_arithmetic()?;
    see_children_end()?;
    let context = Context::new(cli.home, cli.json)?;
    if cli.command.may_write_home() {
        owner::check(&context.home)?;
    }
    cli.command.run(&context)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unexplained(command: &clap::Command) -> Vec<String> {
        let own = command.get_arguments().filter(|arg| arg.get_help().is_none() && !arg.is_hide_set());
        let below = command.get_subcommands().filter(|command| !command.is_hide_set()).flat_map(unexplained);
        own.map(|arg| arg.get_id().to_string()).chain(below).map(|id| format!("{command} {id}")).collect()
    }

    #[test]
    fn every_argument_is_well_formed_and_has_help() {
        Cli::command().debug_assert();
        assert_eq!(unexplained(&Cli::command()), [""; 0]);
    }
}
