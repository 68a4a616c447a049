//! What `validator` and `archive` share.

mod init;
mod status;
mod template;

use std::net::SocketAddr;

use tamandua_node::{ConfigFile, Home};

pub(super) use self::{init::Flags, status::Status, status::lag, status::trouble};
use crate::context::Context;
use crate::failure::{Failure, Result};

pub(super) type NodeFile = ConfigFile<tamandua_archive::Config>;

/// The home as a node's, with its `node.toml`.
pub(super) fn open(context: &Context) -> Result<(Home, NodeFile)> {
    let home = Home::new(&context.home);
    if !home.config().exists() {
        return Err(Failure::usage(format!(
            "there is no {}: give the node's folder as --home, or make one with `init`",
            home.config().display()
        )));
    }
    let file = NodeFile::read(&home)?;
    Ok((home, file))
}

/// Something that a node listens on.
pub(super) struct Port {
    /// Its key in `node.toml`.
    pub(super) setting: &'static str,
    /// Its flag of `init`.
    flag: &'static str,
    pub(super) address: SocketAddr,
}

pub(super) fn ports(file: &NodeFile) -> Vec<Port> {
    let (node, archive) = (&file.node, file.archive.as_ref());
    let ports = [
        ("p2p", "p2p", Some(node.p2p)),
        ("rpc", "rpc", Some(node.rpc)),
        ("http", "http", Some(node.http)),
        ("listen", "listen", archive.map(|archive| archive.listen)),
        ("http.listen", "api", archive.and_then(|archive| Some(archive.http.as_ref()?.listen))),
    ];
    ports
        .into_iter()
        .filter_map(|(setting, flag, address)| Some(Port { setting, flag, address: address? }))
        .collect()
}
