//! `tamandua validator`.

mod ballots;
mod init;
mod rejoin;
mod vote;

use serde_json::json;
use tamandua_node::run_validator;

pub(super) use self::vote::DEFAULT_POWER;
use super::node;
use crate::context::{Context, own_binary, stop_flag};
use crate::failure::{Failure, Result};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a validator's keys, its node.toml and its public card
    Init(Box<init::Init>),
    /// Run the validator in --home, with its CometBFT, until it is interrupted
    Run,
    /// Show its block's age and its peers; fail if it is stuck or not running
    Status(node::Status),
    /// Prepare a validator that was away too long to start again from a snapshot
    Rejoin(rejoin::Rejoin),
    /// Vote on the validators, the fee price or an upgrade
    #[command(subcommand)]
    Vote(vote::Command),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Init(init) => init.run(context),
            Self::Run => run(context),
            Self::Status(status) => status.run(context),
            Self::Rejoin(command) => command.run(context),
            Self::Vote(command) => command.run(context),
        }
    }
}

fn run(context: &Context) -> Result<()> {
    let (home, file) = node::open(context)?;
    if file.archive.is_some() {
        return Err(Failure::usage("node.toml has an [archive] table: use `tamandua archive run`"));
    }
    run_validator(&home, file.node, &own_binary()?, &*stop_flag()?)?;
    context.print(&json!({ "running": false }), String::new)
}
