//! `tamandua testnet`.

mod launch;
mod logs;
mod status;
mod up;

use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use tamandua_testnet::{Role, Testnet, TestnetError, load};

pub(super) use self::up::Dev;
use crate::context::{Context, stop_flag};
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
    /// Send transfers, and measure how fast their receipts come
    Load {
        /// How long to send for
        #[arg(long, value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
        duration: Duration,
        /// Transfers a second [default: as many as are confirmed]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        rate: Option<u32>,
    },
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
            Self::Load { duration, rate } => run_load(context, &testnet()?, duration, rate),
        }
    }
}

fn run_load(context: &Context, testnet: &Testnet, duration: Duration, rate: Option<u32>) -> Result<()> {
    let spinner = output::spinner(format!("sending transfers for {}", humantime::format_duration(duration)));
    let report = load::run(testnet, duration, rate)?;
    drop(spinner);
    context.print(&report, || {
        let load::Report { sent, committed, lost, per_second, p50_ms, p99_ms, .. } = report;
        format!(
            "{sent} sent, {committed} committed, {lost} lost: {per_second} a second.\n\
             From sending to the verified receipt: median {p50_ms} ms, 99th percentile {p99_ms} ms."
        )
    })
}
