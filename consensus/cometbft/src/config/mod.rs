//! CometBFT's `config.toml` and `genesis.json`. What is not set here keeps CometBFT's default.

use std::{fs, net::SocketAddr, num::NonZeroU32, ops::RangeInclusive, path::Path, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tamandua_ledger::limits::{MAX_BLOCK_BYTES, MAX_ITEM_BYTES};
use tamandua_os::files;
use tamandua_primitives::{Hash, PublicKey};
use tamandua_protocol::light::{Validators, time_from_ms};

use super::{CometError, keys};

const BLOCK_TIMES: RangeInclusive<Duration> = ms(10)..=ms(600_000);

/// An item in base64, and the JSON around it.
const MAX_RPC_BODY_BYTES: usize = MAX_ITEM_BYTES.div_ceil(3) * 4 + 4096;

/// For each peer and direction. CometBFT's 5 MB/s would take longer than a block time to pass a full block on.
const P2P_BYTES_PER_SECOND: usize = 128 << 20;

/// A proposer sends its block to several peers at once, over a link that their mempools' gossip has filled already.
const COPIES_OF_A_PROPOSAL: u64 = 10;

/// CometBFT makes these itself, for a key that is in no set.
const STAND_IN: [&str; 2] = ["config/stand_in_key.json", "config/stand_in_state.json"];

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

    fn genesis(&self) -> Result<Value, CometError> {
        let time =
            time_from_ms(self.genesis_time_ms).ok_or_else(|| invalid("the genesis time is out of range"))?;
        let validators = Validators::new(&self.validators).map_err(|error| invalid(error.to_string()))?;
        let validator = |(key, power): (PublicKey, u64)| {
            json!({
                "address": keys::address(&key),
                "pub_key": { "type": keys::PUBLIC_TYPE, "value": BASE64_STANDARD.encode(key.0) },
                "power": power.to_string(),
            })
        };
        Ok(json!({
            "chain_id": self.chain_id,
            "genesis_time": time.to_rfc3339(),
            "initial_height": "1",
            "app_hash": hex::encode_upper(self.app_hash.0),
            "validators": Vec::from_iter(validators.members().into_iter().map(validator)),
            "consensus_params": {
                "block": { "max_bytes": MAX_BLOCK_BYTES.to_string(), "max_gas": "-1" },
                // Nothing is slashed here, and evidence from before its snapshot crashes a state-synced node.
                "evidence": { "max_bytes": "0", "max_age_num_blocks": "1", "max_age_duration": "1000000" },
                "validator": { "pub_key_types": ["ed25519"] },
                "version": { "app": "0" },
                "abci": { "vote_extensions_enable_height": "0" },
            },
        }))
    }

    fn config(&self) -> Value {
        let mut config = json!({
            "moniker": self.moniker,
            "proxy_app": format!("tcp://{}", self.abci_address),
            // These two report a refused snapshot, and a validator that signed twice, as mere information.
            "log_level": "*:error,statesync:info,evidence:info",
            "rpc": { "laddr": format!("tcp://{}", self.rpc_address), "max_body_bytes": MAX_RPC_BODY_BYTES },
            "p2p": self.p2p(),
            "mempool": {
                "size": self.mempool_size,
                "max_txs_bytes": self.mempool_bytes,
                "max_tx_bytes": MAX_ITEM_BYTES,
                // What is not rechecked in time stays without having been checked.
                "recheck_timeout": "10s",
            },
            "consensus": consensus(self.block_time, self.network.link_mbit),
            "statesync": self.state_sync.as_ref().map_or(json!({ "enable": false }), StateSync::config),
            "storage": { "discard_abci_responses": true },
            "tx_index": { "indexer": "null" },
        });
        // It wants a key file even beside a remote signer.
        if self.signer != Signer::File {
            [config["priv_validator_key_file"], config["priv_validator_state_file"]] =
                STAND_IN.map(Value::from);
        }
        if let Signer::Remote(address) = self.signer {
            config["priv_validator_laddr"] = format!("tcp://{address}").into();
        }
        config
    }

    fn p2p(&self) -> Value {
        let known = self.persistent_peers.iter().chain(&self.network.private_ids);
        let known = Vec::from_iter(known.filter_map(|peer| peer.split('@').next()));
        json!({
            "laddr": format!("tcp://{}", self.p2p_address),
            "external_address": self.external_address.as_deref().unwrap_or(""),
            "persistent_peers": self.persistent_peers.join(","),
            // Without a cap, the pause before dialling a peer that was down grows to hours.
            "persistent_peers_max_dial_period": "5s",
            // Strangers who fill every place cannot keep these out.
            "unconditional_peer_ids": known.join(",").to_ascii_lowercase(),
            "private_peer_ids": self.network.private_ids.join(",").to_ascii_lowercase(),
            "seeds": self.network.seeds.join(","),
            "pex": !self.network.is_closed,
            "allow_duplicate_ip": self.one_host || self.network.shares_addresses,
            "addr_book_strict": !self.one_host,
            "send_rate": P2P_BYTES_PER_SECOND,
            "recv_rate": P2P_BYTES_PER_SECOND,
            "flush_throttle_timeout": "5ms",
        })
    }
}

impl StateSync {
    fn config(&self) -> Value {
        // CometBFT insists on two servers, but takes the same one twice.
        let servers = self.rpc_servers.iter().cycle().take(self.rpc_servers.len().max(2));
        json!({
            "enable": true,
            "rpc_servers": Vec::from_iter(servers.map(String::as_str)).join(","),
            "trust_height": self.trust_height,
            "trust_hash": self.trust_hash,
            "trust_period": go_duration(self.trust_period),
            "discovery_time": "5s",
        })
    }
}

/// A height takes a round of voting and then `timeout_commit`, so that pause is the block time less a round.
///
/// A dead proposer costs one `timeout_propose` and one `timeout_precommit`, so both start short. They grow
/// with each failed round, but start again at each height, so the first must already let a full block cross the link.
fn consensus(block_time: Duration, link_mbit: Option<NonZeroU32>) -> Value {
    let bits = COPIES_OF_A_PROPOSAL * 8 * MAX_BLOCK_BYTES as u64;
    let crossing =
        link_mbit.map_or(Duration::ZERO, |mbit| Duration::from_micros(bits / u64::from(mbit.get())));
    let round = (block_time / 2).min(ms(40));
    let straggler_wait = (block_time / 4).clamp(ms(50), ms(500));
    json!({
        "timeout_commit": go_duration(block_time - round),
        "timeout_propose": go_duration((block_time + ms(300)).min(ms(3000)) + crossing),
        "timeout_propose_delta": "500ms",
        "timeout_prevote": go_duration(straggler_wait),
        "timeout_prevote_delta": "250ms",
        "timeout_precommit": go_duration(straggler_wait),
        "timeout_precommit_delta": "250ms",
        // Each peer's routines poll at this pace. At 10 ms an idle node takes 7% of a core.
        "peer_gossip_sleep_duration": go_duration((block_time / 40).clamp(ms(10), ms(100))),
    })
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

fn go_duration(duration: Duration) -> String {
    format!("{}ms", duration.as_millis())
}

fn invalid(reason: impl Into<String>) -> CometError {
    CometError::Settings(reason.into())
}
