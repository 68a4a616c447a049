//! One block's rows. Writing them reads nothing: the ledger knows what each write replaced.

use std::collections::HashSet;
use std::sync::{Arc, atomic::Ordering};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Changes, CommitmentTree, Key, Slot, SlotIndex};
use tamandua_ledger::{BlockRecord, Executed, Height, Ledger, blob_hash};
use tamandua_primitives::codec::{Varint, encode};
use tamandua_store::{Batch, Direction, Step};

use super::commitments::OldCommitments;
use super::scalars::Update;
use super::tables::{self, Live, Tables, decode};
use super::{History, receipts};
use crate::{ArchiveError, modules};

/// What one block leaves for the next.
#[derive(Default)]
pub(super) struct Writer {
    stripe_end: u64,
    /// Waits for its batch to be stored.
    update: Option<Update>,
    /// The first height whose rows may still be here, once pruning has looked.
    pub(super) unswept: Option<Height>,
}

/// A block's writes, with what they replaced.
pub(super) struct Transition<'a> {
    pub(super) changes: &'a Arc<Changes>,
    /// One for each write.
    pub(super) replaced: &'a [Option<Arc<Slot>>],
}

/// Names the rows in which a block left what it replaced.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(super) struct Written {
    /// Each written index as its distance from the one before, doubled, plus one if it has an old link.
    steps: Vec<Varint>,
    /// The keys that came, moved or went.
    pub(super) displaced: Vec<Key>,
}

impl Written {
    /// Each written index, and whether it has an old link.
    pub(super) fn indexes(&self) -> impl Iterator<Item = (SlotIndex, bool)> {
        self.steps.iter().scan(0u64, |index, Varint(step)| {
            *index = index.saturating_add(step / 2);
            Some((SlotIndex(*index), step % 2 == 1))
        })
    }
}

impl Writer {
    pub(super) fn resume(tables: &Tables) -> Result<Self, ArchiveError> {
        let mut writer = Self::default();
        tables.scan_table(tables::OLD_COMMITMENTS, Direction::Backward, |_, row| {
            writer.stripe_end = decode::<OldCommitments>(row)?.stripe_end();
            Ok(Step::Stop)
        })?;
        Ok(writer)
    }
}

impl History {
    /// Adds the rows of `block`, which follows the latest height. `ledger` has just executed it.
    pub(crate) fn append(
        &self,
        ledger: &Ledger,
        block: &Executed,
        batch: &mut Batch,
    ) -> Result<(), ArchiveError> {
        let (record, dictionary) = (&block.record, ledger.dictionary());
        let (_, before) = self.commitments.recent.from(self.latest()).ok_or(ArchiveError::NoState)?;
        let transition = Transition { changes: &record.changes, replaced: dictionary.replaced() };
        let update = self.put_transition(&transition, &before, dictionary.commitment_tree().count(), batch);
        self.writer.lock().update = Some(update);
        put_record(record, batch);
        block.blobs.iter().for_each(|blob| batch.put(tables::blob(blob_hash(blob)), blob.clone()));
        modules::index(self, &block.notes, batch)?;
        self.prune(ledger.height(), batch)
    }

    /// Lets readers at `ledger`'s height, whose batch is now on disk.
    pub(crate) fn advance(&self, ledger: &Ledger) {
        if let Some(update) = self.writer.lock().update.take() {
            self.scalars.apply(update);
        }
        self.commitments.recent.push(ledger);
        self.latest.store(ledger.height().0, Ordering::SeqCst);
    }

    /// Adds the rows that take the dictionary from the tree `before` to one of `buckets`.
    pub(super) fn put_transition(
        &self,
        transition: &Transition<'_>,
        before: &CommitmentTree,
        buckets: u64,
        batch: &mut Batch,
    ) -> Update {
        let changes = transition.changes;
        if !changes.writes.is_empty() {
            transition.put_newest(batch);
            transition.put_past(batch);
            let mut writer = self.writer.lock();
            let old = OldCommitments::new(changes, before, writer.stripe_end);
            writer.stripe_end = old.stripe_end();
            batch.put(tables::old_commitments(changes.height), encode(&old));
        }
        self.scalars.prepare(changes, buckets, batch)
    }
}

impl Transition<'_> {
    /// Each written index with its old slot and its new one.
    fn writes(&self) -> impl Iterator<Item = (SlotIndex, Option<&Slot>, Option<&Slot>)> {
        let writes = self.changes.writes.iter().zip(self.replaced);
        writes.map(|(write, old)| (write.index, old.as_deref(), write.slot.as_deref()))
    }

    /// The indexes whose key changed, each with its old key and its new one.
    fn handovers(&self) -> impl Iterator<Item = (SlotIndex, Option<&Key>, Option<&Key>)> {
        let keys =
            self.writes().map(|(index, old, new)| (index, old.map(|old| &old.key), new.map(|new| &new.key)));
        keys.filter(|(_, old, new)| old != new)
    }

    fn put_newest(&self, batch: &mut Batch) {
        // Deletions first, since a key that left one index may have come to another.
        for (index, old, new) in self.handovers() {
            old.into_iter().for_each(|old| batch.delete(tables::live(old)));
            match new {
                Some(new) => batch.put(tables::key_at(index), encode(new)),
                None => batch.delete(tables::key_at(index)),
            }
        }
        for (index, _, new) in self.writes() {
            new.into_iter().for_each(|slot| Live::put(slot, index, self.changes.height, batch));
        }
    }

    pub(super) fn put_past(&self, batch: &mut Batch) {
        let (height, mut written, mut previous) = (self.changes.height, Written::default(), 0);
        for (index, old, new) in self.writes() {
            let relinked = old.filter(|old| new.is_none_or(|new| new.key != old.key || new.next != old.next));
            if let Some(old) = old {
                batch.put(tables::old_value(index).at(height), encode(&old.value));
            }
            if let Some(old) = relinked {
                batch.put(tables::old_link(index).at(height), encode(&(&old.key, &old.next)));
            }
            written.steps.push(Varint(2 * (index.0 - previous) + u64::from(relinked.is_some())));
            previous = index.0;
        }
        let left = self.handovers().filter_map(|(index, old, _)| Some((old?, Some(index))));
        let came = self.handovers().filter_map(|(_, _, new)| Some((new?, None)));
        let mut seen = HashSet::new();
        for (key, old_index) in left.chain(came).filter(|(key, _)| seen.insert(*key)) {
            batch.put(tables::old_place(key).at(height), encode(&old_index));
            written.displaced.push(key.clone());
        }
        batch.put(tables::written(height), encode(&written));
    }
}

/// Adds a block's summary and receipts.
pub(super) fn put_record(record: &BlockRecord, batch: &mut Batch) {
    let height = record.summary.height();
    batch.put(tables::summary(height), encode(&record.summary));
    for (node, hash) in record.history_after().1 {
        batch.put(tables::history_node(node), hash.0);
    }
    receipts::put(height, &record.receipts, batch);
}
