//! What wallets ask validators, over CometBFT's RPC.
//!
//! An ABCI query under [`QUERY_PATH`] carries the genesis hash and a [`Query`] in Borsh. Its value is a
//! `Result` of what the variant names and a [`Refusal`](super::Refusal). Variants are only ever added, at the end.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::Height;

/// The path of the ABCI query, with its version.
pub const QUERY_PATH: &str = "/tamandua/window/1";
/// The longest encoded query.
pub const MAX_QUERY_BYTES: usize = 256;
/// The most of a block record in one reply.
pub const RECORD_PART_BYTES: usize = 4 << 20;

/// A question for a validator, about a height in its window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Query {
    /// The `SummaryProof` of `height`, in the history that ends with it.
    Summary { height: Height },
    /// The length of the encoded `BlockRecord` of `height` as a `u32`, and its bytes from `offset` on.
    Record { height: Height, offset: u32 },
    /// The scalars that a bucket of the tail had at `height`.
    Scalars { height: Height, bucket: u64 },
    /// The commitment that a bucket had at `height`, and its path.
    Commitment { height: Height, bucket: u64 },
}

/// What a node's mempool did with an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Broadcast {
    /// It passed CheckTx.
    Accepted,
    /// It failed CheckTx, or is [too large](Self::TOO_LARGE).
    Refused {
        /// The application's code.
        code: u32,
        /// The application's words.
        log: String,
    },
    /// The same bytes are pending or were recently committed.
    AlreadyKnown,
    /// There is no room, or the mempool is still being rechecked. Try again.
    MempoolFull,
}

impl Broadcast {
    /// The code of an item that is refused for its size, before the application sees it.
    pub const TOO_LARGE: u32 = u32::MAX;
    /// The application's code for an item that it has no room or no time for. It stands for [`Self::MempoolFull`].
    pub const BUSY: u32 = 105;
}
