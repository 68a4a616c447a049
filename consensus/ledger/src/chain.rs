//! What never changes about a chain.

use std::time::Duration;

use borsh::BorshSerialize;
use serde::{Deserialize, Serialize};
use tamandua_dictionary::Params;
use tamandua_primitives::{Hash, vector::Kzg};

use crate::GenesisError;

/// The parameters that genesis fixes. A value of this type is always within range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct ChainParams {
    bucket_size: u32,
    tau: u64,
    tail_buckets: u64,
    block_time_ms: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unchecked {
    bucket_size: u32,
    tau: u64,
    tail_buckets: u64,
    block_time_ms: u64,
}

impl TryFrom<Unchecked> for ChainParams {
    type Error = GenesisError;

    fn try_from(raw: Unchecked) -> Result<Self, GenesisError> {
        Self::new(raw.bucket_size, raw.tau, raw.tail_buckets, Duration::from_millis(raw.block_time_ms))
    }
}

impl Default for ChainParams {
    fn default() -> Self {
        Self { bucket_size: 1024, tau: 120, tail_buckets: 15, block_time_ms: 1000 }
    }
}

impl ChainParams {
    /// Checks and gathers B, τ, L and the time between blocks.
    pub fn new(
        bucket_size: u32,
        tau: u64,
        tail_buckets: u64,
        block_time: Duration,
    ) -> Result<Self, GenesisError> {
        let invalid = |reason: String| Err(GenesisError::Params(reason));
        if let Err(error) = Kzg::new(bucket_size as usize) {
            return invalid(format!("bucket size: {error}"));
        }
        // With less, a witness would be too old for the mempool before it could arrive.
        if !(4..=10_000).contains(&tau) {
            return invalid(format!("tau must be from 4 to 10,000 blocks, not {tau}"));
        }
        if let Err(error) = Params::new(tau, tail_buckets) {
            return invalid(error.to_string());
        }
        if !(100..=60_000).contains(&block_time.as_millis()) {
            return invalid(format!("the block time must be from 100ms to 60s, not {block_time:?}"));
        }
        Ok(Self { bucket_size, tau, tail_buckets, block_time_ms: block_time.as_millis() as u64 })
    }

    /// B, the number of slots in a bucket.
    pub fn bucket_size(&self) -> usize {
        self.bucket_size as usize
    }

    /// τ: the life of a witness, and the longest range of a transaction, in blocks.
    pub fn tau(&self) -> u64 {
        self.tau
    }

    /// The time that validators aim to leave between blocks.
    pub fn block_time(&self) -> Duration {
        Duration::from_millis(self.block_time_ms)
    }

    /// The dictionary's commitment scheme.
    pub fn scheme(&self) -> Kzg {
        Kzg::new(self.bucket_size()).expect("checked in `new`")
    }

    /// The dictionary's parameters.
    pub fn dictionary(&self) -> Params {
        Params::new(self.tau, self.tail_buckets).expect("checked in `new`")
    }
}

/// A chain's identity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Chain {
    /// The name in its headers.
    pub id: String,
    /// The hash of its genesis. Transactions are signed over it, so a chain that reuses the name is another.
    pub hash: Hash,
    /// Its parameters.
    pub params: ChainParams,
}
