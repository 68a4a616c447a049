//! What is asked of an archive's index of a log, and what it answers.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::Height;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::log::MAX_LEAVES;
use tamandua_primitives::rfc6962::{Checkpoint, Tree, leaf_hash};
use tamandua_primitives::{Hash, codec};

use crate::MAX_BATCH;

const MAX_PATH: usize = 64;
const FULL_BYTES: usize = 2 << 20;

/// Whether an answer with this many leaves, of so many bytes in all, may stop before it has all that was asked for.
/// A shorter one would let an archive keep a reader busy, one leaf at a time.
pub fn is_full(leaves: usize, bytes: usize) -> bool {
    leaves >= MAX_LEAVES || bytes >= FULL_BYTES
}

/// A question about the first `size` leaves of a log.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Query {
    /// The log.
    pub log: Label,
    /// A height at which it had that many. An archive that is behind says so.
    pub height: Height,
    /// The size of the tree that proofs lead to.
    pub size: u64,
    /// The question.
    pub ask: Ask,
}

/// What can be asked.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Ask {
    /// A list with an [`Included`] for each of `indexes`. It may stop once it [is full](is_full).
    Inclusion {
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_BATCH>")]
        indexes: Vec<u64>,
    },
    /// The [`Consistency`] of the first `old` leaves.
    Consistency { old: u64 },
    /// A [`Page`] that starts at `first`.
    Leaves { first: u64 },
    /// The index of the first leaf with this hash, as an option. That there is none is not proved.
    Find { leaf_hash: Hash },
}

/// A leaf with its audit path.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Included {
    /// The leaf.
    pub leaf: Vec<u8>,
    /// Its path.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_PATH>")]
    pub path: Vec<Hash>,
}

/// The answer to [`Ask::Inclusion`].
#[derive(BorshDeserialize)]
pub struct Inclusions(#[borsh(deserialize_with = "codec::bounded::<_, _, MAX_BATCH>")] pub Vec<Included>);

/// An earlier tree, and the proof that the later one extends it.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Consistency {
    /// The earlier tree's root.
    pub root: Hash,
    /// The proof.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_PATH>")]
    pub path: Vec<Hash>,
}

/// A run of leaves, under one proof.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Page {
    /// The tree of the leaves before them.
    pub before: Tree,
    /// All up to the end of the tree, or enough to be [full](is_full).
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_LEAVES>")]
    pub leaves: Vec<Vec<u8>>,
    /// The consistency proof from the tree that ends with them.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_PATH>")]
    pub path: Vec<Hash>,
}

impl Page {
    /// Whether these are the leaves of `tree` from `first` on.
    pub fn is_of(&self, tree: Checkpoint, first: u64) -> bool {
        let mut after = self.before.clone();
        self.leaves.iter().for_each(|leaf| after.push(leaf_hash(leaf), |_, _| ()));
        self.before.size() == first
            && !self.leaves.is_empty()
            && tree.extends(&after.checkpoint(), &self.path)
    }

    /// Whether it stops neither at the end of `tree` nor for want of room.
    pub fn is_short(&self, tree: Checkpoint) -> bool {
        self.before.size().saturating_add(self.leaves.len() as u64) < tree.size
            && !is_full(self.leaves.len(), self.leaves.iter().map(Vec::len).sum())
    }
}
