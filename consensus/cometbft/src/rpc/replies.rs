//! The fields that are read from CometBFT's replies. It writes 64-bit integers as strings.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;
use tamandua_primitives::PublicKey;
use tendermint::{Time, block::signed_header::SignedHeader};

#[derive(Deserialize)]
pub(super) struct Status {
    pub(super) node_info: NodeInfo,
    pub(super) sync_info: SyncInfo,
}

#[derive(Deserialize)]
pub(super) struct Own {
    pub(super) validator_info: Validator,
}

#[derive(Deserialize)]
pub(super) struct Consensus {
    pub(super) peers: Option<Vec<Gossiping>>,
}

#[derive(Deserialize)]
pub(super) struct Gossiping {
    pub(super) node_address: String,
    pub(super) peer_state: Option<PeerState>,
}

#[derive(Deserialize)]
pub(super) struct PeerState {
    pub(super) round_state: RoundState,
    pub(super) stats: Stats,
}

#[derive(Deserialize)]
pub(super) struct RoundState {
    #[serde(deserialize_with = "integer")]
    pub(super) height: u64,
}

#[derive(Deserialize)]
pub(super) struct Stats {
    #[serde(deserialize_with = "integer")]
    pub(super) block_parts: u64,
}

#[derive(Deserialize)]
pub(super) struct NodeInfo {
    pub(super) id: String,
    pub(super) network: String,
    pub(super) moniker: String,
}

#[derive(Deserialize)]
pub(super) struct SyncInfo {
    #[serde(deserialize_with = "integer")]
    pub(super) latest_block_height: u64,
    #[serde(deserialize_with = "integer")]
    pub(super) earliest_block_height: u64,
    pub(super) latest_block_time: Time,
    pub(super) latest_app_hash: String,
    pub(super) catching_up: bool,
}

#[derive(Deserialize)]
pub(super) struct NetInfo {
    pub(super) peers: Option<Vec<Peer>>,
}

#[derive(Deserialize)]
pub(super) struct Peer {
    pub(super) node_info: NodeInfo,
    pub(super) remote_ip: String,
}

#[derive(Deserialize)]
pub(super) struct Commit {
    #[serde(deserialize_with = "signed_header")]
    pub(super) signed_header: SignedHeader,
}

#[derive(Deserialize)]
pub(super) struct Validators {
    pub(super) validators: Vec<Validator>,
    #[serde(deserialize_with = "integer")]
    pub(super) total: u64,
}

#[derive(Deserialize)]
pub(super) struct Validator {
    pub(super) pub_key: Key,
    #[serde(deserialize_with = "integer")]
    pub(super) voting_power: u64,
}

#[derive(Deserialize)]
pub(super) struct Key {
    #[serde(deserialize_with = "public_key")]
    pub(super) value: PublicKey,
}

#[derive(Deserialize)]
pub(super) struct Broadcast {
    pub(super) code: u32,
    pub(super) log: String,
}

#[derive(Deserialize)]
pub(super) struct Query {
    pub(super) response: QueryResponse,
}

#[derive(Deserialize)]
pub(super) struct QueryResponse {
    pub(super) code: u32,
    pub(super) log: String,
    pub(super) value: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct BlockReply {
    pub(super) block: Block,
}

#[derive(Deserialize)]
pub(super) struct Block {
    pub(super) data: Data,
}

#[derive(Deserialize)]
pub(super) struct Data {
    pub(super) txs: Option<Vec<String>>,
}

fn integer<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(Error::custom)
}

fn public_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PublicKey, D::Error> {
    let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(Error::custom)?;
    bytes.try_into().map(PublicKey).map_err(|_| Error::custom("a validator's key is not Ed25519"))
}

/// The `tendermint` crate's Base64 decoder panics on some wrong paddings, so it gets only what ours has accepted.
fn signed_header<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SignedHeader, D::Error> {
    let header = Value::deserialize(deserializer)?;
    let is_sound = |vote: &Value| {
        vote.is_object() && vote["signature"].as_str().is_none_or(|text| BASE64_STANDARD.decode(text).is_ok())
    };
    if !header["commit"]["signatures"].as_array().is_some_and(|votes| votes.iter().all(is_sound)) {
        return Err(D::Error::custom("its commit has no list of signatures in Base64"));
    }
    SignedHeader::deserialize(header).map_err(D::Error::custom)
}
