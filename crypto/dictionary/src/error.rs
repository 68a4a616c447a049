//! What the dictionary refuses.

use tamandua_primitives::vector::InvalidPoint;

use crate::{Height, Key, Value};

/// Why an input or an operation was refused. A refused operation changes nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A key is too long.
    #[error("a key of {0} bytes is over the limit of {max}", max = Key::MAX_LEN)]
    KeyTooLong(usize),
    /// A value is too long.
    #[error("a value of {0} bytes is over the limit of {max}", max = Value::MAX_LEN)]
    ValueTooLong(usize),
    /// The empty key belongs to the sentinel.
    #[error("the empty key is reserved")]
    EmptyKey,
    /// A parameter is out of range.
    #[error("{0}")]
    InvalidParams(&'static str),
    /// Keys that must ascend do not.
    #[error("key {0:?} is repeated or out of order")]
    OutOfOrder(Key),
    /// A witness or a refill is older than the window.
    #[error("a proof from height {height} is too old: the oldest accepted is {oldest}")]
    TooOld {
        /// The proof's height.
        height: Height,
        /// The oldest accepted height.
        oldest: Height,
    },
    /// A witness or a refill is for a block that the verifier has not seen.
    #[error("a proof from height {height} is from the future: the latest is {latest}")]
    FromFuture {
        /// The proof's height.
        height: Height,
        /// The latest height.
        latest: Height,
    },
    /// A proof holds an invalid point.
    #[error(transparent)]
    InvalidPoint(#[from] InvalidPoint),
    /// A proof does not show what it claims.
    #[error("the proof does not match the commitments")]
    BadProof,
    /// A slot that an operation needs was not offered.
    #[error("no slot was offered for key {0:?}")]
    MissingSlot(Key),
    /// A deletion has no slot to move into the gap. It can be tried again after a refill.
    #[error("the tail is empty: try again after a refill")]
    TailEmpty,
    /// A part of a snapshot differs from what its digests commit to.
    #[error("the {0} of the state does not match its digest")]
    BadSnapshot(&'static str),
    /// A source was asked for a bucket past its last.
    #[error("there is no bucket {0}")]
    NoSuchBucket(u64),
    /// A mirror was given changes that do not follow from its state.
    #[error("the changes of height {0} do not follow from this state")]
    BadChanges(Height),
}
