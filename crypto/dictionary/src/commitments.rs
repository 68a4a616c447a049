//! Every bucket's current commitment, under a Merkle root.

use tamandua_primitives::vector::{Commitment, Point};
use tamandua_primitives::{Hash, merkle::MerkleTree};

use crate::digest::{commitment_leaf, commitment_tree};

#[derive(Clone)]
pub(crate) struct Commitments {
    list: Vec<Commitment>,
    tree: MerkleTree,
}

impl Commitments {
    pub(crate) fn new(list: Vec<Commitment>) -> Self {
        let points: Vec<Point> = list.iter().map(Commitment::to_point).collect();
        Self { list, tree: commitment_tree(&points) }
    }

    pub(crate) fn get(&self, bucket: u64) -> Option<&Commitment> {
        self.list.get(usize::try_from(bucket).ok()?)
    }

    pub(crate) fn points(&self) -> Vec<Point> {
        self.list.iter().map(Commitment::to_point).collect()
    }

    pub(crate) fn tree(&self) -> &MerkleTree {
        &self.tree
    }

    pub(crate) fn root(&self) -> Hash {
        self.tree.root()
    }

    /// Sets the number of buckets and replaces some commitments, given in order of bucket.
    pub(crate) fn update(&mut self, buckets: u64, updated: impl IntoIterator<Item = (u64, Commitment)>) {
        self.list.resize(buckets as usize, Commitment::default());
        let leaves = updated.into_iter().filter_map(|(bucket, commitment)| {
            *self.list.get_mut(bucket as usize)? = commitment;
            Some((bucket as usize, commitment_leaf(&commitment.to_point())))
        });
        self.tree.update(buckets as usize, leaves);
    }
}
