//! Where a node that starts from a snapshot gets its trust.

use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tamandua_cometbft::rpc::Rpc;
use tamandua_ledger::Chain;
use tamandua_primitives::Hash;

use crate::{NodeError, RPC_TIMEOUT, now_ms};
use tamandua_cometbft::StateSync;

const DAY_SECONDS: u64 = 24 * 3600;
const TRUST_PERIOD: Duration = Duration::from_secs(14 * DAY_SECONDS);

/// The `[node.join]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// Nodes' RPC addresses, to fetch headers from. They need not be trusted.
    pub rpc: Vec<String>,
    /// A header of the last 14 days, from someone you trust.
    pub trust: Pin,
}

impl Join {
    /// Sees that one of the nodes has the trusted header, that it is of `chain`, and that it is recent. Gives that node.
    pub fn check(&self, chain: &Chain) -> Result<Rpc, NodeError> {
        let (height, mut reason) = (self.trust.height, "no RPC address is given".to_owned());
        for url in &self.rpc {
            let rpc = Rpc::new(url, RPC_TIMEOUT)?;
            reason = match rpc.light_block(Some(height)) {
                Ok(block) if block.hash() == self.trust.hash && block.chain_id() == chain.id => {
                    let age = Duration::from_millis(now_ms().saturating_sub(block.time_ms()));
                    let days = age.as_secs() / DAY_SECONDS;
                    return if age < TRUST_PERIOD {
                        Ok(rpc)
                    } else {
                        Err(NodeError::TrustExpired { height, days })
                    };
                }
                Ok(block) => format!("{url} has {} of chain {} there", block.hash(), block.chain_id()),
                Err(error) => error.to_string(),
            };
        }
        Err(NodeError::Join { height, reason })
    }

    pub(crate) fn state_sync(&self) -> StateSync {
        let Pin { height, hash } = self.trust;
        StateSync {
            rpc_servers: self.rpc.clone(),
            trust_height: height,
            trust_hash: hash,
            trust_period: TRUST_PERIOD,
        }
    }
}

/// A header's height and hash, written `HEIGHT:HASH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pin {
    /// The header's height.
    pub height: u64,
    /// Its hash.
    pub hash: Hash,
}

impl FromStr for Pin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text
            .split_once(':')
            .and_then(|(height, hash)| Some(Self { height: height.parse().ok()?, hash: hash.parse().ok()? }));
        parsed
            .filter(|pin| (1..=i64::MAX as u64).contains(&pin.height))
            .ok_or("expected a height, a colon and the header's 64 hex digits")
    }
}

impl TryFrom<String> for Pin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Pin> for String {
    fn from(pin: Pin) -> Self {
        format!("{}:{}", pin.height, pin.hash)
    }
}
