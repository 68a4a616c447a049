//! The last buckets' slots, kept only so that the last slot can move into a deleted one (Aardvark §V-C).

use std::{collections::VecDeque, sync::Arc};

use crate::{Placed, Slot, SlotIndex};

/// The slots from the start of a bucket to the end of the dictionary. Its end is the dictionary's size.
pub(super) struct Tail {
    bucket_size: usize,
    first_bucket: u64,
    slots: VecDeque<Arc<Slot>>,
}

impl Tail {
    pub(super) fn new(bucket_size: usize, first_bucket: u64, slots: Vec<Arc<Slot>>) -> Self {
        Self { bucket_size, first_bucket, slots: slots.into() }
    }

    pub(super) fn first_bucket(&self) -> u64 {
        self.first_bucket
    }

    pub(super) fn slots(&self) -> &VecDeque<Arc<Slot>> {
        &self.slots
    }

    pub(super) fn buckets(&self) -> u64 {
        self.slots.len().div_ceil(self.bucket_size) as u64
    }

    /// The index after the dictionary's last slot.
    pub(super) fn end(&self) -> SlotIndex {
        SlotIndex(SlotIndex::first_of(self.first_bucket, self.bucket_size).0 + self.slots.len() as u64)
    }

    fn offset(&self, index: SlotIndex) -> Option<usize> {
        index.0.checked_sub(SlotIndex::first_of(self.first_bucket, self.bucket_size).0)?.try_into().ok()
    }

    pub(super) fn get(&self, index: SlotIndex) -> Option<&Arc<Slot>> {
        self.slots.get(self.offset(index)?)
    }

    /// Follows a write, which may lie before the tail, in it, or just past its end.
    pub(super) fn write(&mut self, placed: &Placed) {
        let Some(offset) = self.offset(placed.index) else { return };
        match self.slots.get_mut(offset) {
            Some(slot) => *slot = placed.slot.clone(),
            None => self.slots.push_back(placed.slot.clone()),
        }
    }

    pub(super) fn pop(&mut self) -> Option<Placed> {
        let slot = self.slots.pop_back()?;
        Some(Placed { index: self.end(), slot })
    }

    /// Adds the full bucket just before the tail.
    pub(super) fn prepend(&mut self, bucket: Vec<Arc<Slot>>) {
        self.first_bucket -= 1;
        bucket.into_iter().rev().for_each(|slot| self.slots.push_front(slot));
    }

    /// Forgets the first buckets until at most `buckets` are left.
    pub(super) fn trim(&mut self, buckets: u64) {
        let excess = self.buckets().saturating_sub(buckets);
        self.slots.drain(..excess as usize * self.bucket_size);
        self.first_bucket += excess;
    }
}
