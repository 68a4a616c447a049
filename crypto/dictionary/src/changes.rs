//! What one block did to the dictionary (Aardvark §VI-A, with §VI-D's merging of a block's deltas).

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::Hash;
use tamandua_primitives::vector::{Change, Point, Scalar};

use crate::slot::scalar_of;
use crate::{Height, Slot, SlotIndex};

/// The last write of a block to one index.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Write {
    /// The index.
    pub index: SlotIndex,
    /// Its scalar before the block.
    pub old: Scalar,
    /// Its slot after the block, or `None` if it was vacated.
    pub slot: Option<Arc<Slot>>,
}

impl Write {
    /// What a write adds to the encoding of [`Changes`] beside its slot, at most: its index, the old scalar, a tag,
    /// and its bucket's number and old commitment.
    #[doc(hidden)]
    pub const OVERHEAD_BYTES: usize = 8 + 32 + 1 + 8 + 48;

    /// This write as a change to its bucket's vector.
    pub fn change(&self, bucket_size: usize) -> Change {
        Change {
            position: self.index.position(bucket_size),
            old: self.old,
            new: scalar_of(self.slot.as_ref()),
        }
    }
}

/// A block's writes, and the commitments that they replaced.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Changes {
    /// The block's height.
    pub height: Height,
    /// In order of index.
    pub writes: Vec<Write>,
    /// Each written bucket with its commitment before the block, in order of bucket.
    pub old_commitments: Vec<(u64, Point)>,
}

impl Changes {
    /// The hash that a [`Digest`](crate::Digest) holds.
    pub fn hash(&self) -> Hash {
        Hash::of("tamandua/changes", self)
    }

    /// Each written bucket with its writes.
    #[doc(hidden)]
    pub fn by_bucket(&self, bucket_size: usize) -> impl Iterator<Item = (u64, &[Write])> {
        let runs =
            self.writes.chunk_by(move |a, b| a.index.bucket(bucket_size) == b.index.bucket(bucket_size));
        runs.map(move |writes| (writes[0].index.bucket(bucket_size), writes))
    }

    /// The writes to one bucket.
    #[doc(hidden)]
    pub fn in_bucket(&self, bucket: u64, bucket_size: usize) -> &[Write] {
        let first = SlotIndex::first_of(bucket, bucket_size);
        let rest = &self.writes[self.writes.partition_point(|write| write.index < first)..];
        &rest[..rest.iter().take_while(|write| write.index.bucket(bucket_size) == bucket).count()]
    }
}
