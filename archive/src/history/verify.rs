//! Checking the whole history against an app hash, on all cores, in memory that does not grow with its length.
//!
//! The app hash vouches for the summaries. The last summary vouches for the newest slots, through their commitments.
//! Each one vouches for its block's receipts, and for its writes with what they replaced. All other rows follow from
//! those, so they are made again and compared.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use tamandua_dictionary::{Changes, CommitmentTree, Key, Slot, SlotIndex, Source, Write};
use tamandua_ledger::{Height, Ledger, ReceiptTree};
use tamandua_os::progress;
use tamandua_store::{Batch, Direction, Step};

use super::commitments::{OldCommitments, tree_with};
use super::import::Checked;
use super::scalars::Mark;
use super::tables::Live;
use super::write::{Transition, Written};
use super::{CHUNK_SLOTS, History, State, receipts, tables};
use crate::{ArchiveError, modules};

const HEIGHTS_AT_ONCE: u64 = 64;
const PAST: [u8; 3] = [tables::OLD_VALUES, tables::OLD_LINKS, tables::OLD_PLACES];

/// How many rows of each kind some blocks account for.
#[derive(Default)]
struct Tally {
    /// Of what they replaced.
    past: AtomicU64,
    /// Of the newest state, which they were the last to write.
    newest: AtomicU64,
}

fn ensure(holds: bool, what: impl FnOnce() -> String) -> Result<(), ArchiveError> {
    holds.then_some(()).ok_or_else(|| ArchiveError::Damaged(what()))
}

impl History {
    /// Checks every height that is held against `ledger`, which has been checked against its app hash.
    pub(crate) fn verify(&self, ledger: &Ledger) -> Result<(), ArchiveError> {
        self.load(ledger)?;
        self.verify_newest(ledger)?;
        let (earliest, latest) = (self.earliest().0, ledger.height().0);
        let (mut tree, tally) = (ledger.dictionary().commitment_tree().clone(), Tally::default());
        for last in (earliest..=latest).rev().step_by(HEIGHTS_AT_ONCE as usize) {
            let heights = last.saturating_sub(HEIGHTS_AT_ONCE - 1).max(earliest)..=last;
            heights
                .clone()
                .into_par_iter()
                .try_for_each(|height| self.verify_block(Height(height), ledger, &tally))?;
            for height in heights.clone().rev().filter(|&height| height > earliest) {
                tree = self.verify_commitments(Height(height), &tree)?;
            }
            progress::report("checking blocks", latest + 1 - heights.start(), latest + 1 - earliest);
        }
        // Pruning may have yet to delete the rows of earlier blocks.
        let count = |table| self.count(table, |key, _| Ok(tables::last_number(key)? > earliest));
        let is_later = |_: &[u8], row: &[u8]| Ok(Live::read(Key::default(), row)?.written.0 > earliest);
        let (past, newest) = rayon::join(
            || PAST.into_par_iter().map(count).sum::<Result<u64, _>>(),
            || self.count(tables::LIVE, is_later),
        );
        ensure(past? == tally.past.into_inner(), || "it has old slots that no block replaced".into())?;
        ensure(newest? == tally.newest.into_inner(), || {
            "a slot is dated by a block that did not write it".into()
        })
    }

    /// Checks the slots of the latest height, and that all that they vouch for is here.
    fn verify_newest(&self, ledger: &Ledger) -> Result<(), ArchiveError> {
        let (state, scheme) = (State::new(self, *ledger.summary()), ledger.chain().params.scheme());
        let at_once = CHUNK_SLOTS / self.bucket_size;
        for first in (0..state.buckets()).step_by(at_once) {
            let end = state.buckets().min(first + at_once as u64);
            let slots =
                (first..end).into_par_iter().map(|bucket| state.slots(bucket)).collect::<Result<_, _>>()?;
            let checked = Checked::new(&scheme, ledger.dictionary().commitment_tree(), first, slots)
                .ok_or_else(|| {
                    ArchiveError::Damaged(format!("a bucket from {first} on does not match its commitment"))
                })?;
            for (scalars, bucket) in checked.scalars().zip(first..) {
                let is_true =
                    self.scalars.mark(bucket).is_some_and(|mark| Mark::of(scalars, mark.written) == mark);
                ensure(is_true, || format!("the checksum of bucket {bucket} is wrong"))?;
            }
            checked.buckets.par_iter().flatten_iter().try_for_each(|slot| modules::verify(self, slot))?;
            progress::report("checking buckets", end, state.buckets());
        }
        [tables::LIVE, tables::KEYS].into_par_iter().try_for_each(|table| {
            let is_exact = self.count(table, |_, _| Ok(true))? == state.summary.dictionary.size;
            ensure(is_exact, || "it lists keys that are not there".into())
        })
    }

    fn verify_block(&self, height: Height, ledger: &Ledger, tally: &Tally) -> Result<(), ArchiveError> {
        let (state, proof) = (self.at(height)?, self.summary_proof(ledger.height(), height)?);
        let is_signed = proof.verify(ledger.app_hash(), ledger.height()) == Some(&state.summary);
        ensure(is_signed && state.height() == height, || {
            format!("the summary of height {height} is not in the app hash")
        })?;

        let ((receipts, _), mut rows) = (self.read_receipts(height, 0, usize::MAX)?, Batch::default());
        receipts::put(height, &receipts, &mut rows);
        let is_true = self.count_receipts(height)? as usize == receipts.len()
            && ReceiptTree::new(receipts).root() == state.summary.receipts;
        ensure(is_true, || format!("the receipts of height {height} are wrong"))?;
        if height > self.earliest() {
            tally.newest.fetch_add(self.verify_writes(&state, &mut rows)?, Ordering::Relaxed);
        }
        for (key, value) in rows.changes() {
            ensure(self.tables.bytes(key)?.as_deref() == value, || {
                format!("an index of block {height} is wrong")
            })?;
        }
        tally.past.fetch_add(
            rows.changes().filter(|(key, _)| PAST.contains(&key[0])).count() as u64,
            Ordering::Relaxed,
        );
        Ok(())
    }

    /// Reads a block's writes back from the states before and after it, and adds the rows that they give. Tells
    /// how many of them are still the newest.
    fn verify_writes(&self, after: &State<'_>, rows: &mut Batch) -> Result<u64, ArchiveError> {
        let (height, before) = (after.height(), self.at(after.height().minus(1))?);
        let written: Written = self.tables.get(&tables::written(height))?.unwrap_or_default();
        let slot = |state: &State<'_>, index: SlotIndex| {
            (index.0 < state.summary.dictionary.size).then(|| state.slot(index)).transpose()
        };
        let (mut writes, mut replaced) = (Vec::new(), Vec::new());
        for (index, _) in written.indexes() {
            let old = slot(&before, index)?;
            writes.push(Write {
                index,
                old: old.as_deref().map(Slot::scalar).unwrap_or_default(),
                slot: slot(after, index)?,
            });
            replaced.push(old);
        }
        let old: Option<OldCommitments> = self.tables.get(&tables::old_commitments(height))?;
        let old_commitments = old.iter().flat_map(OldCommitments::replaced).collect();
        let changes = Arc::new(Changes { height, writes, old_commitments });
        ensure(changes.hash() == after.summary.dictionary.changes, || {
            format!("the writes of block {height} are wrong")
        })?;
        let mut newest = 0;
        for slot in changes.writes.iter().filter_map(|write| write.slot.as_ref()) {
            let written = after.live(&slot.key)?.map(|live| live.written);
            let is_dated = written.is_none_or(|written| written >= height);
            newest += u64::from(written == Some(height));
            ensure(is_dated, || {
                format!("key {:?} is dated before block {height}, which wrote it", slot.key)
            })?;
        }
        if !changes.writes.is_empty() {
            Transition { changes: &changes, replaced: &replaced }.put_past(rows);
        }
        Ok(newest)
    }

    /// Takes the tree of `height` back by one block.
    fn verify_commitments(
        &self,
        height: Height,
        tree: &CommitmentTree,
    ) -> Result<CommitmentTree, ArchiveError> {
        let Some(old) = self.tables.get::<OldCommitments>(&tables::old_commitments(height))? else {
            return Ok(tree.clone());
        };
        let before = tree_with(tree, old.replaced(), &self.summary(height.minus(1))?, self.bucket_size)?;
        let is_true = old.stripe().all(|(bucket, commitment)| before.get(bucket) == Some(&commitment));
        ensure(is_true, || format!("block {height} has a wrong commitment")).map(|()| before)
    }

    fn count(
        &self,
        table: u8,
        counts: impl Fn(&[u8], &[u8]) -> Result<bool, ArchiveError>,
    ) -> Result<u64, ArchiveError> {
        let mut count = 0;
        self.tables.scan_table(table, Direction::Forward, |key, row| {
            count += u64::from(counts(key, row)?);
            Ok(Step::Next)
        })?;
        Ok(count)
    }
}
