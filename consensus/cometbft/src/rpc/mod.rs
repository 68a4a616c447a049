//! The few calls of CometBFT's JSON-RPC that Tamandua uses. Nothing that they return is verified.

mod replies;
mod transport;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tamandua_ledger::limits::MAX_VALIDATORS;
use tamandua_primitives::{Hash, PublicKey};
pub use tamandua_protocol::Broadcast;

use self::transport::Transport;
use tamandua_error::printable;
use tamandua_protocol::light::{LightBlock, Validators, time_to_ms};

/// The largest page that CometBFT serves.
const VALIDATORS_PER_PAGE: usize = 100;

/// Why a call has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RpcError {
    /// The text is not the address of an RPC server.
    #[error("`{0}` is not an RPC address; write it as http://HOST:PORT or https://HOST")]
    BadUrl(String),
    /// No connection, or no answer in time. A broadcast may still have arrived.
    #[error("no answer from {url}: {cause}")]
    Unreachable {
        /// The server.
        url: String,
        /// What happened instead.
        cause: String,
    },
    /// The answer is too large, or is not CometBFT's.
    #[error("{url} did not answer as CometBFT 0.38 does: {reason}")]
    Malformed {
        /// The server.
        url: String,
        /// What is wrong with the answer.
        reason: String,
    },
    /// The node answered with an error.
    #[error("{url} answered with an error: {message}")]
    Node {
        /// The server.
        url: String,
        /// The node's words.
        message: String,
    },
    /// The node does not hold the block. Before its first block it holds 0 to 0.
    #[error("the node has no such block; it holds heights {earliest} to {latest}")]
    NoSuchHeight {
        /// The lowest height that it holds.
        earliest: u64,
        /// The highest.
        latest: u64,
    },
}

/// What a node says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The chain that it follows.
    pub chain_id: String,
    /// Its newest block, or 0 before the first.
    pub latest_height: u64,
    /// The oldest block that it has not pruned.
    pub earliest_height: u64,
    /// The time of its newest block, in milliseconds since 1970.
    pub block_time_ms: u64,
    /// The app hash in its newest header, which is the one after the block before.
    pub app_hash: Option<Hash>,
    /// Whether it is still fetching old blocks or a snapshot.
    pub catching_up: bool,
}

/// A node that another is connected to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Peer {
    /// Its node id.
    pub id: String,
    /// The name that it gives itself.
    pub moniker: String,
    /// The address that it is seen at.
    pub ip: String,
}

/// A blocking client of one node. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Rpc(Transport);

impl Rpc {
    /// A client of the node at `url` (`https://HOST`, `http://HOST:PORT` or just `HOST:PORT`), with a timeout for each request.
    pub fn new(url: &str, timeout: Duration) -> Result<Self, RpcError> {
        Transport::new(url, timeout).map(Self)
    }

    /// The node's address.
    pub fn url(&self) -> &str {
        self.0.url()
    }

    /// How far the node has come.
    pub fn status(&self) -> Result<Status, RpcError> {
        let replies::Status { node_info, sync_info } = self.0.call("status", json!({}))?;
        Ok(Status {
            chain_id: printable(&node_info.network),
            latest_height: sync_info.latest_block_height,
            earliest_height: sync_info.earliest_block_height,
            block_time_ms: time_to_ms(sync_info.latest_block_time).unwrap_or(0),
            app_hash: sync_info.latest_app_hash.parse().ok(),
            catching_up: sync_info.catching_up,
        })
    }

    /// The nodes that it is connected to.
    pub fn peers(&self) -> Result<Vec<Peer>, RpcError> {
        let reply: replies::NetInfo = self.0.call("net_info", json!({}))?;
        let peers = reply.peers.into_iter().flatten().map(|peer| Peer {
            id: printable(&peer.node_info.id),
            moniker: printable(&peer.node_info.moniker),
            ip: printable(&peer.remote_ip),
        });
        Ok(peers.collect())
    }

    /// The key that it signs with.
    pub fn consensus_key(&self) -> Result<PublicKey, RpcError> {
        Ok(self.0.call::<replies::Own>("status", json!({}))?.validator_info.pub_key.value)
    }

    /// The peers that have sent it parts of blocks and say that they are past `height`, as `ID@IP:PORT`.
    pub fn suppliers_past(&self, height: u64) -> Result<Vec<String>, RpcError> {
        let reply: replies::Consensus = self.0.call("dump_consensus_state", json!({}))?;
        let supplies =
            |state: &replies::PeerState| state.stats.block_parts > 0 && state.round_state.height > height;
        let peers =
            reply.peers.into_iter().flatten().filter(|peer| peer.peer_state.as_ref().is_some_and(supplies));
        Ok(peers.map(|peer| printable(&peer.node_address)).collect())
    }

    /// The light block at `height`, or the newest.
    pub fn light_block(&self, height: Option<u64>) -> Result<LightBlock, RpcError> {
        // CometBFT would call a height that it cannot parse a bad request.
        if height.is_some_and(|height| i64::try_from(height).is_err()) {
            return Err(self.no_such_height());
        }
        let params = json!({ "height": height.map(|height| height.to_string()) });
        let signed_header = match self.0.call::<Option<replies::Commit>>("commit", params) {
            Ok(Some(commit)) => commit.signed_header,
            Ok(None) => return Err(self.no_such_height()),
            Err(RpcError::Node { message, .. }) if message.contains("height") => {
                return Err(self.no_such_height());
            }
            Err(error) => return Err(error),
        };
        let header = &signed_header.header;
        if height.is_some_and(|height| height != header.height.value()) {
            return Err(self.0.malformed("it sent the header of another height"));
        }
        let validators = self.validators(header.height.value())?;
        let next_validators = if header.next_validators_hash == header.validators_hash {
            validators.clone()
        } else {
            self.validators(header.height.value().saturating_add(1))?
        };
        LightBlock::new(signed_header, validators, next_validators).map_err(|error| self.0.malformed(error))
    }

    /// Offers an item to the node's mempool, and waits for CheckTx but not for a block.
    pub fn broadcast(&self, item: &[u8]) -> Result<Broadcast, RpcError> {
        match self.0.call("broadcast_tx_sync", json!({ "tx": BASE64_STANDARD.encode(item) })) {
            Ok(replies::Broadcast { code: 0, .. }) => Ok(Broadcast::Accepted),
            Ok(replies::Broadcast { code: Broadcast::BUSY, .. }) => Ok(Broadcast::MempoolFull),
            Ok(replies::Broadcast { code, log }) => Ok(Broadcast::Refused { code, log: printable(&log) }),
            Err(RpcError::Node { url, message }) => {
                mempool_verdict(&message).ok_or(RpcError::Node { url, message })
            }
            Err(error) => Err(error),
        }
    }

    /// The items of the block at `height`.
    pub fn items(&self, height: u64) -> Result<Vec<Vec<u8>>, RpcError> {
        let reply: replies::BlockReply = self.0.call("block", json!({ "height": height.to_string() }))?;
        let decode = |item| BASE64_STANDARD.decode(item).map_err(|error| self.0.malformed(error));
        reply.block.data.txs.into_iter().flatten().map(decode).collect()
    }

    /// Asks the node's application, which gives its answer or says why it has none.
    pub fn abci_query(&self, path: &str, data: &[u8]) -> Result<Result<Vec<u8>, String>, RpcError> {
        let params = json!({ "path": path, "data": hex::encode(data) });
        let replies::Query { response } = self.0.call("abci_query", params)?;
        let value = BASE64_STANDARD.decode(response.value.unwrap_or_default());
        let value = value.map_err(|error| self.0.malformed(error))?;
        Ok(match (response.code, response.log.trim()) {
            (0, _) => Ok(value),
            (code, "") => Err(format!("it refused the query with code {code}, and gave no reason")),
            (_, log) => Err(printable(log)),
        })
    }

    fn validators(&self, height: u64) -> Result<Validators, RpcError> {
        let mut members = Vec::new();
        for page in 1..=MAX_VALIDATORS.div_ceil(VALIDATORS_PER_PAGE) {
            let params = json!({
                "height": height.to_string(),
                "page": page.to_string(),
                "per_page": VALIDATORS_PER_PAGE.to_string(),
            });
            let reply: replies::Validators = self.0.call("validators", params)?;
            members.extend(reply.validators.iter().map(|member| (member.pub_key.value, member.voting_power)));
            if members.len() as u64 >= reply.total {
                return Validators::new(&members).map_err(|error| self.0.malformed(error));
            }
        }
        Err(self.0.malformed("its list of validators does not end"))
    }

    fn no_such_height(&self) -> RpcError {
        match self.status() {
            Ok(status) => {
                RpcError::NoSuchHeight { earliest: status.earliest_height, latest: status.latest_height }
            }
            Err(error) => error,
        }
    }
}

/// CometBFT gives all of its mempool's errors one code, so only their words tell them apart.
fn mempool_verdict(message: &str) -> Option<Broadcast> {
    let says = |words| message.contains(words);
    if says("already exists in cache") {
        Some(Broadcast::AlreadyKnown)
    } else if says("mempool is full") || says("still rechecking") {
        Some(Broadcast::MempoolFull)
    } else if says("too large") || says("too big") {
        Some(Broadcast::Refused { code: Broadcast::TOO_LARGE, log: message.to_owned() })
    } else {
        None
    }
}
