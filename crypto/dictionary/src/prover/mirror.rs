//! A whole dictionary in memory, which follows a verifier block by block.

use std::collections::BTreeMap;
use std::ops::RangeBounds;
use std::sync::Arc;

use rayon::prelude::*;
use tamandua_primitives::Hash;
use tamandua_primitives::merkle::MerklePath;
use tamandua_primitives::vector::{Commitment, Scalar, VectorCommitment};

use super::{Bucket, Source};
use crate::commitments::Commitments;
use crate::{Changes, Error, Height, Key, Placed, Slot, SlotIndex, Value, genesis_buckets};

/// The simplest [`Source`]: the latest height, with no history. It computes its own commitments.
#[derive(Clone)]
pub struct Mirror<S> {
    scheme: S,
    height: Height,
    slots: Vec<Arc<Slot>>,
    indexes: BTreeMap<Key, SlotIndex>,
    scalars: Vec<Arc<[Scalar]>>,
    commitments: Commitments,
}

impl<S: VectorCommitment> Mirror<S> {
    /// A dictionary that starts with `entries`, which must ascend by key.
    pub fn genesis(scheme: S, entries: impl IntoIterator<Item = (Key, Value)>) -> Result<Self, Error> {
        let buckets: Vec<_> = genesis_buckets(entries, scheme.size()).collect::<Result<_, _>>()?;
        let scalars: Vec<_> =
            buckets.par_iter().map(|slots| Bucket::scalars_of(slots, scheme.size())).collect();
        let commitments =
            Commitments::new(scalars.par_iter().map(|scalars| scheme.commit(scalars)).collect());
        let slots: Vec<_> = buckets.into_iter().flatten().collect();
        let indexes =
            slots.iter().zip(0..).map(|(slot, index)| (slot.key.clone(), SlotIndex(index))).collect();
        Ok(Self { scheme, height: Height(0), slots, indexes, scalars, commitments })
    }

    /// The root of the commitments, to compare with a [`Digest`](crate::Digest)'s.
    pub fn commitments_root(&self) -> Hash {
        self.commitments.root()
    }

    /// Follows the next block.
    pub fn apply(&mut self, changes: &Changes) -> Result<(), Error> {
        let size = self.size_after(changes).ok_or(Error::BadChanges(changes.height))?;
        for old in changes.writes.iter().filter_map(|write| self.slots.get(write.index.0 as usize)) {
            self.indexes.remove(&old.key);
        }
        self.slots.resize(size, Arc::default());
        for write in &changes.writes {
            let Some(slot) = &write.slot else { continue };
            self.indexes.insert(slot.key.clone(), write.index);
            self.slots[write.index.0 as usize] = slot.clone();
        }
        self.update_buckets(changes);
        self.height = changes.height;
        Ok(())
    }

    /// The number of slots after `changes`, if they follow this height and leave no gap.
    fn size_after(&self, changes: &Changes) -> Option<usize> {
        let before = self.slots.len() as u64;
        let vacated = changes.writes.iter().filter(|write| write.slot.is_none()).count() as u64;
        let appended = changes.writes.iter().filter(|write| write.index.0 >= before).count() as u64;
        let size = (before + appended).checked_sub(vacated)?;
        let fits = changes.height == self.height.next()
            && changes.writes.is_sorted_by(|a, b| a.index < b.index)
            && changes
                .writes
                .iter()
                .all(|w| w.index.0 < size.max(before) && w.slot.is_some() == (w.index.0 < size));
        fits.then_some(size as usize)
    }

    fn update_buckets(&mut self, changes: &Changes) {
        let bucket_size = self.scheme.size();
        let buckets = self.slots.len().div_ceil(bucket_size);
        self.scalars.resize(buckets, Bucket::scalars_of(&[], bucket_size));
        let (mut written, mut updates) = (Vec::new(), Vec::new());
        for (bucket, writes) in changes.by_bucket(bucket_size) {
            let Some(scalars) = self.scalars.get_mut(bucket as usize).map(Arc::make_mut) else { break };
            let changes: Vec<_> = writes.iter().map(|write| write.change(bucket_size)).collect();
            changes.iter().for_each(|change| scalars[change.position] = change.new);
            updates.push((self.commitments.get(bucket).copied().unwrap_or_default(), changes));
            written.push(bucket);
        }
        self.commitments
            .update(buckets as u64, written.into_iter().zip(self.scheme.update_commitments(&updates)));
    }

    fn last_in(&self, range: impl RangeBounds<Key>) -> Result<Placed, Error> {
        let (_, &index) = self.indexes.range(range).next_back().ok_or(Error::EmptyKey)?;
        let slot = self.slots.get(index.0 as usize).ok_or(Error::BadChanges(self.height))?;
        Ok(Placed { index, slot: slot.clone() })
    }
}

impl<S: VectorCommitment> Source for Mirror<S> {
    type Error = Error;

    fn height(&self) -> Height {
        self.height
    }

    fn covering(&self, key: &Key) -> Result<Placed, Error> {
        self.last_in(..=key)
    }

    fn predecessor(&self, key: &Key) -> Result<Placed, Error> {
        self.last_in(..key)
    }

    fn slots(&self, bucket: u64) -> Result<Vec<Arc<Slot>>, Error> {
        let slots = self.slots.chunks(self.scheme.size()).nth(bucket as usize);
        slots.map(<[_]>::to_vec).ok_or(Error::NoSuchBucket(bucket))
    }

    fn bucket(&self, bucket: u64) -> Result<Bucket, Error> {
        let found: Option<(&Commitment, _)> =
            self.commitments.get(bucket).zip(self.scalars.get(bucket as usize));
        let (&commitment, scalars) = found.ok_or(Error::NoSuchBucket(bucket))?;
        Ok(Bucket { commitment, scalars: scalars.clone() })
    }

    fn commitment_path(&self, bucket: u64) -> Result<MerklePath, Error> {
        self.commitments.tree().path(bucket).ok_or(Error::NoSuchBucket(bucket))
    }
}
