//! What `validator` and `archive` share.

mod archive_init;
pub(super) mod doctor;
mod init;
mod status;
mod template;

use std::net::SocketAddr;

use anyhow::Result;
use tamandua_client::files;
use tamandua_replica::node::{ConfigFile, Home};

pub(super) use self::{archive_init::ArchiveInit, init::Flags, status::Status};
use crate::context::Context;
use crate::failure::Failure;

pub(super) type NodeFile = ConfigFile<tamandua_archive::Config>;

/// The home as a node's, with its `node.toml`.
pub(super) fn open(context: &Context) -> Result<(Home, NodeFile)> {
    let home = Home::new(&context.home);
    if !home.config().exists() {
        return Err(Failure::usage(format!(
            "there is no {}: give the node's folder as --home, or make one with `init`",
            home.config().display()
        ))
        .into());
    }
    let file = NodeFile::read(&home)?;
    Ok((home, file))
}

/// Writes the home's `node.toml`, with a comment on every setting.
pub(super) fn write(home: &Home, file: &NodeFile) -> Result<()> {
    Ok(files::write_atomic(home.config(), template::render(file)?)?)
}

/// Each setting that names a port to listen on.
fn ports(file: &NodeFile) -> Vec<(&'static str, SocketAddr)> {
    let common = [("p2p", file.node.p2p), ("rpc", file.node.rpc), ("http", file.node.http)];
    common.into_iter().chain(file.archive.as_ref().map(|archive| ("listen", archive.listen))).collect()
}
