//! Why an item may not wait.

use tamandua_ledger::{Rejection, Skip};
use tamandua_protocol::Broadcast;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(transparent)]
    Invalid(#[from] Rejection),
    #[error("its proof is over {0} blocks old: make a new one")]
    Stale(u64),
    #[error("its live transactions' fees do not cover half its weight; of the first dead one: {0}")]
    Unpaid(Dead),
    #[error("its witness lacks a slot that a transaction needs")]
    Incomplete,
    #[error("the tail does not need this bucket, or a refill of it is waiting")]
    Unwanted,
    #[error(
        "its transactions expire after the next block, and there is little room for such: give them a longer range"
    )]
    Fleeting,
    #[error("busy: the mempool is full; try again after the next block")]
    Full,
    #[error(
        "busy: too many items were refused just now; try again after the next block, or through an archive"
    )]
    Flooded,
}

/// Why a transaction's fee does not count for its bundle.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Dead {
    #[error(transparent)]
    Skipped(#[from] Skip),
    #[error("it is already waiting")]
    Waiting,
    #[error("its payer's balance is reserved for transactions that are waiting")]
    Reserved,
    #[error("there is none, but the witness outweighs them")]
    None,
}

impl Refusal {
    pub(crate) fn code(&self) -> u32 {
        match self {
            Self::Invalid(rejection) => rejection.code(),
            Self::Stale(_) => 101,
            Self::Unpaid(_) => 102,
            Self::Unwanted => 103,
            Self::Incomplete => 104,
            Self::Full | Self::Flooded => Broadcast::BUSY,
            Self::Fleeting => 106,
        }
    }
}
