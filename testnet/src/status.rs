//! How a testnet is doing, and waiting for it to do well.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde::Serialize;
use tamandua_client::light::{LightClient, Options};
use tamandua_client::{Clock, Connection, SystemClock};
use tamandua_cometbft::rpc::Rpc;
use tamandua_os::progress;
use tamandua_primitives::Hash;

use crate::control::{Command, Pids};
use crate::topology::{Node, NodeFile, TRUSTING_PERIOD};
use crate::{Role, Testnet, TestnetError};

pub(crate) const RPC_TIMEOUT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);
const SCALAR_BYTES: u64 = 32;
/// A start may take this long, and as much again for each million accounts that archives load.
const START_TIMEOUT: Duration = Duration::from_secs(180);

/// The whole testnet.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The chain's name.
    pub chain_id: String,
    /// The height of the newest header that could be verified.
    pub height: Option<u64>,
    /// The path of `genesis.json`.
    pub genesis: PathBuf,
    /// The supervisor's process id, if it is running.
    pub supervisor_pid: Option<u32>,
    /// The modules' services that are running.
    pub services: Vec<ServiceStatus>,
    /// The nodes.
    pub nodes: Vec<NodeStatus>,
}

/// A service that a module's operator runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ServiceStatus {
    /// Its name.
    pub name: String,
    /// Where it listens.
    pub url: String,
    /// Its process id.
    pub pid: u32,
}

/// One node. Its height and app hash are its own word, and absent while it does not answer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NodeStatus {
    /// `validator0`, `archive0` and so on.
    pub name: String,
    /// What it does.
    pub role: Role,
    /// Whether its process is alive.
    pub running: bool,
    /// That process's id.
    pub pid: Option<u32>,
    /// Its latest committed height.
    pub height: Option<u64>,
    /// Its app hash after that block.
    pub app_hash: Option<Hash>,
    /// The protocol version that executed that block.
    pub protocol_version: Option<u32>,
    /// Its number of consensus peers, once its CometBFT answers.
    pub peers: Option<usize>,
    /// The size of its store and an archive's scalars, without CometBFT's blocks.
    pub state_bytes: u64,
    /// Its folder.
    pub home: PathBuf,
    /// CometBFT's RPC, if it has a CometBFT.
    pub rpc: Option<String>,
    /// Its Prometheus metrics.
    pub metrics: String,
    /// An archive's address for wallets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p2p: Option<String>,
    /// An archive's HTTP API and explorer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http: Option<String>,
}

impl Testnet {
    /// Asks the supervisor and every node.
    pub fn status(&self) -> Result<Status, TestnetError> {
        let (supervisor_pid, pids) = match self.command(Command::List) {
            Err(TestnetError::NotRunning) => (None, Pids::new()),
            other => other.map(|(pid, pids)| (Some(pid), pids))?,
        };
        let nodes =
            self.manifest.nodes.iter().map(|node| self.node_status(node, pids.get(&node.name).copied()));
        let nodes: Vec<_> = nodes.collect::<Result<_, _>>()?;
        let (chain_id, genesis) = (self.chain().id.clone(), self.dir().join("genesis.json"));
        let services = self.manifest.services.iter().filter_map(|(name, address)| {
            Some(ServiceStatus {
                name: name.clone(),
                url: format!("http://{address}"),
                pid: *pids.get(name)?,
            })
        });
        Ok(Status {
            chain_id,
            height: self.verified_height(&nodes),
            genesis,
            supervisor_pid,
            services: services.collect(),
            nodes,
        })
    }

    fn node_status(&self, node: &Node, pid: Option<u32>) -> Result<NodeStatus, TestnetError> {
        let (home, NodeFile { node: config, archive, .. }) = (self.home_of(node), self.config_of(node)?);
        let own = pid.and_then(|_| tamandua_node::Status::fetch(config.http).ok());
        Ok(NodeStatus {
            name: node.name.clone(),
            role: node.role,
            running: pid.is_some(),
            pid,
            height: own.as_ref().map(|own| own.height),
            app_hash: own.as_ref().map(|own| own.app_hash),
            protocol_version: own.as_ref().map(|own| own.protocol_version),
            peers: own.and_then(|own| own.peers),
            state_bytes: folder_bytes(&home.store()) + self.scalar_bytes(node),
            home: home.path().to_owned(),
            rpc: (!self.manifest.is_embedded).then(|| format!("http://{}", config.rpc)),
            metrics: format!("http://{}/metrics", config.http),
            p2p: self.p2p_of(node)?.map(|address| address.to_string()),
            http: archive.and_then(|archive| archive.http).map(|http| format!("http://{}", http.listen)),
        })
    }

    /// From the node that is furthest. Any age will do, so that a halted chain still shows where it stands.
    fn verified_height(&self, nodes: &[NodeStatus]) -> Option<u64> {
        let mut answering: Vec<_> = nodes.iter().filter(|node| node.peers.is_some()).collect();
        if self.manifest.is_embedded && !answering.is_empty() {
            return Some(self.clients().ok()?.first_mut()?.head().ok()?.header().height());
        }
        answering.sort_by_key(|node| node.height);
        let options = Options {
            trusting_period: TRUSTING_PERIOD,
            max_header_age: TRUSTING_PERIOD,
            ..Options::default()
        };
        answering.into_iter().rev().find_map(|node| {
            let (rpc, mut light) = (
                Rpc::new(node.rpc.as_ref()?, RPC_TIMEOUT).ok()?,
                LightClient::new(self.manifest.trust.clone(), options),
            );
            let mut fetch = |height| rpc.light_block(Some(height)).ok();
            Some(light.advance(rpc.light_block(None).ok()?, SystemClock.now_ms(), &mut fetch).ok()?.height())
        })
    }

    /// Waits until every node is up, a wallet has verified a new block through each archive, and the chain is at its
    /// protocol version.
    pub fn wait_until_ready(&self, stop: &AtomicBool) -> Result<(), TestnetError> {
        let started_ms = SystemClock.now_ms();
        self.manifest.nodes.iter().try_for_each(|node| self.wait_for_node(&node.name, stop))?;
        let connection = self.connection()?;
        for archive in &connection.archives {
            let mut alone = Connection::new(self.chain().clone(), vec![archive.clone()]);
            alone.trusting_period = connection.trusting_period;
            let mut client = alone.client(self.manifest.trust.clone());
            self.wait("the first block", stop, || {
                self.manifest.nodes.iter().try_for_each(|node| self.pid_of(&node.name).map(drop))?;
                Ok(client.head().is_ok_and(|head| head.header().time_ms() >= started_ms))
            })?;
        }
        self.reach_protocol(stop)?;
        // Validators may have run ahead, and a wallet takes the highest header that it finds.
        let mut archives = self.manifest.nodes.iter().filter(|node| node.role == Role::Archive);
        archives.try_for_each(|node| self.wait_until_caught_up(node, stop))
    }

    /// Waits until a service, or a node and its CometBFT, answer.
    pub fn wait_for_node(&self, name: &str, stop: &AtomicBool) -> Result<(), TestnetError> {
        if let Some(&address) = self.manifest.services.get(name) {
            return self.wait_for_service(name, address, stop);
        }
        let node = self.node(name)?;
        let (task, total) = (format!("{name} is loading the accounts"), self.manifest.accounts);
        self.wait(name, stop, || {
            if let loaded @ 1.. = self.scalar_bytes(node) / SCALAR_BYTES {
                progress::report(&task, loaded.min(total), total);
            }
            let (_, http) = (self.pid_of(name)?, self.config_of(node)?.node.http);
            Ok(tamandua_node::Status::fetch(http).is_ok_and(|own| own.peers.is_some()))
        })
    }

    fn scalar_bytes(&self, node: &Node) -> u64 {
        self.home_of(node).path().join(tamandua_archive::SCALARS).metadata().map_or(0, |file| file.len())
    }

    /// Waits until a node commits blocks as they are made.
    pub(crate) fn wait_until_caught_up(&self, node: &Node, stop: &AtomicBool) -> Result<(), TestnetError> {
        let (started_ms, http) = (SystemClock.now_ms(), self.config_of(node)?.node.http);
        let lag_ms = 1000 + 3 * self.chain().params.block_time().as_millis() as u64;
        // The first recent height may be a snapshot's, behind which an archive has no buckets yet.
        let mut first = None;
        self.wait(&format!("{} to catch up", node.name), stop, || {
            self.pid_of(&node.name)?;
            let recent = tamandua_node::Status::fetch(http)
                .ok()
                .filter(|own| own.healthy && own.block_time_ms >= started_ms);
            Ok(recent.is_some_and(|own| {
                own.height > *first.get_or_insert(own.height) && own.block_age_ms < lag_ms
            }))
        })
    }

    /// The process of a node that ought to be running.
    pub(crate) fn pid_of(&self, name: &str) -> Result<u32, TestnetError> {
        if let Some(&pid) = self.command(Command::List)?.1.get(name) {
            return Ok(pid);
        }
        let (log, tail) = (self.log_path(name)?, self.log_tail(name, 8)?.0.join("\n"));
        Err(TestnetError::NodeEnded { name: name.to_owned(), log, tail })
    }

    pub(crate) fn wait(
        &self,
        what: &str,
        stop: &AtomicBool,
        mut is_done: impl FnMut() -> Result<bool, TestnetError>,
    ) -> Result<(), TestnetError> {
        let millions = (self.manifest.accounts / 1_000_000) as u32;
        let deadline = Instant::now() + START_TIMEOUT * (1 + millions) + self.chain().params.block_time() * 3;
        while !stop.load(Ordering::Relaxed) {
            if is_done()? {
                return Ok(());
            }
            if Instant::now() > deadline {
                return Err(TestnetError::Timeout(what.to_owned()));
            }
            thread::sleep(POLL);
        }
        Err(TestnetError::Interrupted)
    }
}

fn folder_bytes(path: &Path) -> u64 {
    let files = fs::read_dir(path).into_iter().flatten().flatten();
    files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
}
