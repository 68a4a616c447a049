//! The few bytes that stand for a dictionary at one height.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::{Hash, merkle::MerkleTree, vector::Point};

use crate::{Height, Params};

/// Commits to a dictionary's contents at one height, and to the block that led to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Digest {
    /// The height.
    pub height: Height,
    /// The number of slots, the sentinel included.
    pub size: u64,
    /// The tail's first bucket. The tail runs from there to the last slot, and may be empty.
    pub tail_start: u64,
    /// The root of the [`commitment_tree`].
    pub commitments: Hash,
    /// The hash of this block's [`Changes`](crate::Changes).
    pub changes: Hash,
}

impl Digest {
    /// The number of buckets.
    pub fn buckets(&self, bucket_size: usize) -> u64 {
        self.size.div_ceil(bucket_size as u64)
    }

    /// The buckets that the tail is short of. Their refills apply highest first.
    pub fn wanted_refills(&self, params: &Params, bucket_size: usize) -> Range<u64> {
        self.buckets(bucket_size).saturating_sub(params.tail_buckets()).min(self.tail_start)..self.tail_start
    }
}

/// A commitment's leaf in the [`commitment_tree`].
pub fn commitment_leaf(commitment: &Point) -> Hash {
    Hash::of("tamandua/commitment", commitment)
}

/// The Merkle tree over all buckets' commitments.
pub fn commitment_tree(commitments: &[Point]) -> MerkleTree {
    MerkleTree::new(commitments.iter().map(commitment_leaf).collect())
}
