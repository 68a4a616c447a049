//! What a light client remembers.

use serde::{Deserialize, Serialize};
use tamandua_ledger::Genesis;
use tamandua_primitives::{Hash, PublicKey};

use super::LightBlock;

/// The one thing that a light client believes: a genesis, a header that it was given, or the newest header
/// that it has verified.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trust {
    pub(super) chain_id: String,
    pub(super) anchor: Anchor,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Anchor {
    Genesis { time_ms: u64, validators: Vec<(PublicKey, u64)> },
    Pinned { height: u64, hash: Hash },
    // Kept with its signatures, which are half of the evidence if the chain turns out to have forked.
    Verified(LightBlock),
}

impl Trust {
    /// Trust in a chain's first validators, given as keys with their powers.
    pub fn genesis(chain_id: impl Into<String>, time_ms: u64, validators: &[(PublicKey, u64)]) -> Self {
        Self {
            chain_id: chain_id.into(),
            anchor: Anchor::Genesis { time_ms, validators: validators.to_vec() },
        }
    }

    /// Trust in the first validators of `genesis`.
    pub fn of_genesis(genesis: &Genesis) -> Self {
        Self::genesis(&genesis.chain().id, genesis.summary().time_ms, &genesis.snapshot().rules.powers())
    }

    /// Trust in the header that has this height and hash.
    pub fn pinned(chain_id: impl Into<String>, height: u64, header_hash: Hash) -> Self {
        Self { chain_id: chain_id.into(), anchor: Anchor::Pinned { height, hash: header_hash } }
    }

    /// The chain that is trusted.
    pub fn chain_id(&self) -> &str {
        &self.chain_id
    }

    /// The trusted height: 0 for a genesis.
    pub fn height(&self) -> u64 {
        match &self.anchor {
            Anchor::Genesis { .. } => 0,
            Anchor::Pinned { height, .. } => *height,
            Anchor::Verified(block) => block.height(),
        }
    }

    /// The newest verified block, once there is one.
    pub fn block(&self) -> Option<&LightBlock> {
        match &self.anchor {
            Anchor::Verified(block) => Some(block),
            _ => None,
        }
    }
}
