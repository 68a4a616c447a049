//! One block's operations. They work on slots alone; the commitments catch up at the end (Aardvark §VI-D).

use std::{collections::HashMap, sync::Arc};

use rayon::prelude::*;
use tamandua_primitives::codec;
use tamandua_primitives::vector::{Commitment, VectorCommitment};

use super::{Verifier, window::PastBlock};
use crate::read::walk;
use crate::slot::scalar_of;
use crate::{Changes, Digest, Error, Height, Key, KeySet, Listing, Placed, Slot, SlotIndex, Value, Write};
use crate::{VerifiedRefill, VerifiedWitness};

/// The block that [`Verifier::apply_block`] is running. Each operation sees those before it.
pub struct Block<'a, S> {
    verifier: &'a mut Verifier<S>,
    height: Height,
    log: Vec<Logged>,
    measured: Measured,
}

/// The size of the writes in the first entries of the log.
#[derive(Default)]
struct Measured {
    entries: usize,
    by_index: HashMap<SlotIndex, usize>,
    bytes: usize,
}

struct Logged {
    index: SlotIndex,
    old: Option<Arc<Slot>>,
    new: Option<Arc<Slot>>,
}

impl<'a, S: VectorCommitment> Block<'a, S> {
    pub(super) fn begin(verifier: &'a mut Verifier<S>) -> Self {
        Self {
            height: verifier.digest.height.next(),
            verifier,
            log: Vec::new(),
            measured: Measured::default(),
        }
    }

    /// Whether the window and `witness` have every slot that `keys` need. If they do, they still do after
    /// any operations of this block.
    pub fn check_offered(&self, keys: &KeySet, witness: &VerifiedWitness) -> Result<(), Error> {
        self.verifier.check_offered(keys, &witness.0)
    }

    /// How many deletions are sure to succeed.
    pub fn deletions_left(&self) -> usize {
        self.verifier.tail.slots().len()
    }

    /// The most that the writes so far add to the encoding of the block's [`Changes`]. It depends on the state, since
    /// a new key has its neighbour written again.
    #[doc(hidden)]
    pub fn written_bytes(&mut self) -> usize {
        let Measured { entries, by_index, bytes } = &mut self.measured;
        for Logged { index, new, .. } in &self.log[*entries..] {
            let size = Write::OVERHEAD_BYTES + new.as_ref().map_or(0, codec::encoded_len);
            *bytes = *bytes + size - by_index.insert(*index, size).unwrap_or(0);
        }
        *entries = self.log.len();
        *bytes
    }

    /// The value of `key`, or `None` if it is absent.
    pub fn get<'b>(&'b self, key: &Key, witness: &'b VerifiedWitness) -> Result<Option<&'b Value>, Error> {
        self.verifier.claimed(key, &witness.0)
    }

    /// The first `limit` entries under `prefix` from `start` on, with none left out.
    pub fn list(
        &self,
        prefix: &Key,
        start: &Key,
        limit: usize,
        witness: &VerifiedWitness,
    ) -> Result<Listing, Error> {
        let run = walk(prefix, start, limit, |key| self.covering(key, witness))?;
        Ok(Listing::of(&run, prefix, start))
    }

    /// Creates `key` or replaces its value.
    pub fn put(&mut self, key: &Key, value: Value, witness: &VerifiedWitness) -> Result<(), Error> {
        if key.is_empty() {
            return Err(Error::EmptyKey);
        }
        let covering = self.covering(key, witness)?;
        let slot = Slot { key: key.clone(), value, next: covering.slot.next.clone() };
        if covering.slot.key == *key {
            self.write(covering.index, Some(covering.slot), Arc::new(slot));
        } else {
            self.relink(covering, Some(key.clone()));
            self.write(self.verifier.tail.end(), None, Arc::new(slot));
        }
        Ok(())
    }

    /// Deletes `key`, and moves the last slot into its place. Deleting an absent key does nothing.
    pub fn delete(&mut self, key: &Key, witness: &VerifiedWitness) -> Result<(), Error> {
        let doomed = self.covering(key, witness)?;
        if doomed.slot.value_of(key).is_none() {
            return Ok(());
        }
        let predecessor = self.verifier.window.predecessor(key, &witness.0)?.clone();
        if self.deletions_left() == 0 {
            return Err(Error::TailEmpty);
        }
        // The predecessor goes first, since it may be the slot that moves.
        self.relink(predecessor, doomed.slot.next.clone());
        self.verifier.window.remove(key);
        if let Some(last) = self.verifier.tail.pop() {
            self.log.push(Logged { index: last.index, old: Some(last.slot.clone()), new: None });
            if last.index != doomed.index {
                self.write(doomed.index, Some(doomed.slot), last.slot);
            }
        }
        Ok(())
    }

    /// Adds a bucket to the tail if it is just below it and the tail is short. Tells whether it did.
    pub fn refill(&mut self, refill: &VerifiedRefill) -> Result<bool, Error> {
        let (refill, verifier) = (&refill.0, &mut *self.verifier);
        verifier.check_age(refill.height)?;
        let is_short = verifier.tail.buckets() < verifier.params.tail_buckets();
        if !is_short || verifier.tail.first_bucket().checked_sub(1) != Some(refill.bucket) {
            return Ok(false);
        }
        // By index, not by key: the slots that were here may since have moved or gone.
        let bucket_size = verifier.scheme.size();
        let mut slots: Vec<_> = refill.slots.iter().map(Some).collect();
        slots.resize(bucket_size, None);
        let past = verifier.window.blocks_after(refill.height);
        let past = past.flat_map(|block| block.changes.in_bucket(refill.bucket, bucket_size));
        let logged = self.log.iter().filter(|logged| logged.index.bucket(bucket_size) == refill.bucket);
        for (index, slot) in past.map(|w| (w.index, &w.slot)).chain(logged.map(|l| (l.index, &l.new))) {
            slots[index.position(bucket_size)] = slot.as_ref();
        }
        let slots =
            slots.into_iter().map(Option::<&_>::cloned).collect::<Option<_>>().ok_or(Error::BadProof)?;
        verifier.tail.prepend(slots);
        Ok(true)
    }

    fn covering(&self, key: &Key, witness: &VerifiedWitness) -> Result<Placed, Error> {
        self.verifier.check_age(witness.0.height())?;
        self.verifier.window.covering(key, &witness.0).cloned()
    }

    fn relink(&mut self, placed: Placed, next: Option<Key>) {
        let slot = Slot { key: placed.slot.key.clone(), value: placed.slot.value.clone(), next };
        self.write(placed.index, Some(placed.slot), Arc::new(slot));
    }

    fn write(&mut self, index: SlotIndex, old: Option<Arc<Slot>>, slot: Arc<Slot>) {
        self.log.push(Logged { index, old, new: Some(slot.clone()) });
        let placed = Placed { index, slot };
        self.verifier.tail.write(&placed);
        self.verifier.window.write(placed, self.height);
    }

    pub(super) fn finish(self) -> Arc<Changes> {
        let Verifier { scheme, params, digest, commitments, window, tail, replaced } = self.verifier;
        let (height, size, bucket_size) = (self.height, tail.end().0, scheme.size());
        let buckets = size.div_ceil(bucket_size as u64);
        tail.trim(2 * params.tail_buckets());

        let mut changes = Changes { height, ..Changes::default() };
        (changes.writes, *replaced) = net_writes(self.log);
        let old = |(bucket, _)| (bucket, commitments.get(bucket).copied().unwrap_or_default());
        let old: Vec<(u64, Commitment)> = changes.by_bucket(bucket_size).map(old).collect();
        changes.old_commitments = old.iter().map(|(bucket, old)| (*bucket, old.to_point())).collect();

        let (changes_hash, ()) = rayon::join(
            || {
                window.expire(params.window_start(height));
                changes.hash()
            },
            || {
                // A bucket that was emptied is dropped, with no arithmetic.
                let kept: Vec<_> =
                    changes.by_bucket(bucket_size).filter(|(bucket, _)| *bucket < buckets).collect();
                let update = |((_, writes), (_, old)): (&(u64, &[Write]), &(u64, Commitment))| {
                    (
                        *old,
                        writes.par_iter().with_min_len(64).map(|write| write.change(bucket_size)).collect(),
                    )
                };
                let updates: Vec<_> = kept.par_iter().zip(&old).map(update).collect();
                let updated = scheme.update_commitments(&updates);
                commitments.update(buckets, kept.iter().map(|(bucket, _)| *bucket).zip(updated));
            },
        );

        let (tail_start, commitments) = (tail.first_bucket(), commitments.root());
        *digest = Digest { height, size, tail_start, commitments, changes: changes_hash };
        let changes = Arc::new(changes);
        // A list of its own, since `old` has room to spare and this one is kept for τ blocks.
        let old_commitments = old.iter().map(|(_, commitment)| *commitment).collect();
        window.push(PastBlock { changes: changes.clone(), old_commitments });
        changes
    }
}

/// One write for each index: from its first old slot to its last new one. A slot that is written back
/// unchanged still counts, since the window must know it. The old slots come beside them.
fn net_writes(mut log: Vec<Logged>) -> (Vec<Write>, Vec<Option<Arc<Slot>>>) {
    log.par_sort_by_key(|logged| logged.index);
    log.dedup_by(|later, first| {
        let is_same = later.index == first.index;
        if is_same {
            first.new = later.new.take();
        }
        is_same
    });
    log.retain(|logged| logged.old.is_some() || logged.new.is_some());
    log.into_par_iter()
        .map(|Logged { index, old, new }| (Write { index, old: scalar_of(old.as_ref()), slot: new }, old))
        .unzip()
}
