//! `tamandua archive`.

mod backup;
mod init;

use super::node;
use crate::context::Context;
use crate::failure::{Failure, Result};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make an archive's keys and its node.toml
    Init(Box<init::Init>),
    /// Run the archive in --home, with its CometBFT, until it is interrupted
    Run,
    /// Show its block's age and its peers; fail if it is stuck or not running
    Status(node::Status),
    #[command(flatten)]
    Backup(backup::Command),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Init(init) => init.run(context),
            Self::Run => run(context),
            Self::Status(status) => status.run(context),
            Self::Backup(command) => command.run(context),
        }
    }
}

fn run(context: &Context) -> Result<()> {
    let (home, file) = node::open(context)?;
    let config = file
        .archive
        .ok_or_else(|| Failure::usage("node.toml has no [archive] table: use `tamandua validator run`"))?;
    node::run(context, |binary, stop| Ok(tamandua_archive::run(&home, file.node, &config, binary, stop)?))
}
