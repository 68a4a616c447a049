//! The last τ blocks' changes, and the rule that makes a stale witness current (Aardvark §VI-A).
//!
//! The rule: look for the covering slot, or the predecessor, in the window; if none is there, the witness's
//! slot is current. It holds because every operation that changes which slot covers or precedes a key writes
//! the slot that does so afterwards, a move is a write, and a witness is never older than the window.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeBounds;
use std::sync::Arc;

use tamandua_primitives::vector::Commitment;

use crate::{Access, Changes, Error, Height, Key, KeySet, Placed, Witness};

/// A finished block, with its `old_commitments` as points of the curve.
pub(super) struct PastBlock {
    pub(super) changes: Arc<Changes>,
    pub(super) old_commitments: Vec<Commitment>,
}

struct Written {
    placed: Placed,
    height: Height,
    /// The [head](Key::head) of the slot's `next`. Most searches end at a slot that does not reach their key.
    reach: u64,
}

impl Written {
    fn entry(placed: Placed, height: Height) -> (Key, Self) {
        let reach = placed.slot.next.as_ref().map_or(u64::MAX, Key::head);
        (placed.slot.key.clone(), Self { placed, height, reach })
    }
}

#[derive(Default)]
pub(super) struct Window {
    /// The newest version of each live slot that was written in the window.
    slots: BTreeMap<Key, Written>,
    /// Oldest first.
    blocks: VecDeque<PastBlock>,
}

impl Window {
    /// The window after `blocks`. An index's last write is live: a slot leaves an index only by a write to it.
    pub(super) fn replay(blocks: Vec<PastBlock>) -> Self {
        let mut newest = BTreeMap::new();
        for changes in blocks.iter().map(|block| &block.changes) {
            newest.extend(changes.writes.iter().map(|write| (write.index, (&write.slot, changes.height))));
        }
        let live = newest.into_iter().filter_map(|(index, (slot, height))| {
            Some(Written::entry(Placed { index, slot: slot.clone()? }, height))
        });
        Self { slots: live.collect(), blocks: blocks.into() }
    }

    /// The last slot in `range`, unless it plainly ends before `key`.
    fn last_in(&self, range: impl RangeBounds<Key>, key: &Key) -> Option<&Placed> {
        let (_, written) = self.slots.range(range).next_back()?;
        (written.reach >= key.head()).then_some(&written.placed)
    }

    pub(super) fn covering<'a>(&'a self, key: &Key, witness: &'a Witness) -> Result<&'a Placed, Error> {
        let newer = self.last_in(..=key, key).filter(|placed| placed.slot.covers(key));
        newer.or_else(|| witness.covering(key)).ok_or_else(|| Error::MissingSlot(key.clone()))
    }

    /// The slot before `key`, which must be present.
    pub(super) fn predecessor<'a>(&'a self, key: &Key, witness: &'a Witness) -> Result<&'a Placed, Error> {
        let newer = self.last_in(..key, key).filter(|placed| placed.slot.precedes(key));
        newer.or_else(|| witness.predecessor(key)).ok_or_else(|| Error::MissingSlot(key.clone()))
    }

    pub(super) fn check_offered(&self, keys: &KeySet, witness: &Witness) -> Result<(), Error> {
        keys.entries().iter().try_for_each(|(key, access)| {
            // What the witness has is there whatever the window has, and it is far quicker to search.
            if witness.covering(key).is_some()
                && (*access < Access::Delete || witness.predecessor(key).is_some())
            {
                return Ok(());
            }
            let is_present = self.covering(key, witness)?.slot.value_of(key).is_some();
            if is_present && *access == Access::Delete {
                self.predecessor(key, witness)?;
            }
            Ok(())
        })
    }

    pub(super) fn write(&mut self, placed: Placed, height: Height) {
        let (key, written) = Written::entry(placed, height);
        self.slots.insert(key, written);
    }

    pub(super) fn remove(&mut self, key: &Key) {
        self.slots.remove(key);
    }

    pub(super) fn push(&mut self, block: PastBlock) {
        self.blocks.push_back(block);
    }

    /// Forgets the blocks before `start`, and the slots that were last written in them.
    pub(super) fn expire(&mut self, start: Height) {
        while self.blocks.front().is_some_and(|block| block.changes.height < start) {
            let Some(block) = self.blocks.pop_front() else { break };
            for slot in block.changes.writes.iter().filter_map(|write| write.slot.as_ref()) {
                if let Entry::Occupied(entry) = self.slots.entry(slot.key.clone())
                    && entry.get().height < start
                {
                    entry.remove();
                }
            }
        }
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = &PastBlock> {
        self.blocks.iter()
    }

    pub(super) fn blocks_after(&self, height: Height) -> impl Iterator<Item = &PastBlock> {
        self.blocks.range(self.blocks.partition_point(|block| block.changes.height <= height)..)
    }

    /// The commitment that `bucket` had at `height`, if it was written since.
    pub(super) fn replaced_commitment(&self, height: Height, bucket: u64) -> Option<&Commitment> {
        self.blocks_after(height).find_map(|block| {
            let place = block.changes.old_commitments.binary_search_by_key(&bucket, |(bucket, _)| *bucket);
            block.old_commitments.get(place.ok()?)
        })
    }
}
