//! The messages to and from an archive. Variants are only ever added, at the end.
//!
//! `head` is the height whose app hash the asker has verified, one below the header that carries it. Every
//! summary in the answer is proved in the history as it was then.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Key, ReadProof, Refill, SharedProof};
use tamandua_ledger::limits::MAX_TRANSACTION_BYTES;
use tamandua_ledger::{AbsenceProof, Address, Height, ReceiptProof, SummaryProof, Transaction, TxId};
use tamandua_primitives::{Hash, codec};

use crate::light::LightBlock;

/// The name of the libp2p protocol, with its version.
pub const PROTOCOL: &str = "/tamandua/archive/1";
/// The longest encoded request: room for the largest transaction.
pub const MAX_REQUEST_BYTES: usize = MAX_TRANSACTION_BYTES + 1024;
/// The longest encoded reply.
pub const MAX_REPLY_BYTES: usize = 8 << 20;
/// The most transactions, ids or heights in one request.
pub const MAX_BATCH: usize = 1000;
/// The most archives that one names.
pub const MAX_NAMED_ARCHIVES: usize = 16;
/// The most slots that one request for buckets may span. The largest of slots fit in a reply.
pub const MAX_BUCKET_SLOTS: usize = 4096;

/// A question for an archive.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Request {
    /// The newest header, with the summary that its app hash ends in.
    Head,
    /// The header of a height.
    Header { height: u64 },
    /// The value of `key` at `height`, or its absence.
    Value { head: Height, height: Height, key: Key },
    /// Up to `limit` entries under `prefix` from `start` on, at `height`.
    Listing { head: Height, height: Height, prefix: Key, start: Key, limit: u16 },
    /// The receipts that these ids have by `head`. A reply may stop early, but not before the first.
    Receipts {
        head: Height,
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_BATCH>")]
        ids: Vec<TxId>,
    },
    /// The receipt of `id`, or else its absence from the blocks `first..=last`. A reply may stop early, but
    /// not before the first block.
    Fate { head: Height, id: TxId, first: Height, last: Height },
    /// The blob with this hash.
    Blob { hash: Hash },
    /// Transactions to bundle until they land or expire.
    Submit {
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_BATCH>")]
        transactions: Vec<Transaction>,
    },
    /// A question for the index of the module with this prefix, in that module's encoding.
    Module { prefix: u8, query: Vec<u8> },
    /// The slots at `height` of `count` buckets from `first` on, at most [`MAX_BUCKET_SLOTS`] in all.
    Buckets { height: Height, first: u64, count: u16 },
    /// The summary of `height`.
    Summary { head: Height, height: Height },
    /// The slot with the largest key below `key` at `height`, with a proof of its own.
    Predecessor { head: Height, height: Height, key: Key },
    /// The earliest height that the archive holds, and is not about to drop.
    Earliest,
    /// The next [`MAX_BATCH`] transactions past `after` that `address` signed or was paid by, up to `last`.
    Activity { address: Address, after: (Height, TxId), last: Height },
    /// The addresses of other archives of this chain.
    Archives,
    /// The values or the absence of `keys` at `height`, under one proof.
    Values {
        head: Height,
        height: Height,
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_BATCH>")]
        keys: Vec<Key>,
    },
    /// As [`Value`](Self::Value), but the proof may be shared with others who ask at the same time. They learn
    /// which slot was read.
    SharedValue { head: Height, height: Height, key: Key },
}

/// An archive's answer, or its reason for giving none.
pub type Reply = Result<Response, Refusal>;

/// An answer. Nothing in it counts until it is verified.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Response {
    /// To [`Request::Head`].
    Head(LightBlock, SummaryProof),
    /// To [`Request::Header`].
    Header(LightBlock),
    /// To [`Request::Value`], [`Request::Values`], [`Request::Listing`] and [`Request::Predecessor`].
    Read(SummaryProof, ReadProof),
    /// To [`Request::Receipts`], and to [`Request::Fate`] if there is a receipt: block by block.
    Receipts(
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_BATCH>")]
        Vec<(SummaryProof, Vec<ReceiptProof>)>,
    ),
    /// To [`Request::Fate`] otherwise: one for each height, in order.
    Absent(
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_BATCH>")] Vec<(SummaryProof, AbsenceProof)>,
    ),
    /// To [`Request::Blob`] and [`Request::Module`].
    Bytes(Vec<u8>),
    /// To [`Request::Submit`]: one for each transaction.
    Submitted(#[borsh(deserialize_with = "codec::bounded::<_, _, MAX_BATCH>")] Vec<Admission>),
    /// To [`Request::Buckets`].
    Buckets(#[borsh(deserialize_with = "codec::bounded::<_, _, MAX_BUCKET_SLOTS>")] Vec<Refill>),
    /// To [`Request::Summary`].
    Summary(SummaryProof),
    /// To [`Request::Earliest`].
    Earliest(Height),
    /// To [`Request::Activity`], in order.
    Activity(#[borsh(deserialize_with = "codec::bounded::<_, _, MAX_BATCH>")] Vec<(Height, TxId)>),
    /// To [`Request::Archives`]: multiaddresses in their binary form.
    Archives(#[borsh(deserialize_with = "codec::bounded::<_, _, MAX_NAMED_ARCHIVES>")] Vec<Vec<u8>>),
    /// To [`Request::SharedValue`], unless that gets a [`Read`](Self::Read).
    SharedRead(SummaryProof, SharedProof),
}

/// What an archive says it did with a transaction. Whatever it says, it has the transaction now, so only a
/// receipt or a proof of expiry settles it.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Admission {
    /// It will bundle it, or has seen it land.
    Accepted,
    /// It has no room now, in all or for this payer.
    Busy,
    /// It will not bundle it, for this reason.
    Refused(String),
}

/// Why an archive gives no answer.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum Refusal {
    #[error("it serves another chain, with genesis hash {0}")]
    WrongChain(Hash),
    #[error("it is busy")]
    Busy,
    #[error("the request is too large for it")]
    TooLarge,
    #[error("it does not understand the request: {:.200}", .0.escape_debug().to_string())]
    BadRequest(String),
    #[error("it holds heights {earliest} to {latest}")]
    NoSuchHeight { earliest: Height, latest: Height },
    #[error("it does not have that")]
    NotFound,
    #[error("it failed: {:.200}", .0.escape_debug().to_string())]
    Failed(String),
    #[error("it will not bundle the transaction: {:.200}", .0.escape_debug().to_string())]
    Transaction(String),
}
