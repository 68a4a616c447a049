//! The `tamandua` command. It parses, calls the libraries and prints; the logic is theirs.

mod commands;
mod context;
mod failure;
mod input;
mod logging;
mod output;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::context::Context;
use crate::failure::Failure;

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

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            return Failure::usage(error.to_string().trim().trim_start_matches("error: ")).report(true);
        }
        Err(error) => error.exit(),
    };
    logging::start(cli.command.is_daemon());
    match Context::new(cli.home, cli.json).and_then(|context| cli.command.run(&context)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => Failure::from(error).report(cli.json),
    }
}
