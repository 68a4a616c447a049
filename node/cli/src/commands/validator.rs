//! `tamandua validator`.

use anyhow::Result;
use serde_json::json;
use tamandua_replica::node::run_validator;

use super::node;
use crate::context::{Context, own_binary, stop_flag};
use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run the validator in --home, with its CometBFT, until it is interrupted
    Run,
    /// Prepare a validator that was away too long to start again from a snapshot
    Rejoin(super::rejoin::Rejoin),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        if let Self::Rejoin(command) = self {
            return command.run(context);
        }
        let (home, file) = node::open(context)?;
        if file.archive.is_some() {
            return Err(Failure::usage("node.toml has an [archive] table: use `tamandua archive run`").into());
        }
        run_validator(&home, file.node, &own_binary()?, &*stop_flag()?)?;
        context.print(&json!({ "running": false }), String::new)
    }
}
