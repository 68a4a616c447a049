//! How a testnet is doing.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use tamandua_client::light::{LightClient, Options};
use tamandua_client::{Clock, SystemClock};
use tamandua_cometbft::rpc::Rpc;
use tamandua_primitives::Hash;

use crate::control::{Command, Pids};
use crate::topology::{Node, NodeFile, TRUSTING_PERIOD};
use crate::{Role, Testnet, TestnetError};

pub(crate) const RPC_TIMEOUT: Duration = Duration::from_secs(3);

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

    pub(crate) fn scalar_bytes(&self, node: &Node) -> u64 {
        self.home_of(node).path().join(tamandua_archive::SCALARS).metadata().map_or(0, |file| file.len())
    }
}

fn folder_bytes(path: &Path) -> u64 {
    let files = fs::read_dir(path).into_iter().flatten().flatten();
    files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
}
