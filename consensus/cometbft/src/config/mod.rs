//! A CometBFT node's settings, and the checks that it would run with them.

mod render;

use std::{fs, net::SocketAddr, num::NonZeroU32, ops::RangeInclusive, path::Path, time::Duration};

use tamandua_ledger::limits::MAX_ITEM_BYTES;
use tamandua_os::files;
use tamandua_primitives::{Hash, PublicKey};

use self::render::STAND_IN;
use super::CometError;

const BLOCK_TIMES: RangeInclusive<Duration> = ms(10)..=ms(600_000);

/// All that differs from one CometBFT node to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The chain's name.
    pub chain_id: String,
    /// The time of its first block, in milliseconds since 1970. CometBFT waits for it.
    pub genesis_time_ms: u64,
    /// The first validators, with their powers.
    pub validators: Vec<(PublicKey, u64)>,
    /// The app hash before the first block.
    pub app_hash: Hash,
    /// The time to aim for between blocks.
    pub block_time: Duration,
    /// Where it listens for peers.
    pub p2p_address: SocketAddr,
    /// Where it serves its RPC.
    pub rpc_address: SocketAddr,
    /// Where the application listens.
    pub abci_address: SocketAddr,
    /// The `HOST:PORT` that peers are told to dial, where that is not `p2p_address`.
    pub external_address: Option<String>,
    /// The peers that it stays connected to, each as `ID@HOST:PORT`.
    pub persistent_peers: Vec<String>,
    /// Its name in peers' logs, in ASCII.
    pub moniker: String,
    /// Whether its peers share its host.
    pub one_host: bool,
    /// The most items in its mempool.
    pub mempool_size: usize,
    /// The most bytes in its mempool.
    pub mempool_bytes: usize,
    /// How to start from a snapshot, if it has no blocks yet.
    pub state_sync: Option<StateSync>,
    /// How it meets other peers.
    pub network: Network,
    /// What signs its votes.
    pub signer: Signer,
}

/// How a node meets others than its persistent peers, and over what link.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Network {
    /// Nodes to ask for addresses, each as `ID@HOST:PORT`.
    pub seeds: Vec<String>,
    /// The ids of peers whose addresses it never passes on.
    pub private_ids: Vec<String>,
    /// Whether it neither asks for addresses nor gives any.
    pub is_closed: bool,
    /// Whether several peers may have one IP address.
    pub shares_addresses: bool,
    /// The slowest link between validators, in Mbit/s. With none, a block arrives at once.
    pub link_mbit: Option<NonZeroU32>,
}

/// What signs a node's votes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Signer {
    /// The key in its home.
    #[default]
    File,
    /// A new key, so that it does not vote.
    StandIn,
    /// A program that connects to this address.
    Remote(SocketAddr),
}

/// What a node needs to join from a snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateSync {
    /// RPC servers to fetch headers from.
    pub rpc_servers: Vec<String>,
    /// The height of a trusted header.
    pub trust_height: u64,
    /// That header's hash.
    pub trust_hash: Hash,
    /// How long after its time that header is believed.
    pub trust_period: Duration,
}

impl Settings {
    /// Writes `config/config.toml` and `config/genesis.json` in CometBFT's `home`.
    pub fn write(&self, home: &Path) -> Result<(), CometError> {
        self.check()?;
        let genesis = format!("{:#}\n", self.genesis()?);
        let config = toml::to_string(&self.config()).map_err(|error| invalid(error.to_string()))?;
        STAND_IN.iter().for_each(|file| _ = fs::remove_file(home.join(file)));
        if let Some(book) = damaged_address_book(home) {
            tracing::warn!("{} cannot be read, and is made anew", book.display());
            fs::remove_file(&book).map_err(|cause| files::FileError::new("delete", &book, cause))?;
        }
        let notice = "# Tamandua writes this file at every start, so changes made here are lost.";
        files::write_atomic(home.join("config/config.toml"), format!("{notice}\n\n{config}"))?;
        Ok(files::write_atomic(home.join("config/genesis.json"), genesis)?)
    }

    /// Sees that CometBFT would run with these.
    pub fn check(&self) -> Result<(), CometError> {
        if self.chain_id.parse::<tendermint::chain::Id>().is_err() {
            return Err(invalid("a chain id has 1 to 50 letters, digits, `-`, `_` or `.`"));
        }
        if !BLOCK_TIMES.contains(&self.block_time) {
            return Err(invalid("the block time is from 10 ms to 10 minutes"));
        }
        if self.moniker.trim().is_empty() || !self.moniker.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            return Err(invalid("a moniker is printable ASCII, and not empty"));
        }
        if self.mempool_size == 0 || self.mempool_bytes < MAX_ITEM_BYTES {
            return Err(invalid(format!(
                "the mempool must hold at least one item of {MAX_ITEM_BYTES} bytes"
            )));
        }
        if let Some(id) = self.network.private_ids.iter().find(|id| !is_id(id)) {
            return Err(invalid(format!("`{id}` is not a node's id, which has 40 hex digits")));
        }
        match self.persistent_peers.iter().chain(&self.network.seeds).find(|peer| !is_peer(peer)) {
            Some(peer) => Err(invalid(format!("peer `{peer}` is not of the form ID@HOST:PORT"))),
            None => Ok(()),
        }
    }
}

fn is_peer(peer: &str) -> bool {
    let Some((id, address)) = peer.split_once('@') else { return false };
    let Some((host, port)) = address.rsplit_once(':') else { return false };
    is_id(id) && !host.is_empty() && port.parse::<u16>().is_ok()
}

/// CometBFT's list of the peers that it has met, if it would panic on reading that.
pub fn damaged_address_book(home: &Path) -> Option<std::path::PathBuf> {
    let path = home.join("config/addrbook.json");
    let bytes = files::read_limited(&path, 64 << 20).ok()?;
    serde_json::from_slice::<serde_json::Map<_, _>>(&bytes).is_err().then_some(path)
}

fn is_id(id: &str) -> bool {
    hex::decode(id).is_ok_and(|id| id.len() == 20)
}

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn invalid(reason: impl Into<String>) -> CometError {
    CometError::Settings(reason.into())
}
