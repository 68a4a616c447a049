//! `genesis.json`.

use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use tamandua_primitives::{codec, vector::Point};

use super::{FORMAT, Genesis, GenesisError, GenesisSpec, SUCCESSOR_FORMAT, malformed};
use crate::{Amount, ChainParams, FeePrice, Rules, Validator};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: u32,
    chain_id: String,
    time: String,
    params: ChainParams,
    fee_price: FeePrice,
    validators: Vec<Validator>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    peers: Vec<String>,
    /// Its encoding, in hex.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    predecessor: Option<String>,
    supply: Amount,
    commitments: Vec<Point>,
    /// Each slot's encoding, in hex.
    tail: Vec<String>,
}

impl Genesis {
    /// The largest `genesis.json`: room for a billion accounts' commitments.
    pub const MAX_BYTES: usize = 128 << 20;

    /// The text of `genesis.json`.
    pub fn to_json(&self) -> String {
        let time = UNIX_EPOCH + Duration::from_millis(self.summary.time_ms);
        let file = File {
            format: if self.predecessor.is_some() { SUCCESSOR_FORMAT } else { FORMAT },
            predecessor: self.predecessor.as_ref().map(|old| hex::encode(codec::encode(old))),
            chain_id: self.chain.id.clone(),
            time: humantime::format_rfc3339_millis(time).to_string(),
            params: self.chain.params,
            fee_price: self.snapshot.rules.fee_price,
            validators: self.snapshot.rules.validators.clone(),
            peers: self.peers.clone(),
            supply: self.summary.supply,
            commitments: self.snapshot.commitments.clone(),
            tail: self.snapshot.tail.iter().map(|slot| hex::encode(codec::encode(slot))).collect(),
        };
        serde_json::to_string_pretty(&file).expect("every field has a JSON form") + "\n"
    }

    /// Reads `genesis.json`. Its tail is checked against its commitments when a ledger starts from it.
    pub fn from_json(text: &str) -> Result<Self, GenesisError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        if text.len() > Self::MAX_BYTES {
            return Err(malformed(format!("it is over the limit of {} bytes", Self::MAX_BYTES)));
        }
        let Versioned { format } = serde_json::from_str(text).map_err(malformed)?;
        if ![FORMAT, SUCCESSOR_FORMAT].contains(&format) {
            return Err(GenesisError::Format(format));
        }
        let file: File = serde_json::from_str(text).map_err(malformed)?;
        let time = humantime::parse_rfc3339(&file.time)
            .map_err(|_| malformed("`time` must be in UTC, as 2026-03-31T14:30:00Z"))?;
        let time_ms = time.duration_since(UNIX_EPOCH).map_err(malformed)?.as_millis() as u64;
        if file.predecessor.is_some() != (format == SUCCESSOR_FORMAT) {
            return Err(malformed("only format 2 has a `predecessor`, and it must"));
        }
        let tail = file.tail.iter().map(|slot| from_hex(slot, 2048)).collect::<Result<_, _>>()?;
        let predecessor = file.predecessor.map(|old| from_hex(&old, 1 << 20)).transpose()?;
        let rules = Rules::new(file.validators, file.fee_price)?;
        let spec = GenesisSpec { chain_id: file.chain_id, time_ms, params: file.params, rules };
        Self::assemble(spec, file.supply, (file.commitments, tail), predecessor)?.with_peers(file.peers)
    }
}

fn from_hex<T: borsh::BorshDeserialize>(text: &str, limit: usize) -> Result<T, GenesisError> {
    codec::decode(&hex::decode(text).map_err(malformed)?, limit).map_err(malformed)
}
