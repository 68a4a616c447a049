//! A ledger as data. Starting from genesis, from disk or from a peer is one path, which checks every byte
//! against an app hash.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{self as dictionary, Changes, Slot, Verifier};
use tamandua_primitives::history::{Frontier, NodeId};
use tamandua_primitives::{Hash, codec, vector::Point};

use super::{Ledger, Seen, Sizes};
use crate::{Chain, Genesis, PROTOCOL_VERSION, Receipt, ReceiptTree, Rules, Summary};

/// Twice the largest L, in the largest buckets. An empty slot takes fifty times its length in memory.
const MAX_TAIL_SLOTS: usize = 2 * 64 * 1024;

/// What a validator keeps of one block of the window.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct BlockRecord {
    /// The history before this block.
    pub history: Frontier,
    /// The state after it.
    pub summary: Summary,
    /// Its writes, and what they replaced.
    pub changes: Arc<Changes>,
    /// Its receipts, in order of id.
    pub receipts: Vec<Receipt>,
}

impl BlockRecord {
    /// The history after this block, and the subtrees of it that this block completed.
    pub fn history_after(&self) -> (Frontier, Vec<(NodeId, Hash)>) {
        let mut history = self.history.clone();
        let completed = history.push(self.summary.leaf());
        (history, completed)
    }
}

/// All that a validator holds.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Snapshot {
    /// The validators and the price.
    pub rules: Rules,
    /// Each bucket's commitment.
    pub commitments: Vec<Point>,
    /// The tail's slots, by index.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_TAIL_SLOTS>")]
    pub tail: Vec<Arc<Slot>>,
    /// The window's blocks, oldest first.
    pub window: Vec<BlockRecord>,
}

/// Why a snapshot is not the state that an app hash stands for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// A part differs from what the app hash commits to.
    #[error("the {0} of the state does not match the app hash")]
    Mismatch(&'static str),
    /// It is a true state, but of another chain.
    #[error("the state belongs to the chain with genesis hash {0}")]
    WrongChain(Hash),
    /// It was executed under rules that this build does not have.
    #[error(
        "the state is of protocol version {0}, and this build has version {PROTOCOL_VERSION}: upgrade Tamandua"
    )]
    Version(u32),
    /// The commitments, the window or the tail differ.
    #[error(transparent)]
    Dictionary(#[from] dictionary::Error),
}

impl Ledger {
    /// The ledger at height 0.
    pub fn genesis(genesis: &Genesis) -> Result<Self, SnapshotError> {
        Self::restore(genesis.chain().clone(), genesis.snapshot().clone(), genesis.app_hash())
    }

    /// The ledger that has `app_hash`, from anyone's snapshot.
    pub fn restore(chain: Chain, snapshot: Snapshot, app_hash: Hash) -> Result<Self, SnapshotError> {
        let Snapshot { rules, commitments, tail, window } = snapshot;
        let (history, summary) =
            check_history(&window, app_hash).ok_or(SnapshotError::Mismatch("history"))?;
        if summary.chain != chain.hash {
            return Err(SnapshotError::WrongChain(summary.chain));
        }
        if summary.version > PROTOCOL_VERSION {
            return Err(SnapshotError::Version(summary.version));
        }
        if rules.hash() != summary.rules {
            return Err(SnapshotError::Mismatch("validator set"));
        }
        let (mut seen, mut sizes) = (Seen::default(), Sizes::default());
        for record in &window {
            if ReceiptTree::root_of(&record.receipts) != record.summary.receipts {
                return Err(SnapshotError::Mismatch("list of receipts"));
            }
            record.receipts.iter().for_each(|receipt| seen.insert(receipt.id, record.summary.height()));
            sizes.push(record, chain.params.dictionary().window_start(summary.height()));
        }
        let (digests, window): (Vec<_>, _) =
            window.into_iter().map(|r| (r.summary.dictionary, r.changes)).unzip();
        let snapshot = dictionary::Snapshot { commitments, tail, window };
        let dictionary =
            Verifier::restore(chain.params.scheme(), chain.params.dictionary(), &digests, snapshot)?;
        Ok(Self { chain, rules, summary, history, seen, sizes, dictionary })
    }
}

/// The history and its last summary, if each record extends the one before and they end at `app_hash`.
fn check_history(window: &[BlockRecord], app_hash: Hash) -> Option<(Frontier, Summary)> {
    let mut history = window.first()?.history.clone();
    for record in window {
        if record.history != history || history.count() != record.summary.height().0 {
            return None;
        }
        history = record.history_after().0;
    }
    (history.root() == app_hash).then_some((history, window.last()?.summary))
}
