//! What `validator init` and `archive init` share: the flags of `[node]`, the keys and the file.

use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::path::{self, PathBuf};

use tamandua_cometbft::Keys;
use tamandua_node::{Config, Home, HomeLock, Join, NodeError, Pin, RemoteSigner, read_genesis};
use tamandua_os::files::{self, FileError};
use tamandua_primitives::PublicKey;

use super::{NodeFile, Port, template};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::{card, flags::rpc_url};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// The node's name, as others will see it [default: tamandua]
    #[arg(long, value_parser = card::name)]
    name: Option<String>,

    /// What other nodes dial to reach this one [default: as --p2p, or else this computer alone]
    #[arg(long, value_name = "HOST:PORT", value_parser = card::host_and_port)]
    address: Option<String>,

    /// Where to listen for other nodes [default: 0.0.0.0:26656]
    #[arg(long, value_name = "IP:PORT")]
    p2p: Option<SocketAddr>,

    /// Where CometBFT serves its RPC [default: 127.0.0.1:26657]
    #[arg(long, value_name = "IP:PORT")]
    rpc: Option<SocketAddr>,

    /// Where to serve /status, /health and /metrics [default: 127.0.0.1:26660]
    #[arg(long, value_name = "IP:PORT")]
    http: Option<SocketAddr>,

    /// The chain's genesis, if it exists yet; it is copied into the home
    #[arg(long, value_name = "FILE")]
    genesis: Option<PathBuf>,

    /// Nodes to stay connected to, beside those in the genesis
    #[arg(long = "peer", value_name = "ID@HOST:PORT", num_args = 1.., value_parser = card::peer)]
    peers: Vec<String>,

    /// Let peers have private addresses, and share one [default: if this node's address is private]
    #[arg(long)]
    private_network: bool,

    /// Nodes to ask for the addresses of others
    #[arg(long = "seed", value_name = "ID@HOST:PORT", num_args = 1.., value_parser = card::peer)]
    seeds: Vec<String>,

    /// Your own nodes, to reach the others through. The card names the first, and --p2p is on this computer alone
    #[arg(long = "sentry", value_name = "ID@HOST:PORT", num_args = 1.., value_parser = card::peer)]
    sentries: Vec<String>,

    /// How many recent blocks a validator keeps; 0 keeps all [default: 1000000]
    #[arg(long, value_name = "N")]
    retain_blocks: Option<u64>,

    /// Archives that must have stored a block before it is pruned
    #[arg(long, value_name = "URL", num_args = 1.., value_parser = rpc_url)]
    archive_rpc: Vec<String>,

    /// The fewest blocks between two snapshots for joining nodes; 0 serves none [default: 100]
    #[arg(long, value_name = "N")]
    snapshot_interval: Option<u64>,

    /// Start from a snapshot, with headers from these nodes
    #[arg(long, value_name = "URL", num_args = 1.., value_parser = rpc_url, requires = "trust")]
    join_rpc: Vec<String>,

    /// A recent header from someone you trust, to check the snapshot against
    #[arg(long, value_name = "HEIGHT:HASH", requires = "join_rpc")]
    trust: Option<Pin>,
}

fn is_private(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => ip.is_loopback() || ip.is_private() || ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unique_local(),
    }
}

/// A home that has its keys, and is a node's once [`finish`](Self::finish) has written `node.toml`. Until then
/// `init` can be run again, and keeps them.
pub(crate) struct NewHome {
    pub(crate) home: Home,
    pub(crate) keys: Keys,
    pub(crate) file: NodeFile,
    /// `ID@HOST:PORT`.
    pub(crate) peer: String,
    _lock: HomeLock,
}

impl Flags {
    pub(crate) fn joins(&self) -> bool {
        self.trust.is_some()
    }

    /// The `[node]` table, and the address that others dial.
    fn config(&self) -> (Config, String) {
        let mut config = Config::default();
        config.name = self.name.clone().unwrap_or(config.name);
        (config.seeds, config.sentries) = (self.seeds.clone(), self.sentries.clone());
        config.p2p = self.p2p.unwrap_or(if self.sentries.is_empty() {
            config.p2p
        } else {
            tamandua_node::reachable(config.p2p)
        });
        config.rpc = self.rpc.unwrap_or(config.rpc);
        config.http = self.http.unwrap_or(config.http);
        (config.external_address, config.peers) = (self.address.clone(), self.peers.clone());
        config.retain_blocks = self.retain_blocks.unwrap_or(config.retain_blocks);
        config.archives = self.archive_rpc.clone();
        config.snapshot_interval = self.snapshot_interval.unwrap_or(config.snapshot_interval);
        config.join = self.trust.map(|trust| Join { rpc: self.join_rpc.clone(), trust });
        let address =
            self.address.clone().unwrap_or_else(|| tamandua_node::reachable(config.p2p).to_string());
        config.private_network = self.private_network || card::ip_of(&address).is_some_and(is_private);
        (config, address)
    }

    /// Checks the flags, and only then makes the folder and the keys. A remote `signer` may bring its own.
    pub(crate) fn begin(
        &self,
        context: &Context,
        archive: Option<tamandua_archive::Config>,
        signer: Option<(SocketAddr, Option<PublicKey>)>,
    ) -> Result<NewHome> {
        let (home, (config, address)) = (Home::new(&context.home), self.config());
        if home.config().exists() {
            let message = format!("{} exists: edit it, or give another --home", home.config().display());
            return Err(Failure::new(Exit::Refused, "node_exists", message));
        }
        let mut file = NodeFile::new(config, archive);
        let remote = |key| signer.map(|(listen, _)| RemoteSigner { listen, key });
        file.node.signer = remote(PublicKey([0; 32]));
        check_ports(&file)?;
        let genesis = self.genesis.as_deref().map(read_genesis).transpose()?;
        if let Some((archive, genesis)) = file.archive.as_ref().zip(genesis.as_ref()) {
            archive.history.check(&genesis.chain().params)?;
        }
        match file.node.join.as_ref().zip(genesis.as_ref()).map(|(join, genesis)| join.check(genesis.chain()))
        {
            Some(Err(error @ NodeError::TrustExpired { .. })) => return Err(error.into()),
            // The home may be made long before its host can reach the others.
            Some(Err(error)) => output::note(&format!("warning: {error}")),
            _ => {}
        }

        fs::create_dir_all(home.path()).map_err(|cause| FileError::new("create", home.path(), cause))?;
        let lock = home.lock()?;
        if let Some(genesis) = genesis {
            files::write_atomic(home.path().join(&file.node.genesis), genesis.to_json())?;
        }
        let keys = match signer.and_then(|(_, key)| key) {
            Some(key) => Keys::ensure_remote(&home.cometbft(), key)?,
            None => Keys::ensure(&home.cometbft())?,
        };
        file.node.signer = remote(keys.consensus_key);
        Ok(NewHome { peer: format!("{}@{address}", keys.node_id), home, keys, file, _lock: lock })
    }
}

fn check_ports(file: &NodeFile) -> Result<(), Failure> {
    let ports = super::ports(file);
    for (place, Port { flag, address, .. }) in ports.iter().enumerate() {
        if address.port() == 0 {
            return Err(Failure::usage(format!("--{flag} needs a port other than 0")));
        }
        let overlaps = |other: &SocketAddr| {
            let is_any = other.ip().is_unspecified() || address.ip().is_unspecified();
            other.port() == address.port() && (is_any || other.ip() == address.ip())
        };
        if let Some(Port { flag: other, .. }) = ports[..place].iter().find(|other| overlaps(&other.address)) {
            return Err(Failure::usage(format!("--{other} and --{flag} both use port {}", address.port())));
        }
    }
    Ok(())
}

impl NewHome {
    /// Writes `node.toml`, and says what is left to do before `tamandua ROLE run`.
    pub(crate) fn finish(&self, role: &str) -> Result<String> {
        files::write_atomic(self.home.config(), template::render(&self.file)?)?;
        let mut needed = vec![&self.file.node.genesis];
        needed.extend(
            self.file.archive.as_ref().filter(|_| self.file.node.join.is_none()).map(|a| &a.accounts),
        );
        let paths = needed.into_iter().filter_map(|path| path::absolute(self.home.path().join(path)).ok());
        let missing: Vec<_> = paths.filter(|path| !path.exists()).map(|p| p.display().to_string()).collect();
        let run = format!("`tamandua {role} run`");
        Ok(match missing.is_empty() {
            true => format!("Start it with {run}."),
            false => format!("It still needs {}; then start it with {run}.", missing.join(" and ")),
        })
    }
}
