//! A validator with no port that another host can reach, behind two sentries.

use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::{ffi::OsStr, fs};

use anyhow::{Context, Result, ensure};
use tamandua_cometbft::Keys;
use tamandua_node::Status;
use tamandua_testnet::Options;

use crate::cluster::{Cluster, NodeFile, RECOVERY};
use crate::wait::{self, say};
use crate::{Args, audit, hosts};

const HIDDEN: usize = 0;
/// The validator dials the first by name.
const SENTRIES: [usize; 2] = [4, 5];
const NAME: &str = "sentry.test";
/// The validator must sign so many blocks in a row.
const BLOCKS: u64 = 30;

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut options = Options::default();
    (options.validators, options.archives, options.accounts) = (Some(4), Some(2), Some(100));
    let mut cluster = Cluster::new(args, "sentries", &options, |_| ())?;
    let (id, port) = hide(&cluster)?;
    // Only this process and its nodes see the mount.
    let names = tempfile::NamedTempFile::new()?;
    fs::write(&names, format!("{} {NAME}\n", hosts::address(200)))?;
    hosts::run("mount", [OsStr::new("--bind"), names.path().as_os_str(), OsStr::new("/etc/hosts")])?;
    cluster.launch()?;
    ensure!(TcpStream::connect((hosts::address(HIDDEN), port)).is_err(), "the validator has a public port");

    cluster.kill(SENTRIES[1])?;
    wait::until("the validator to be cut off", RECOVERY, || {
        Ok(Status::fetch(cluster.nodes[1].http)?.silent_power > 0)
    })?;
    say("with one sentry down, and the other's name leading nowhere, the others report it silent");
    fs::write(&names, format!("{} {NAME}\n", hosts::address(SENTRIES[0])))?;
    signs(&mut cluster, "through the sentry whose name has moved")?;
    cluster.start()?;
    cluster.wait_until_in_step()?;
    cluster.kill(SENTRIES[0])?;
    signs(&mut cluster, "through the other sentry")?;

    cluster.start()?;
    cluster.wait_until_in_step()?;
    for node in &cluster.nodes[1..SENTRIES[0]] {
        let book = fs::read_to_string(node.home.cometbft().join("config/addrbook.json")).unwrap_or_default();
        let is_known = book.contains(&id) || node.rpc.peers()?.iter().any(|peer| peer.id == id);
        ensure!(!is_known, "{} has learnt of the validator", node.name);
    }
    hosts::run("umount", ["/etc/hosts"])?;
    audit::check_app_hashes(&mut cluster)
}

/// Rewrites every node's peers. Gives the validator's id and port.
fn hide(cluster: &Cluster) -> Result<(String, u16)> {
    let id = |node: usize| Keys::read(&cluster.nodes[node].home.cometbft()).map(|keys| keys.node_id);
    let p2p = |node: usize| NodeFile::read(&cluster.nodes[node].home).map(|file| file.node.p2p);
    let (own, port, [named, numbered]) = (id(HIDDEN)?, p2p(HIDDEN)?.port(), SENTRIES);
    let sentries = [
        format!("{}@{NAME}:{}", id(named)?, p2p(named)?.port()),
        format!("{}@{}", id(numbered)?, p2p(numbered)?),
    ];
    for (number, node) in cluster.nodes.iter().enumerate() {
        let mut file = NodeFile::read(&node.home)?;
        file.node.peers.retain(|peer| number != HIDDEN && !peer.starts_with(&own));
        if number == HIDDEN {
            (file.node.sentries, file.node.p2p) =
                (sentries.to_vec(), SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        } else if SENTRIES.contains(&number) {
            file.node.private_peers = vec![own.clone()];
        }
        file.write(&node.home)?;
    }
    Ok((own, port))
}

/// Waits until another validator has the hidden one's vote in each of many commits.
fn signs(cluster: &mut Cluster, how: &str) -> Result<()> {
    let key = Keys::read(&cluster.nodes[HIDDEN].home.cometbft())?.consensus_key;
    let (mut next, mut in_a_row) = (cluster.watch.height(1), 0);
    wait::until("the validator to sign", RECOVERY, || {
        while next < cluster.watch.height(1) {
            let has_signed = cluster.nodes[1].rpc.light_block(Some(next))?.signers().contains(&key);
            (next, in_a_row) = (next + 1, if has_signed { in_a_row + 1 } else { 0 });
        }
        cluster.check().map(|()| in_a_row >= BLOCKS)
    })
    .with_context(|| how.to_owned())?;
    say(format!("it signs {BLOCKS} blocks in a row {how}"));
    Ok(())
}
