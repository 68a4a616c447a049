//! The contents of `config.toml` and `genesis.json`. What is not set here keeps CometBFT's default.

use std::{num::NonZeroU32, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tamandua_ledger::limits::{MAX_BLOCK_BYTES, MAX_ITEM_BYTES};
use tamandua_primitives::PublicKey;
use tamandua_protocol::light::{Validators, time_from_ms};

use super::{Settings, Signer, StateSync, invalid, ms};
use crate::{CometError, keys};

/// An item in base64, and the JSON around it.
const MAX_RPC_BODY_BYTES: usize = MAX_ITEM_BYTES.div_ceil(3) * 4 + 4096;

/// For each peer and direction. CometBFT's 5 MB/s would take longer than a block time to pass a full block on.
const P2P_BYTES_PER_SECOND: usize = 128 << 20;

/// A proposer sends its block to several peers at once, over a link that their mempools' gossip has filled already.
const COPIES_OF_A_PROPOSAL: u64 = 10;

/// CometBFT makes these itself, for a key that is in no set.
pub(super) const STAND_IN: [&str; 2] = ["config/stand_in_key.json", "config/stand_in_state.json"];

impl Settings {
    pub(super) fn genesis(&self) -> Result<Value, CometError> {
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

    pub(super) fn config(&self) -> Value {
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

fn go_duration(duration: Duration) -> String {
    format!("{}ms", duration.as_millis())
}
