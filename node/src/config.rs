//! `node.toml`.

use std::net::{Ipv4Addr, SocketAddr};
use std::{num::NonZeroU32, path::PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tamandua_os::files;

use crate::{Home, Join, NodeError, RemoteSigner};

const FORMAT: u32 = 1;
const MAX_BYTES: usize = 1 << 20;
const RPC_MB_PER_SECOND: NonZeroU32 = NonZeroU32::MIN;

/// The `[node]` table: what validators and archives have in common. Paths are relative to the home.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// Its name in peers' logs.
    pub name: String,
    /// The chain's `genesis.json`.
    pub genesis: PathBuf,
    /// Where CometBFT listens for peers.
    pub p2p: SocketAddr,
    /// The `HOST:PORT` that peers should dial, if it is not `p2p`.
    pub external_address: Option<String>,
    /// The nodes to stay connected to, as `ID@HOST:PORT`.
    pub peers: Vec<String>,
    /// Whether peers may have private addresses, and share one.
    pub private_network: bool,
    /// Whether several peers may have one public address.
    #[serde(skip_serializing_if = "is_default")]
    pub shared_addresses: bool,
    /// Nodes to ask for the addresses of others, as `ID@HOST:PORT`.
    #[serde(skip_serializing_if = "is_default")]
    pub seeds: Vec<String>,
    /// Whether it trades addresses with its peers, if that is to differ: it does unless it has `sentries`.
    #[serde(skip_serializing_if = "is_default")]
    pub pex: Option<bool>,
    /// A validator's own nodes, as `ID@HOST:PORT`. With any, it dials none of the genesis.
    #[serde(skip_serializing_if = "is_default")]
    pub sentries: Vec<String>,
    /// The ids of the validators that this node is a sentry of.
    #[serde(skip_serializing_if = "is_default")]
    pub private_peers: Vec<String>,
    /// The slowest link between validators, in Mbit/s, if not 200.
    #[serde(skip_serializing_if = "is_default")]
    pub link_mbit: Option<NonZeroU32>,
    /// Where CometBFT serves its RPC.
    pub rpc: SocketAddr,
    /// The MiB of requests that one host may send there each second. All hosts together get twice that.
    #[serde(skip_serializing_if = "is_default_rate")]
    pub rpc_mb_per_second: NonZeroU32,
    /// Where the node serves `/status`, `/health` and `/metrics`.
    pub http: SocketAddr,
    /// The CometBFT binary, if it is not to be found or built.
    pub cometbft: Option<PathBuf>,
    /// RocksDB's cache.
    pub store_cache_mb: usize,
    /// How many of the latest blocks a validator keeps. With 0, or with no `archives`, it keeps them all. An
    /// archive has its own setting.
    pub retain_blocks: u64,
    /// The RPC addresses of the archives that must have stored a block before a validator prunes it.
    pub archives: Vec<String>,
    /// A snapshot is taken when a joining peer asks for one, at most once in this many blocks. 0 serves none.
    pub snapshot_interval: u64,
    /// How to start from a snapshot. It has no effect once the node has blocks.
    pub join: Option<Join>,
    /// What signs its votes, if the key is not in the home.
    #[serde(skip_serializing_if = "is_default")]
    pub signer: Option<RemoteSigner>,
}

/// Release 1 refuses a key that it does not know, and may share a testnet with this one.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn is_default_rate(rate: &NonZeroU32) -> bool {
    *rate == RPC_MB_PER_SECOND
}

impl Default for Config {
    fn default() -> Self {
        Self {
            name: "tamandua".into(),
            genesis: "genesis.json".into(),
            p2p: (Ipv4Addr::UNSPECIFIED, 26656).into(),
            external_address: None,
            peers: Vec::new(),
            private_network: false,
            shared_addresses: false,
            seeds: Vec::new(),
            pex: None,
            sentries: Vec::new(),
            private_peers: Vec::new(),
            link_mbit: None,
            rpc: (Ipv4Addr::LOCALHOST, 26657).into(),
            rpc_mb_per_second: RPC_MB_PER_SECOND,
            http: (Ipv4Addr::LOCALHOST, 26660).into(),
            cometbft: None,
            store_cache_mb: 32,
            retain_blocks: 1_000_000,
            archives: Vec::new(),
            snapshot_interval: 100,
            join: None,
            signer: None,
        }
    }
}

/// A node's whole configuration. `A` is the `[archive]` table, which makes the node an archive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConfigFile<A> {
    format: u32,
    /// The `[node]` table.
    #[serde(default)]
    pub node: Config,
    /// The `[archive]` table.
    pub archive: Option<A>,
}

impl<A: Serialize + DeserializeOwned> ConfigFile<A> {
    /// A configuration of the current format.
    pub fn new(node: Config, archive: Option<A>) -> Self {
        Self { format: FORMAT, node, archive }
    }

    /// Reads the home's `node.toml`. An unknown key is an error that names it.
    pub fn read(home: &Home) -> Result<Self, NodeError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = home.config();
        let invalid = |reason: String| NodeError::Config { path: path.clone(), reason };
        let text = files::read_text(&path, MAX_BYTES)?;
        match toml::from_str(&text).map_err(|error| invalid(error.to_string()))? {
            Versioned { format: FORMAT } => toml::from_str(&text).map_err(|error| invalid(error.to_string())),
            Versioned { format } => {
                Err(invalid(format!("it has format {format}, and this version reads {FORMAT}")))
            }
        }
    }

    /// Sets `[node.join]` in the home's `node.toml`, which this was read from, and keeps the file's comments.
    pub fn write_join(mut self, home: &Home, join: Join) -> Result<(), NodeError> {
        let (old, mut is_in_join) = (files::read_text(home.config(), MAX_BYTES)?, false);
        let kept = old.lines().filter(|line| {
            if line.trim_start().starts_with('[') {
                is_in_join = line.trim_start().starts_with("[node.join]");
            }
            !is_in_join || line.trim_start().starts_with('#')
        });
        let table = toml::to_string(&join).expect("it has a TOML form");
        let text = format!("{}\n\n[node.join]\n{table}", kept.collect::<Vec<_>>().join("\n").trim_end());
        self.node.join = Some(join);
        match toml::from_str::<Self>(&text) {
            Ok(edited) if edited.node == self.node => Ok(files::write_atomic(linked(home), text)?),
            // The table was written in some other way.
            _ => self.write(home),
        }
    }

    /// Writes the home's `node.toml`.
    pub fn write(&self, home: &Home) -> Result<(), NodeError> {
        let path = linked(home);
        let text = toml::to_string(self)
            .map_err(|e| NodeError::Config { path: path.clone(), reason: e.to_string() })?;
        Ok(files::write_atomic(path, text)?)
    }
}

/// `node.toml` may be a link into `/etc`, which writing must not replace.
fn linked(home: &Home) -> PathBuf {
    home.config().canonicalize().unwrap_or_else(|_| home.config())
}
