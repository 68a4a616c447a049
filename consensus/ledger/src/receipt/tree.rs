//! A block's receipts under one root. They are sorted by id, so two neighbours prove an absence.

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tamandua_primitives::Hash;
use tamandua_primitives::merkle::{MerklePath, MerkleTree};

use crate::{Receipt, Summary, TxId};

/// A leaf's preimage. It names a receipt without its bulk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
struct Entry {
    id: TxId,
    receipt: Hash,
}

impl Entry {
    fn of(receipt: &Receipt) -> Self {
        Self { id: receipt.id, receipt: Hash::of("tamandua/receipt", receipt) }
    }

    fn leaf(&self) -> Hash {
        Hash::of("tamandua/receipt/leaf", self)
    }
}

/// The Merkle tree over one block's receipts.
#[derive(Clone, Debug)]
pub struct ReceiptTree {
    receipts: Vec<Receipt>,
    tree: MerkleTree,
}

impl ReceiptTree {
    /// The tree over `receipts`, which ascend by id.
    pub fn new(receipts: Vec<Receipt>) -> Self {
        Self { tree: Self::build(&receipts), receipts }
    }

    fn build(receipts: &[Receipt]) -> MerkleTree {
        MerkleTree::new(
            receipts.par_iter().with_min_len(256).map(|receipt| Entry::of(receipt).leaf()).collect(),
        )
    }

    pub(crate) fn root_of(receipts: &[Receipt]) -> Hash {
        Self::build(receipts).root()
    }

    /// What a [`Summary`] holds.
    pub fn root(&self) -> Hash {
        self.tree.root()
    }

    /// Proves the receipt of `id`, if it is in this block.
    pub fn prove(&self, id: TxId) -> Option<ReceiptProof> {
        let index = self.receipts.binary_search_by_key(&id, |receipt| receipt.id).ok()?;
        let (receipt, path) = (self.receipts[index].clone(), self.tree.path(index)?);
        Some(ReceiptProof { receipt, index: index as u32, count: self.receipts.len() as u32, path })
    }

    /// Proves that `id` is not in this block, unless it is.
    pub fn prove_absence(&self, id: TxId) -> Option<AbsenceProof> {
        let gap = self.receipts.binary_search_by_key(&id, |receipt| receipt.id).err()?;
        let neighbour = |index: usize| Some((Entry::of(self.receipts.get(index)?), self.tree.path(index)?));
        let (before, after) = (gap.checked_sub(1).and_then(neighbour), neighbour(gap));
        Some(AbsenceProof { gap: gap as u32, count: self.receipts.len() as u32, before, after })
    }
}

/// A receipt with its place in a block's tree.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct ReceiptProof {
    receipt: Receipt,
    index: u32,
    count: u32,
    path: MerklePath,
}

impl ReceiptProof {
    /// The receipt, if it is in the block of a trusted summary.
    pub fn verify(self, summary: &Summary) -> Option<Receipt> {
        let root = self.path.root(Entry::of(&self.receipt).leaf(), self.index.into(), self.count.into());
        (root == Some(summary.receipts)).then_some(self.receipt)
    }
}

/// The receipts on either side of the place where an id would be.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct AbsenceProof {
    /// The number of receipts with a smaller id.
    gap: u32,
    count: u32,
    before: Option<(Entry, MerklePath)>,
    after: Option<(Entry, MerklePath)>,
}

impl AbsenceProof {
    /// Whether the block of a trusted summary has no receipt for `id`.
    pub fn verify(&self, summary: &Summary, id: TxId) -> bool {
        let is_at = |(entry, path): &(Entry, MerklePath), index: u32| {
            path.root(entry.leaf(), index.into(), self.count.into()) == Some(summary.receipts)
        };
        let is_closed_below = match (&self.before, self.gap.checked_sub(1)) {
            (Some(before), Some(index)) => before.0.id < id && is_at(before, index),
            (before, index) => before.is_none() && index.is_none(),
        };
        let is_closed_above = match &self.after {
            Some(after) => id < after.0.id && is_at(after, self.gap),
            None => self.gap == self.count,
        };
        // With no neighbour, no path ties the count to the root.
        let is_counted = self.count > 0 || summary.receipts == ReceiptTree::root_of(&[]);
        is_closed_below && is_closed_above && is_counted
    }
}
