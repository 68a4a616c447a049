//! The commitments' trees of the last few heights.

use std::collections::VecDeque;

use parking_lot::RwLock;
use tamandua_dictionary::CommitmentTree;
use tamandua_ledger::{Height, Ledger};

/// Trees that readers can have without waiting for a block. Each costs only what its block changed.
pub struct RecentTrees {
    count: usize,
    /// Of consecutive heights, oldest first.
    trees: RwLock<VecDeque<(Height, CommitmentTree)>>,
}

impl RecentTrees {
    /// Room for `count` trees.
    pub fn new(count: usize) -> Self {
        Self { count, trees: RwLock::default() }
    }

    /// Adds the tree of `ledger`'s height. Unless that follows the last, it replaces them all.
    pub fn push(&self, ledger: &Ledger) {
        let mut trees = self.trees.write();
        if trees.back().is_some_and(|(last, _)| last.next() != ledger.height()) {
            trees.clear();
        }
        trees.push_back((ledger.height(), ledger.dictionary().commitment_tree().clone()));
        let expired = (trees.len() > self.count).then(|| trees.pop_front());
        // Freeing its nodes takes a moment, which readers need not wait for.
        drop(trees);
        drop(expired);
    }

    /// The tree of `height` or, if that is gone, of the earliest later height.
    pub fn from(&self, height: Height) -> Option<(Height, CommitmentTree)> {
        self.trees.read().iter().find(|(own, _)| *own >= height).cloned()
    }
}
