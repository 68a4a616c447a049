//! Every bucket's current commitment, under a Merkle root.

use tamandua_primitives::vector::{Commitment, Point};
use tamandua_primitives::{Hash, SharedTree};

use crate::digest::commitment_leaf;

/// The [`commitment_tree`](crate::commitment_tree) of one height, with its commitments. Heights share what they
/// have in common.
#[doc(hidden)]
pub type CommitmentTree = SharedTree<Point>;

#[derive(Clone)]
pub(crate) struct Commitments {
    list: Vec<Commitment>,
    tree: CommitmentTree,
}

impl Commitments {
    pub(crate) fn new(list: Vec<Commitment>) -> Self {
        Self { tree: CommitmentTree::new(commitment_leaf, list.iter().map(Commitment::to_point)), list }
    }

    pub(crate) fn get(&self, bucket: u64) -> Option<&Commitment> {
        self.list.get(usize::try_from(bucket).ok()?)
    }

    pub(crate) fn points(&self) -> Vec<Point> {
        self.list.iter().map(Commitment::to_point).collect()
    }

    pub(crate) fn tree(&self) -> &CommitmentTree {
        &self.tree
    }

    pub(crate) fn root(&self) -> Hash {
        self.tree.root()
    }

    /// Sets the number of buckets and replaces some commitments, given in order of bucket. Every new bucket is
    /// among them.
    pub(crate) fn update(&mut self, buckets: u64, updated: impl IntoIterator<Item = (u64, Commitment)>) {
        self.list.resize(buckets as usize, Commitment::default());
        let points = updated.into_iter().filter_map(|(bucket, commitment)| {
            *self.list.get_mut(bucket as usize)? = commitment;
            Some((bucket, commitment.to_point()))
        });
        self.tree = self.tree.updated(buckets, &points.collect::<Vec<_>>());
    }
}
