//! Checking the whole history against an app hash, in memory that does not grow with its length.
//!
//! The app hash vouches for the summaries, they for the receipts and each height's commitments, and those for
//! every version of every slot. The indexes are checked against the slots.

use std::collections::BTreeMap;
use std::ops::Bound;

use tamandua_dictionary::{Bucket, Error, Placed, Slot, SlotIndex, Source, commitment_leaf, commitment_tree};
use tamandua_ledger::{Height, Ledger, Receipt, ReceiptTree};
use tamandua_primitives::vector::{Commitment, Evidence, Kzg, Point, Scalar, VectorCommitment};
use tamandua_replica::progress;
use tamandua_replica::store::{Direction, Step};

use super::state::commitment_in;
use super::tables::{self, BucketChange, Versions, decode};
use super::{History, State, activity};
use crate::{ArchiveError, modules};

/// The heights whose changes of commitments are in memory at once.
const HEIGHTS_AT_ONCE: u64 = 256;
const VERSIONS_AT_ONCE: usize = 256;

fn ensure(holds: bool, what: impl FnOnce() -> String) -> Result<(), ArchiveError> {
    holds.then_some(()).ok_or_else(|| ArchiveError::Damaged(what()))
}

impl History {
    /// Checks every height that is held against `ledger`, which has been checked against its app hash.
    pub(crate) fn verify(&self, ledger: &Ledger) -> Result<(), ArchiveError> {
        let (earliest, latest) = (self.earliest(), ledger.height());
        let first = self.at(earliest)?;
        let (mut tree, mut most_buckets) = (commitment_tree(&[]), 0);
        for start in (earliest.0..=latest.0).step_by(HEIGHTS_AT_ONCE as usize).map(Height) {
            let end = start.plus(HEIGHTS_AT_ONCE - 1).min(latest);
            let mut changed = self.commitment_changes(start, end)?;
            for height in (start.0..=end.0).map(Height) {
                let state = self.at(height)?;
                self.verify_block(&state, ledger)?;
                let changes = changed.remove(&height).unwrap_or_default();
                let leaves = changes.iter().map(|(bucket, point)| (*bucket as usize, commitment_leaf(point)));
                tree.update(state.buckets() as usize, leaves);
                let root = state.summary.dictionary.commitments;
                ensure(tree.root() == root, || format!("the commitments of height {height} are wrong"))?;
                most_buckets = most_buckets.max(state.buckets());
            }
            progress::report("checking blocks", end.next().0 - earliest.0, latest.next().0 - earliest.0);
        }

        let (scheme, mut versions) = (ledger.chain().params.scheme(), 0);
        for bucket in 0..most_buckets {
            versions += self.verify_bucket(&scheme, &first, bucket)?;
            progress::report("checking buckets", bucket + 1, most_buckets);
        }
        let slots = (
            tables::slot(SlotIndex(0)).at(Height(u64::MAX)),
            tables::slot(SlotIndex(u64::MAX)).at(Height(0)),
        );
        ensure(self.count(&slots.0, &slots.1)? == versions, || "it has slots that no block wrote".into())?;
        self.verify_live(&self.at(latest)?)
    }

    fn verify_block(&self, state: &State<'_>, ledger: &Ledger) -> Result<(), ArchiveError> {
        let height = state.height();
        let proof = self.summary_proof(ledger.height(), height)?;
        let is_signed = proof.verify(ledger.app_hash(), ledger.height()) == Some(&state.summary);
        ensure(is_signed, || format!("the summary of height {height} is not in the app hash"))?;
        let receipts: Vec<Receipt> = self.tables.get(&tables::receipts(height))?.unwrap_or_default();
        let is_true = ReceiptTree::new(receipts.clone()).root() == state.summary.receipts
            && self.count_receipts(height)? as usize == receipts.len();
        ensure(is_true, || format!("the receipts of height {height} are wrong"))?;
        for receipt in &receipts {
            let mut is_indexed = self.height_of(receipt.id)? == Some(height);
            for row in activity::rows(receipt, height) {
                is_indexed &= self.tables.bytes(&row)?.is_some();
            }
            ensure(is_indexed, || format!("transaction {} is not indexed", receipt.id))?;
        }
        Ok(())
    }

    /// For each height of `start..=end`, the buckets that it changed with their new commitments.
    fn commitment_changes(
        &self,
        start: Height,
        end: Height,
    ) -> Result<BTreeMap<Height, Vec<(u64, Point)>>, ArchiveError> {
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        let (low, high) = (tables::bucket(0).at(end), tables::bucket(u64::MAX).at(Height(0)));
        self.tables.scan((&low, Bound::Included(&high)), Direction::Forward, |key, change| {
            Ok(match Versions::split(key)? {
                (bucket, height) if height > end => Step::Seek(tables::bucket(bucket).at(end)),
                (bucket, height) if height < start => {
                    Step::Seek(tables::bucket(bucket.saturating_add(1)).at(end))
                }
                (bucket, height) => {
                    changes.entry(height).or_default().push((bucket, commitment_in(change)?));
                    Step::Next
                }
            })
        })?;
        Ok(changes)
    }

    /// Replays a bucket from the first state on. Gives the number of slots' versions that it met.
    fn verify_bucket(&self, scheme: &Kzg, first: &State<'_>, bucket: u64) -> Result<u64, ArchiveError> {
        let wrong = || format!("bucket {bucket} does not match its commitments");
        let start = SlotIndex::first_of(bucket, self.bucket_size).0;
        let slots = if bucket < first.buckets() { first.slots(bucket)? } else { Vec::new() };
        slots
            .iter()
            .zip(start..)
            .try_for_each(|(slot, index)| verify_place(first, slot, SlotIndex(index)))?;
        let (mut scalars, mut versions) =
            (Bucket::scalars_of(&slots, self.bucket_size).to_vec(), slots.len() as u64);

        let (log, mut unchecked) = (tables::bucket(bucket), Vec::new());
        let check = |unchecked: &mut Vec<Evidence>| {
            let holds = scheme.verify_batch(&unchecked.iter().collect::<Vec<_>>());
            unchecked.clear();
            ensure(holds, wrong)
        };
        self.tables.scan(
            (&log.at(Height(u64::MAX)), Bound::Included(&log.at(first.height()))),
            Direction::Backward,
            |key, row| {
                let (height, change) = (Versions::split(key)?.1, decode::<BucketChange>(row)?);
                for (position, old, new) in change.scalars {
                    let scalar = scalars.get_mut(usize::from(position)).filter(|scalar| **scalar == old);
                    *scalar.ok_or_else(|| ArchiveError::Damaged(wrong()))? = new;
                    versions +=
                        self.verify_write(height, SlotIndex(start + u64::from(position)), old, new)?;
                }
                let commitment = Commitment::from_trusted_point(&change.commitment).map_err(Error::from)?;
                unchecked.push(Evidence::Preimage { commitment, values: scalars.clone() });
                if unchecked.len() == VERSIONS_AT_ONCE {
                    check(&mut unchecked)?;
                }
                Ok(Step::Next)
            },
        )?;
        check(&mut unchecked).map(|()| versions)
    }

    /// Checks the slot that a write left, and that the key it replaced is no longer said to be there. Gives the
    /// number of versions that it wrote: none if it vacated the index.
    fn verify_write(
        &self,
        height: Height,
        index: SlotIndex,
        old: Scalar,
        new: Scalar,
    ) -> Result<u64, ArchiveError> {
        let state = self.at(height)?;
        if old != Scalar::default() {
            let key = &self.at(height.minus(1))?.slot(index)?.slot.key;
            let is_true = state
                .present(key)?
                .is_none_or(|now| now.slot.key == *key && now.index.0 < state.summary.dictionary.size);
            ensure(is_true, || format!("key {key:?} has a wrong index at height {height}"))?;
        }
        if new == Scalar::default() {
            return Ok(0);
        }
        let slot: Slot = self.tables.require(&tables::slot(index).at(height))?;
        ensure(slot.scalar() == new, || format!("slot {} of height {height} is wrong", index.0))?;
        verify_place(&state, &slot, index).map(|()| 1)
    }

    /// Every key of the latest state, and no other, is live; and all that it vouches for is here.
    fn verify_live(&self, state: &State<'_>) -> Result<(), ArchiveError> {
        for bucket in 0..state.buckets() {
            for (slot, index) in
                state.slots(bucket)?.iter().zip(SlotIndex::first_of(bucket, self.bucket_size).0..)
            {
                let live = self.tables.get::<tables::Live>(&tables::live(&slot.key))?;
                let placed = Some(Placed { index: SlotIndex(index), slot: slot.clone() });
                let is_listed = live.is_some_and(|live| live.written <= state.height())
                    && state.present(&slot.key)? == placed;
                ensure(is_listed, || format!("key {:?} is not listed as it is", slot.key))?;
                modules::verify(self, slot)?;
            }
        }
        let listed = self.count(&tables::live(&[]), &tables::live(&[0xff; 97]))?;
        ensure(listed == state.summary.dictionary.size, || "it lists keys that are not there".into())
    }

    fn count(&self, low: &[u8], high: &[u8]) -> Result<u64, ArchiveError> {
        let mut count = 0;
        self.tables.scan((low, Bound::Included(high)), Direction::Forward, |_, _| {
            count += 1;
            Ok(Step::Next)
        })?;
        Ok(count)
    }
}

fn verify_place(state: &State<'_>, slot: &Slot, index: SlotIndex) -> Result<(), ArchiveError> {
    let placed = state.history.tables.version(&tables::place(&slot.key), state.height())?;
    ensure(placed == Some(Some(index)), || {
        format!("key {:?} has a wrong index at height {}", slot.key, state.height())
    })
}
