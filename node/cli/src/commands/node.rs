//! What `validator` and `archive` share.

use anyhow::Result;
use tamandua_replica::node::{ConfigFile, Home};

use crate::context::Context;
use crate::failure::Failure;

pub(super) type NodeFile = ConfigFile<tamandua_archive::Config>;

/// The home as a node's, with its `node.toml`.
pub(super) fn open(context: &Context) -> Result<(Home, NodeFile)> {
    let home = Home::new(&context.home);
    if !home.config().exists() {
        return Err(Failure::usage(format!(
            "there is no {}: give the node's folder as --home",
            home.config().display()
        ))
        .into());
    }
    let file = NodeFile::read(&home)?;
    Ok((home, file))
}
