//! `tamandua archive`.

use anyhow::Result;
use serde_json::json;

use super::node;
use crate::context::{Context, own_binary, stop_flag};
use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run the archive in --home, with its CometBFT, until it is interrupted
    Run,
    #[command(flatten)]
    Backup(super::backup::Command),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        if let Self::Backup(command) = self {
            return command.run(context);
        }
        let (home, file) = node::open(context)?;
        let config = file.archive.ok_or_else(|| {
            Failure::usage("node.toml has no [archive] table: use `tamandua validator run`")
        })?;
        tamandua_archive::run(&home, file.node, &config, &own_binary()?, &*stop_flag()?)?;
        context.print(&json!({ "running": false }), String::new)
    }
}
