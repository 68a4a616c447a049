//! What happens to nodes after their launch. The tests that need other programs run under `make test-operations`.

mod disks;
mod guides;
mod monitoring;
mod peers;
mod processes;
mod signing;
mod storage;
mod successor;
mod transparency;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tamandua_cometbft::rpc::Rpc;

use crate::harness::*;

/// A testnet that starts quickly.
const SMALL: &str = "--archives 1 --accounts 10 --bucket-size 16 --block-time 200ms";

fn home_of(testnet: &Testnet, name: &str) -> PathBuf {
    text(&testnet.node(name)["home"]).into()
}

fn rpc_of(testnet: &Testnet, name: &str) -> Rpc {
    Rpc::new(text(&testnet.node(name)["rpc"]), Duration::from_secs(10)).unwrap()
}

/// The flags that make another node a peer of all that `testnet` has.
fn joining(testnet: &Testnet) -> String {
    let peer = |node: &serde_json::Value| {
        let home = tamandua_node::Home::new(text(&node["home"]));
        let file = tamandua_node::ConfigFile::<tamandua_archive::Config>::read(&home).unwrap();
        format!("{}@{}", tamandua_cometbft::Keys::read(&home.cometbft()).unwrap().node_id, file.node.p2p)
    };
    let peers = Vec::from_iter(testnet.nodes().iter().map(peer));
    format!("--genesis {} --peer {}", testnet.genesis().display(), peers.join(" "))
}

/// Another program, which ends when this is dropped.
struct Helper(Child);

impl Helper {
    /// `line` is split at spaces, and runs in `home`.
    fn start(home: &Home, line: &str) -> Self {
        let log = std::fs::File::create(home.path().join("helper.log")).unwrap();
        let mut command = home.command(&format!("tether {} {line}", std::process::id()));
        Self(command.current_dir(home.path()).stdout(Stdio::null()).stderr(log).spawn().unwrap())
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Runs a line of `sh` in `folder`, which must succeed.
#[track_caller]
pub(crate) fn shell(folder: &Path, line: &str) {
    let output = Command::new("sh").args(["-ec", line]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "`{line}`: {}", String::from_utf8_lossy(&output.stderr));
}
