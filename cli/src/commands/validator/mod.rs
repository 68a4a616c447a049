//! `tamandua validator`.

mod ballots;
mod casting;
mod init;
mod names;
mod quorum;
mod rejoin;
mod vote;

use serde_json::json;
use tamandua_node::run_validator;

pub(super) use self::vote::DEFAULT_POWER;
use super::node;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::card::Card;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a validator's keys, its node.toml and its public card
    Init(Box<init::Init>),
    /// Run the validator in --home, with its CometBFT, until it is interrupted
    Run,
    /// Show its block's age, its peers and its votes; fail if it is stuck, silent or not running
    Status(node::Status),
    /// Prepare a validator that was away too long to start again from a snapshot
    Rejoin(rejoin::Rejoin),
    /// Keep the key from signing below a height, after its record of what it signed was lost or went back
    SignFrom {
        /// A height that the chain has yet to reach
        #[arg(value_parser = clap::value_parser!(u64).range(1..=i64::MAX as u64))]
        height: u64,
    },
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
            Self::SignFrom { height } => sign_from(context, height),
            Self::Vote(command) => command.run(context),
        }
    }
}

fn run(context: &Context) -> Result<()> {
    let (home, file) = node::open(context)?;
    if file.archive.is_some() {
        return Err(Failure::usage("node.toml has an [archive] table: use `tamandua archive run`"));
    }
    let (key, card) = (file.node.validator_keys(&home)?.consensus_key, home.path().join("card.json"));
    // The card is the operator's to edit, so one that cannot be read stops nothing.
    if let Some(other) = Card::read(&card).ok().map(|card| card.consensus_key).filter(|&other| other != key) {
        let message = format!(
            "this validator would sign with {key}, and {} names {other}. Restore that key, or correct the card",
            card.display()
        );
        return Err(Failure::new(Exit::Refused, "wrong_key", message));
    }
    node::run(context, |binary, stop| Ok(run_validator(&home, file.node, binary, stop)?))
}

fn sign_from(context: &Context, height: u64) -> Result<()> {
    let (home, file) = node::open(context)?;
    if file.node.signer.is_some() {
        return Err(Failure::usage("this validator has a remote signer, which keeps its own record"));
    }
    let _lock = home.lock()?;
    let height = tamandua_cometbft::sign_from(&home.cometbft(), height)?;
    context.print(&json!({ "height": height }), || format!("The key signs nothing below height {height}."))
}
