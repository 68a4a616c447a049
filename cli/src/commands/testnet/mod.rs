//! `tamandua testnet`.

mod launch;
mod load;
mod logs;
mod status;
mod up;

use serde_json::json;
use tamandua_testnet::{Role, Testnet, TestnetError};

pub(super) use self::up::Dev;
use crate::context::{Context, stop_flag};
use crate::failure::Result;
use crate::output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Start the testnet in --home, making it if there is none
    Up(up::Up),
    /// Show every node
    Status,
    /// Stop every node. The chain stays, and `up` resumes it
    Down,
    /// Stop one node
    Stop {
        /// validator0, archive0, …, or a service
        node: String,
        /// Use SIGKILL, as a crash would
        #[arg(long)]
        kill: bool,
    },
    /// Start one node again
    Start {
        /// validator0, archive0, …, or a service
        node: String,
    },
    /// Add a node, which joins from a snapshot. A validator is voted in
    Add {
        /// The kind of node
        #[arg(value_parser = ["validator", "archive"])]
        role: String,
    },
    /// Show a node's log
    Logs(logs::Logs),
    /// Send transfers or read balances, and measure the rate and what each costs the nodes
    Load(load::Load),
    /// Be the supervisor of `up --detach`
    #[command(hide = true)]
    Supervise,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let testnet = || Testnet::open(&context.home);
        match self {
            Self::Up(command) => command.run(context),
            Self::Supervise => launch::supervise(context),
            Self::Status => status::print(context, &testnet()?),
            Self::Logs(command) => command.run(context, &testnet()?),
            Self::Down => {
                let was_running = match testnet() {
                    Err(TestnetError::Missing(_)) => false,
                    testnet => testnet?.down()?,
                };
                let text = if was_running { "The testnet has stopped." } else { "No testnet was running." };
                context.print(&json!({ "running": false, "was_running": was_running }), || text.into())
            }
            Self::Stop { node, kill } => {
                testnet()?.stop(&node, kill)?;
                context.print(&json!({ "name": node, "running": false }), || format!("{node} has stopped."))
            }
            Self::Start { node } => {
                let testnet = testnet()?;
                testnet.start(&node)?;
                testnet.wait_for_node(&node, &*stop_flag()?)?;
                context.print(&json!({ "name": node, "running": true }), || format!("{node} is running."))
            }
            Self::Add { role } => {
                let spinner = output::spinner(format!("a new {role} is joining"));
                let role = if role == Role::Archive.name() { Role::Archive } else { Role::Validator };
                let added = testnet()?.add(role, &*stop_flag()?)?;
                drop(spinner);
                context.print(&added, || {
                    format!("{} joined from a snapshot, within {} blocks.", added.name, added.blocks)
                })
            }
            Self::Load(command) => command.run(context, &testnet()?),
        }
    }
}
