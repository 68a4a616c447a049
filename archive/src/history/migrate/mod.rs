//! From a store of format 1 to one of format 2, in place.
//!
//! It loads the earliest state as a joining archive would, and then follows each block, checked against its summary.
//! Every batch says how far it has come, and the old tables are deleted only after the last. So a crash loses nothing,
//! and the next start goes on from there.

mod format1;

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tamandua_dictionary::{Changes, CommitmentTree, Slot, SlotIndex, Write, commitment_leaf};
use tamandua_ledger::{Height, Ledger, ReceiptTree, Summary};
use tamandua_os::progress;
use tamandua_primitives::codec::encode;
use tamandua_primitives::vector::{Commitment, Scalar};
use tamandua_replica::{Role, format_of, put_identity};
use tamandua_store::{Batch, Store};

use self::format1::{BucketChange, Format1};
use super::commitments::tree_with;
use super::import::Checked;
use super::write::{Transition, Writer};
use super::{CHUNK_SLOTS, History, receipts, tables};
use crate::ArchiveError;

/// About how many rows one batch has.
const BATCH_ROWS: usize = 100_000;

/// What is to be done next.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
enum Stage {
    /// The earliest state, from this bucket on.
    State(u64),
    /// The blocks from this one on.
    Blocks(Height),
    Cleanup,
}

/// Whether `store` is of format 1, or on its way from there.
pub(crate) fn needs_migration(store: &dyn Store) -> Result<bool, ArchiveError> {
    Ok(format_of(store)? == Some(1) || store.get(&tables::MIGRATING)?.is_some())
}

impl History {
    /// Marks a store of format 1 as on its way, before anything else changes: release 1 must not run on it again.
    pub(super) fn begin_migration(&self, ledger: &Ledger) -> Result<(), ArchiveError> {
        if format_of(self.tables.store())? != Some(1) {
            return Ok(());
        }
        let mut batch = Batch::default();
        put_identity(ledger.chain().hash, Role::Archive, &mut batch);
        self.reach(if self.first_state()?.is_some() { Stage::State(0) } else { Stage::Cleanup }, batch)
    }

    /// Finishes the migration that has begun, if one has.
    pub(super) fn migrate(&self, ledger: &Ledger) -> Result<(), ArchiveError> {
        if needs_migration(self.tables.store())? {
            tracing::info!("migrating the store to format 2; if this is stopped, the next start goes on");
        }
        while let Some(stage) = self.tables.get(&tables::MIGRATING)? {
            match (stage, self.first_state()?) {
                (Stage::State(bucket), Some(state)) => self.migrate_state(ledger, state, bucket)?,
                (Stage::Blocks(next), Some((first, _))) => {
                    self.migrate_blocks(first.height(), next, ledger.height())?
                }
                (Stage::Cleanup, _) => self.clean_up()?,
                (_, None) => return Err(tables::missing("the first state")),
            }
        }
        Ok(())
    }

    fn reach(&self, stage: Stage, mut batch: Batch) -> Result<(), ArchiveError> {
        batch.put(tables::MIGRATING, encode(&stage));
        self.tables.write(batch)
    }

    /// The summary of the earliest state, and how many of its buckets are here: not all, if it was still joining.
    fn first_state(&self) -> Result<Option<(Summary, u64)>, ArchiveError> {
        let joining = self.joining()?;
        let Some(height) = self.tables.get(&tables::EARLIEST)?.or(joining.map(|joining| joining.height))
        else {
            return Ok(None);
        };
        let summary: Summary = self.tables.require(&tables::summary(height))?;
        Ok(Some((
            summary,
            joining.map_or(summary.dictionary.buckets(self.bucket_size), |joining| joining.stored),
        )))
    }

    fn old_tree(&self, height: Height) -> Result<CommitmentTree, ArchiveError> {
        let summary: Summary = self.tables.require(&tables::summary(height))?;
        let points =
            Format1(&self.tables).commitments(summary.dictionary.buckets(self.bucket_size), height)?;
        tree_with(&CommitmentTree::new(commitment_leaf, []), (0..).zip(points), &summary, self.bucket_size)
    }

    fn migrate_state(
        &self,
        ledger: &Ledger,
        (summary, buckets): (Summary, u64),
        mut next: u64,
    ) -> Result<(), ArchiveError> {
        let (height, tree) = (summary.height(), self.old_tree(summary.height())?);
        let start_of = |bucket| SlotIndex::first_of(bucket, self.bucket_size).0.min(summary.dictionary.size);
        self.scalars.load(&self.tables, height)?;
        while next < buckets {
            let end = buckets.min(next + (CHUNK_SLOTS / self.bucket_size) as u64);
            let read = |bucket| Format1(&self.tables).slots(start_of(bucket), start_of(bucket + 1), height);
            let slots = (next..end).into_par_iter().map(read).collect::<Result<_, _>>()?;
            let checked =
                Checked::new(&ledger.chain().params.scheme(), &tree, next, slots).ok_or_else(|| {
                    ArchiveError::Damaged(format!("a bucket from {next} on does not match its commitment"))
                })?;
            self.reach(Stage::State(end), self.store_buckets(&checked, height)?)?;
            progress::report("migrating the first state", end, buckets);
            next = end;
        }
        // Back through the snapshot's window. A first state that was given up may have left summaries before that.
        let mut first = height;
        while first > Height(0) && self.tables.bytes(&tables::summary(first.minus(1)))?.is_some() {
            first = first.minus(1);
        }
        self.reach(Stage::Blocks(first), Batch::default())
    }

    /// An archive that joined from a snapshot has the receipts of some blocks before its `earliest` state.
    fn migrate_blocks(&self, earliest: Height, mut next: Height, latest: Height) -> Result<(), ArchiveError> {
        let (old, mut batch, start) = (Format1(&self.tables), Batch::default(), next);
        let mut tree = self.old_tree(next.minus(1).max(earliest))?;
        self.scalars.load(&self.tables, next.minus(1).max(earliest))?;
        *self.writer.lock() = Writer::resume(&self.tables)?;
        while next <= latest {
            let (mut blocks, last) = old.changes(next.max(earliest.next()), latest)?;
            for height in (next.0..=last.0).map(Height) {
                self.migrate_receipts(height, &mut batch)?;
                if height > earliest {
                    tree = self.migrate_block(
                        height,
                        blocks.remove(&height).unwrap_or_default(),
                        &tree,
                        &mut batch,
                    )?;
                }
                // The first batches are short, so that even a process that keeps being killed gets on.
                if batch.len() >= BATCH_ROWS || height == last || (height.0 - start.0).is_power_of_two() {
                    self.reach(Stage::Blocks(height.next()), std::mem::take(&mut batch))?;
                    progress::report(
                        "migrating blocks",
                        height.next().0 - start.0,
                        latest.next().0 - start.0,
                    );
                }
            }
            next = last.next();
        }
        self.reach(Stage::Cleanup, batch)
    }

    fn migrate_receipts(&self, height: Height, batch: &mut Batch) -> Result<(), ArchiveError> {
        let receipts = Format1(&self.tables).receipts(height)?;
        receipts::put(height, &receipts, batch);
        let is_true = ReceiptTree::new(receipts).root()
            == self.tables.require::<Summary>(&tables::summary(height))?.receipts;
        is_true
            .then_some(())
            .ok_or_else(|| ArchiveError::Damaged(format!("the receipts of height {height} are wrong")))
    }

    /// Adds the rows of one block's writes, and gives the tree after it.
    fn migrate_block(
        &self,
        height: Height,
        buckets: Vec<(u64, BucketChange)>,
        before: &CommitmentTree,
        batch: &mut Batch,
    ) -> Result<CommitmentTree, ArchiveError> {
        let summary: Summary = self.tables.require(&tables::summary(height))?;
        let slot = |scalar: Scalar, index, height| {
            (scalar != Scalar::default()).then(|| Format1(&self.tables).slot(index, height)).transpose()
        };
        let writes = buckets.par_iter().flat_map(|(bucket, change)| {
            change.scalars.par_iter().map(|&(position, old, new)| {
                let index = SlotIndex(SlotIndex::first_of(*bucket, self.bucket_size).0 + u64::from(position));
                Ok((
                    Write { index, old, slot: slot(new, index, height)? },
                    slot(old, index, height.minus(1))?,
                ))
            })
        });
        let (writes, replaced): (Vec<_>, Vec<Option<Arc<Slot>>>) =
            writes.collect::<Result<_, ArchiveError>>()?;
        let old =
            |bucket: u64| (bucket, before.get(bucket).copied().unwrap_or(Commitment::default().to_point()));
        let old_commitments = buckets.iter().map(|(bucket, _)| old(*bucket)).collect();
        let changes = Arc::new(Changes { height, writes, old_commitments });
        if changes.hash() != summary.dictionary.changes {
            return Err(ArchiveError::Damaged(format!("the writes of block {height} are wrong")));
        }
        let commitments = buckets.iter().map(|(bucket, change)| (*bucket, change.commitment));
        let after = tree_with(before, commitments, &summary, self.bucket_size)?;
        let transition = Transition { changes: &changes, replaced: &replaced };
        self.scalars.apply(self.put_transition(&transition, before, after.count(), batch));
        Ok(after)
    }

    fn clean_up(&self) -> Result<(), ArchiveError> {
        for (table, done) in format1::TABLES.into_iter().zip(1..) {
            self.tables.store().clear(table)?;
            progress::report("deleting the old tables", done, format1::TABLES.len() as u64);
        }
        let mut batch = Batch::default();
        batch.delete(tables::MIGRATING);
        self.tables.write(batch)
    }
}
