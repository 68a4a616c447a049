//! Numbers that must not be mistaken for each other.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};

/// A block's number. The state "at" a height is the state after that block; genesis is height 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
pub struct Height(pub u64);

impl Height {
    /// The height `blocks` later, or the largest there is.
    pub fn plus(self, blocks: u64) -> Self {
        Self(self.0.saturating_add(blocks))
    }

    /// The height `blocks` earlier, or genesis.
    pub fn minus(self, blocks: u64) -> Self {
        Self(self.0.saturating_sub(blocks))
    }

    /// The following height.
    pub fn next(self) -> Self {
        self.plus(1)
    }
}

impl fmt::Display for Height {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A slot's place in the dictionary, counted across buckets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
pub struct SlotIndex(pub u64);

impl SlotIndex {
    /// The first index of `bucket`.
    pub fn first_of(bucket: u64, bucket_size: usize) -> Self {
        Self(bucket.saturating_mul(bucket_size as u64))
    }

    /// The bucket that holds this index.
    pub fn bucket(self, bucket_size: usize) -> u64 {
        self.0 / bucket_size as u64
    }

    /// The position within that bucket.
    pub fn position(self, bucket_size: usize) -> usize {
        (self.0 % bucket_size as u64) as usize
    }
}
