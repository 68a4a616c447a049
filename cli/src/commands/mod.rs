//! One module for each command.

mod archive;
mod asset;
mod bench;
mod directory;
mod doctor;
mod escrow;
mod genesis;
mod kv;
mod log;
mod node;
mod outcome;
mod remote;
mod send;
mod telemetry;
mod testnet;
mod validator;
mod vault;
mod wallet;
mod web;

use std::ffi::OsString;

use clap::CommandFactory;
use serde_json::json;
use tamandua_arithmetic::{Choice, Unusable};
use tamandua_client_core::describe;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run a whole network on this computer
    #[command(subcommand)]
    Testnet(testnet::Command),
    /// Run a chain in one process, with no CometBFT; `testnet status` and `testnet down` serve it too
    Dev(testnet::Dev),
    /// Keep keys, read balances and pay
    #[command(subcommand)]
    Wallet(wallet::Command),
    /// Keep an account that several keys control together
    #[command(subcommand)]
    Vault(vault::Command),
    /// Issue a currency, and see who holds it
    #[command(subcommand)]
    Asset(asset::Command),
    /// Store named values on the chain
    #[command(subcommand)]
    Kv(kv::Command),
    /// Keep a public log that only grows, with several leaves in one step
    #[command(subcommand)]
    Log(log::Command),
    /// Publish users' keys so that they can catch a lie
    #[command(subcommand)]
    Directory(directory::Command),
    /// Collect reports that cannot be flooded or tied to a client
    #[command(subcommand)]
    Telemetry(telemetry::Command),
    /// Back up a key, with a proof that the backup will open
    #[command(subcommand)]
    Escrow(escrow::Command),
    /// Run a validator, which votes without storing the state
    #[command(subcommand)]
    Validator(validator::Command),
    /// Run an archive, which stores the state and proves it
    #[command(subcommand)]
    Archive(archive::Command),
    /// Host the explorer and the web wallet anywhere
    #[command(subcommand)]
    Web(web::Command),
    /// Make the first state of a new chain
    #[command(subcommand)]
    Genesis(genesis::Command),
    /// Check the tools, ports, clock, disk and retention of the node in --home
    Doctor,
    /// Measure this computer
    #[command(subcommand)]
    Bench(bench::Command),
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Become PROGRAM, tied to the life of the parent process
    #[command(hide = true)]
    Tether {
        parent_pid: u32,
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        program: Vec<OsString>,
    },
}

fn completions(context: &Context, shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::Cli::command(), "tamandua", &mut script);
    let script = String::from_utf8_lossy(&script);
    if context.json { output::json(&json!({ "script": script })) } else { output::line(script.trim_end()) }
        .map(drop)
}

impl Command {
    pub(crate) fn is_daemon(&self) -> bool {
        match self {
            Self::Validator(validator::Command::Run)
            | Self::Archive(archive::Command::Run)
            | Self::Testnet(testnet::Command::Supervise) => true,
            Self::Directory(command) => command.is_daemon(),
            Self::Telemetry(command) => command.is_daemon(),
            _ => false,
        }
    }

    pub(crate) fn may_write_home(&self) -> bool {
        !matches!(
            self,
            Self::Validator(validator::Command::Status(_))
                | Self::Archive(archive::Command::Status(_))
                | Self::Genesis(_)
                | Self::Web(_)
                | Self::Doctor
                | Self::Bench(_)
                | Self::Completions { .. }
                | Self::Tether { .. }
        )
    }

    /// `doctor` goes on, and reports the same among its checks.
    pub(crate) fn check_arithmetic(&self) -> Result<()> {
        let choice = Choice::get();
        match (choice.obstacle(), &choice.fault) {
            _ if matches!(self, Self::Doctor) => {}
            (Some(wrong @ Unusable::Wrong(_)), _) => return Err(Failure::failed(wrong)),
            (Some(misnamed), _) => return Err(Failure::usage(misnamed)),
            (None, Some(fault)) => tracing::warn!("{fault}, so a slower one is used"),
            (None, None) => {}
        }
        Ok(())
    }

    pub(crate) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Testnet(command) => command.run(context),
            Self::Dev(command) => command.run(context),
            Self::Completions { shell } => completions(context, shell),
            Self::Wallet(command) => command.run(context),
            Self::Vault(command) => command.run(context),
            Self::Asset(command) => command.run(context),
            Self::Kv(command) => command.run(context),
            Self::Log(command) => command.run(context),
            Self::Directory(command) => command.run(context),
            Self::Telemetry(command) => command.run(context),
            Self::Escrow(command) => command.run(context),
            Self::Validator(command) => command.run(context),
            Self::Archive(command) => command.run(context),
            Self::Genesis(command) => command.run(context),
            Self::Web(command) => command.run(context),
            Self::Doctor => doctor::run(context),
            Self::Bench(command) => command.run(context),
            Self::Tether { parent_pid, program } => {
                Err(tamandua_os::process::tether(parent_pid, &program[0], &program[1..]).into())
            }
        }
    }
}
