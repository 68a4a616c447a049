//! The app hash: the root of a history with one [`Summary`] for each height.
//!
//! Header `h + 1` carries the root over the summaries `0..=h`. So one signed header proves the state and the
//! receipts of every earlier height, and a reader never needs an old header or an old validator set.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Digest, Height};
use tamandua_primitives::{Hash, merkle::MerklePath};

use crate::{Amount, FeePrice};

/// The latest version of the rules of execution that this build has.
pub const PROTOCOL_VERSION: u32 = 2;

/// Commits to the whole state after one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The protocol version that executed the block.
    pub version: u32,
    /// The hash of genesis, which covers the fixed parameters.
    pub chain: Hash,
    /// The block's time, in milliseconds since 1970.
    pub time_ms: u64,
    /// The price that the next block's fees must meet.
    pub fee_price: FeePrice,
    /// The hash of the [`Rules`](crate::Rules).
    pub rules: Hash,
    /// The genesis supply less all fees so far.
    pub supply: Amount,
    /// The height, the size, the commitments, the tail's extent and the block's changes.
    pub dictionary: Digest,
    /// The root of the block's receipts, in order of id.
    pub receipts: Hash,
}

impl Summary {
    /// The block's height.
    pub fn height(&self) -> Height {
        self.dictionary.height
    }

    pub(crate) fn leaf(&self) -> Hash {
        Hash::of("tamandua/summary", self)
    }
}

/// A summary with its path in the history.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct SummaryProof {
    summary: Summary,
    path: MerklePath,
}

impl SummaryProof {
    /// Joins a summary and its path.
    #[doc(hidden)]
    pub fn new(summary: Summary, path: MerklePath) -> Self {
        Self { summary, path }
    }

    /// The summary, if it is in the history that `app_hash` had after block `latest`.
    pub fn verify(&self, app_hash: Hash, latest: Height) -> Option<&Summary> {
        (self.app_hash(latest) == Some(app_hash)).then_some(&self.summary)
    }

    /// The app hash after block `latest` that the path leads to.
    #[doc(hidden)]
    pub fn app_hash(&self, latest: Height) -> Option<Hash> {
        self.path.root(self.summary.leaf(), self.summary.height().0, latest.next().0)
    }
}
