//! What `validator` and `archive` share.

mod init;
mod status;
mod template;

use std::os::unix::process::CommandExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, net::SocketAddr, path::Path, process};

use serde_json::json;
use tamandua_node::{ConfigFile, Ended, Home};

pub(super) use self::{init::Flags, status::Status, status::lag, status::signing, status::trouble};
use crate::context::{Context, own_binary, stop_flag};
use crate::failure::{Failure, OrFail, Result};

/// The least memory that the allocator gives back at once, which it reads before `main`. Less than a huge page would
/// split one, and the kernel then fills the holes again over minutes, so that a node's memory never settles.
const PURGE: &str = "MIMALLOC_MINIMAL_PURGE_SIZE";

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

/// Runs a node, given this program and the flag that stops it. One that must start again keeps its process id.
pub(super) fn run(context: &Context, node: impl FnOnce(&Path, &AtomicBool) -> Result<Ended>) -> Result<()> {
    let binary = own_binary()?;
    let start_again = || {
        let mut command = process::Command::new(&binary);
        command.args(env::args_os().skip(1)).env(PURGE, env::var_os(PURGE).unwrap_or("2MiB".into()));
        Err(command.exec()).or_fail("cannot start again")
    };
    if env::var_os(PURGE).is_none() {
        return start_again();
    }
    let stop = stop_flag()?;
    if node(&binary, &stop)? == Ended::Restart && !stop.load(Ordering::Relaxed) {
        return start_again();
    }
    context.print(&json!({ "running": false }), String::new)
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
        ("signer.listen", "signer", node.signer.map(|signer| signer.listen)),
        ("listen", "listen", archive.map(|archive| archive.listen)),
        ("http.listen", "api", archive.and_then(|archive| Some(archive.http.as_ref()?.listen))),
    ];
    ports
        .into_iter()
        .filter_map(|(setting, flag, address)| Some(Port { setting, flag, address: address? }))
        .collect()
}
