//! A testnet whose nodes each have a host, and which are children of this process.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::{fs, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use tamandua_client::Multiaddr;
use tamandua_client::light::Trust;
use tamandua_client::{Client, Connection};
use tamandua_cometbft::rpc::Rpc;
use tamandua_ledger::Genesis;
use tamandua_node::{ConfigFile, Home, read_genesis};
use tamandua_os::process::{Child, Launch};
use tamandua_testnet::{Options, Role, Testnet};
use tempfile::TempDir;

use crate::hosts::{self, Disk, Hosts};
use crate::watch::{self, Watch};
use crate::{Args, wait};

pub(crate) type NodeFile = ConfigFile<tamandua_archive::Config>;

const RPC_TIMEOUT: Duration = Duration::from_secs(10);
/// For a node to start, find its peers and catch up.
pub(crate) const RECOVERY: Duration = Duration::from_secs(180);

pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) home: Home,
    pub(crate) http: SocketAddr,
    pub(crate) rpc: Rpc,
    /// Where it serves wallets, if it is an archive.
    pub(crate) p2p: Option<Multiaddr>,
    launch: Launch,
    child: Option<Child>,
}

/// Nodes go by their numbers, validators first. The fields are dropped in the order that cleans up.
pub(crate) struct Cluster {
    pub(crate) watch: Watch,
    pub(crate) nodes: Vec<Node>,
    pub(crate) disks: Vec<(usize, Disk)>,
    pub(crate) hosts: Hosts,
    pub(crate) testnet: Testnet,
    pub(crate) genesis: Arc<Genesis>,
    _dir: TempDir,
}

impl Cluster {
    /// Lays out a testnet, and lets `configure` change each node's settings. It starts nothing.
    pub(crate) fn new(
        args: &Args,
        part: &str,
        options: &Options,
        configure: fn(&mut NodeFile),
    ) -> Result<Self> {
        let (dir, out) = (tempfile::tempdir()?, args.out.join(part));
        fs::create_dir_all(&out)?;
        let testnet = Testnet::prepare(dir.path(), options)?;
        let listed = testnet.status()?.nodes;
        let homes: Vec<_> = listed.iter().map(|node| Home::new(&node.home)).collect();
        move_to_hosts(&homes)?;

        let mut nodes = Vec::new();
        for (host, (node, home)) in listed.into_iter().zip(homes).enumerate() {
            let mut file = NodeFile::read(&home)?;
            configure(&mut file);
            file.write(&home)?;
            let log = out.join(format!("{}.log", node.name));
            fs::write(&log, "")?;
            nodes.push(Node {
                http: file.node.http,
                rpc: Rpc::new(&file.node.rpc.to_string(), RPC_TIMEOUT)?,
                p2p: file.archive.map(|config| tamandua_archive::p2p_address(&home, &config)).transpose()?,
                launch: launch(&args.binary, host, node.role, home.path(), log),
                child: None,
                name: node.name,
                home,
            });
        }
        Ok(Self {
            watch: Watch::start(&nodes, args.memory_cap_mb, &out.join("memory.csv"))?,
            hosts: Hosts::new(nodes.len())?,
            genesis: Arc::new(read_genesis(&testnet.dir().join("genesis.json"))?),
            disks: Vec::new(),
            nodes,
            testnet,
            _dir: dir,
        })
    }

    pub(crate) fn archives(&self) -> Vec<Multiaddr> {
        self.nodes.iter().filter_map(|node| node.p2p.clone()).collect()
    }

    /// A client that asks only these archives.
    pub(crate) fn client(&self, archives: Vec<Multiaddr>) -> Client {
        Connection::new(self.genesis.chain().clone(), archives).client(Trust::of_genesis(&self.genesis))
    }

    /// Starts every node that is not running.
    pub(crate) fn start(&mut self) -> Result<()> {
        for (number, node) in self.nodes.iter_mut().enumerate().filter(|(_, node)| node.child.is_none()) {
            let child = node.child.insert(Child::spawn(&node.launch)?);
            self.watch.follow(number, Some(child.pid()));
        }
        Ok(())
    }

    /// `kill -9`. Its CometBFT dies with it.
    pub(crate) fn kill(&mut self, node: usize) -> Result<()> {
        self.watch.follow(node, None);
        let Some(mut child) = self.nodes[node].child.take() else { return Ok(()) };
        let engines = watch::children(child.pid());
        child.kill()?;
        // Until then its ports are taken.
        wait::until("CometBFT to die with its node", RECOVERY, || {
            Ok(engines.iter().all(|&pid| watch::is_gone(pid)))
        })
    }

    pub(crate) fn has_ended(&mut self, node: usize) -> bool {
        self.nodes[node].child.as_mut().is_none_or(|child| child.exited().is_some())
    }

    /// Signals a node's own process, or else its CometBFT.
    pub(crate) fn signal(&mut self, node: usize, is_for_engine: bool, signal: Signal) -> Result<()> {
        self.check()?;
        let own = self.nodes[node].child.as_ref().context("the node is down")?.pid();
        let pid = if is_for_engine { watch::children(own).pop() } else { Some(own) };
        Ok(kill_process(
            pid.and_then(|pid| Pid::from_raw(pid as i32)).context("it has no CometBFT")?,
            signal,
        )?)
    }

    /// Fails if the watch has seen a violation, or if a node has ended that was not told to.
    pub(crate) fn check(&mut self) -> Result<()> {
        self.watch.check()?;
        for node in &mut self.nodes {
            if let Some(status) = node.child.as_mut().and_then(Child::exited) {
                bail!("{} ended by itself: {status}", node.name);
            }
        }
        Ok(())
    }

    /// Starts a new chain, and votes it to the latest protocol.
    pub(crate) fn launch(&mut self) -> Result<()> {
        self.start()?;
        self.wait_until_in_step()?;
        Ok(self.testnet.reach_protocol(wait::interruption())?)
    }

    /// Waits until every node has committed a block that did not exist before.
    pub(crate) fn wait_until_in_step(&mut self) -> Result<()> {
        let beyond = self.watch.highest() + 2;
        wait::until("every node to commit a new block", RECOVERY, || {
            self.check().map(|()| (0..self.nodes.len()).all(|node| self.watch.height(node) >= beyond))
        })
    }
}

fn launch(binary: &Path, host: usize, role: Role, home: &Path, log: PathBuf) -> Launch {
    let mut args = ["netns", "exec", &hosts::namespace(host)].map(Into::into).to_vec();
    args.extend([binary.into(), role.name().into(), "run".into(), "--home".into(), home.into()]);
    Launch { launcher: binary.to_owned(), program: "ip".into(), args, env: Vec::new(), log: Some(log) }
}

/// Rewrites every mention of a node's loopback ports, in all nodes' settings, to name its host.
fn move_to_hosts(homes: &[Home]) -> Result<()> {
    let mut texts =
        homes.iter().map(|home| fs::read_to_string(home.config())).collect::<Result<Vec<_>, _>>()?;
    for (host, home) in homes.iter().enumerate() {
        let (NodeFile { node, archive, .. }, ip) = (NodeFile::read(home)?, hosts::address(host));
        for old in [node.p2p, node.rpc, node.http].into_iter().chain(archive.map(|archive| archive.listen)) {
            for port in [format!(":{}", old.port()), format!("/tcp/{}", old.port())] {
                let (from, to) = (format!("{}{port}", old.ip()), format!("{ip}{port}"));
                texts.iter_mut().for_each(|text| *text = text.replace(&from, &to));
            }
        }
    }
    Ok(homes.iter().zip(texts).try_for_each(|(home, text)| fs::write(home.config(), text))?)
}
