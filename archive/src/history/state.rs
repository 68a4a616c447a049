//! The dictionary as of one height, for the prover.
//!
//! Blocks overwrite the newest rows while they are read. A row that was written by this height is simply true. For any
//! other, the reader looks for what later blocks replaced, and does so last. A block writes both in one batch, so if it
//! changed anything that the reader saw, the reader finds what was there before.

use std::collections::HashMap;
use std::ops::{Bound, Range};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use borsh::BorshDeserialize;
use parking_lot::Mutex;
use tamandua_dictionary::{Bucket, CommitmentTree, Error, Key, Placed, Slot, SlotIndex, Source};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Height, Summary};
use tamandua_primitives::merkle::MerklePath;
use tamandua_primitives::vector::{Commitment, Point, Scalar};
use tamandua_store::{Direction, Step};

use super::History;
use super::tables::{self, Live, Past, decode, missing};
use crate::ArchiveError;

pub(crate) struct State<'a> {
    pub(super) history: &'a History,
    pub(crate) summary: Summary,
    /// What the searches have taken beyond their own few steps.
    pub(super) steps: AtomicUsize,
    /// What the last search found. Keys come in order, so many in a row may fall after the same slot.
    pub(super) found: Mutex<Option<Placed>>,
    /// Payers' slots and their neighbours', which the bundler proves next.
    by_key: Mutex<HashMap<Key, Placed>>,
    /// The same by their successors' keys.
    pub(super) by_next: Mutex<HashMap<Key, Placed>>,
    tree: Mutex<Option<CommitmentTree>>,
}

impl<'a> State<'a> {
    pub(super) fn new(history: &'a History, summary: Summary) -> Self {
        let (steps, found, by_key, by_next, tree) = Default::default();
        Self { history, summary, steps, found, by_key, by_next, tree }
    }

    pub(crate) fn balance(&self, address: &Address) -> Result<Amount, ArchiveError> {
        let account = self.present(&bank::account_key(address))?;
        account.iter().for_each(|placed| self.remember(placed));
        Ok(bank::balance(account.as_ref().map(|placed| &placed.slot.value)).unwrap_or_default())
    }

    /// Notes a slot of this height.
    pub(super) fn remember(&self, placed: &Placed) {
        self.by_key.lock().insert(placed.slot.key.clone(), placed.clone());
        self.by_next.lock().extend(placed.slot.next.clone().map(|next| (next, placed.clone())));
    }

    /// The slot at `index`, which is below this height's size.
    pub(super) fn slot(&self, index: SlotIndex) -> Result<Arc<Slot>, ArchiveError> {
        self.slot_given(index, self.history.tables.get(&tables::key_at(index))?)
    }

    /// The same, given the key that is there now.
    fn slot_given(&self, index: SlotIndex, key: Option<Key>) -> Result<Arc<Slot>, ArchiveError> {
        self.take_back(index, key.map(|key| self.live(&key)).transpose()?.flatten())
    }

    /// The slot of `key`, if it was present.
    pub(super) fn present(&self, key: &Key) -> Result<Option<Placed>, ArchiveError> {
        let known = self.by_key.lock().get(key).cloned();
        if known.is_some() { Ok(known) } else { self.find(key, self.live(key)?) }
    }

    pub(super) fn live(&self, key: &Key) -> Result<Option<Live>, ArchiveError> {
        self.history.tables.bytes(&tables::live(key))?.map(|row| Live::read(key.clone(), &row)).transpose()
    }

    pub(super) fn find(&self, key: &Key, live: Option<Live>) -> Result<Option<Placed>, ArchiveError> {
        let index = match &live {
            Some(live) if live.written <= self.height() => Some(live.index),
            _ => self.replaced(&tables::old_place(key))?.unwrap_or(live.as_ref().map(|live| live.index)),
        };
        index.map(|index| Ok(Placed { index, slot: self.take_back(index, live)? })).transpose()
    }

    /// The slot that `index` had, given what is thought to be there now.
    fn take_back(&self, index: SlotIndex, live: Option<Live>) -> Result<Arc<Slot>, ArchiveError> {
        let now = match live.filter(|live| live.index == index) {
            Some(live) if live.written <= self.height() => return Ok(Arc::new(live.slot)),
            live => live.map(|live| (live.slot.key, live.slot.next)),
        };
        let (value, link) =
            (self.replaced(&tables::old_value(index))?, self.replaced(&tables::old_link(index))?);
        let (value, (key, next)) = value.zip(link.or(now)).ok_or_else(|| missing("a slot"))?;
        Ok(Arc::new(Slot { key, value, next }))
    }

    /// What the first block after this height replaced.
    fn replaced<T: BorshDeserialize>(&self, past: &Past) -> Result<Option<T>, ArchiveError> {
        let found = self.history.tables.first(&past.at(self.height().next()), &past.at(Height(u64::MAX)))?;
        self.history.check_kept(self.height()).map(|()| found)
    }

    /// The last block that wrote a bucket, or this height if there is a later one.
    pub(crate) fn written(&self, bucket: u64) -> Height {
        self.history.scalars.mark(bucket).map_or(self.height(), |mark| mark.written.min(self.height()))
    }

    /// Those of a bucket's slots.
    fn indexes(&self, bucket: u64) -> Range<u64> {
        let start_of = |bucket| SlotIndex::first_of(bucket, self.history.bucket_size).0;
        start_of(bucket)..start_of(bucket + 1).min(self.summary.dictionary.size)
    }

    /// Those of `indexes` that a later block wrote.
    fn written_since(&self, indexes: Range<u64>) -> Result<Vec<SlotIndex>, ArchiveError> {
        let since = |index| tables::old_value(SlotIndex(index)).at(self.height().next());
        let (beyond, mut written) = (tables::old_value(SlotIndex(indexes.end)).at(Height(0)), Vec::new());
        self.history.tables.scan(
            (&since(indexes.start), Bound::Excluded(&beyond)),
            Direction::Forward,
            |key, _| {
                let (index, height) = tables::index_and_height(key)?;
                written.extend((height > self.height()).then_some(index));
                Ok(Step::Seek(since(index.0 + u64::from(height > self.height()))))
            },
        )?;
        self.history.check_kept(self.height()).map(|()| written)
    }

    fn tree(&self) -> Result<CommitmentTree, ArchiveError> {
        match &mut *self.tree.lock() {
            Some(tree) => Ok(tree.clone()),
            unknown => Ok(unknown.insert(self.history.commitment_tree(&self.summary)?).clone()),
        }
    }

    pub(crate) fn buckets(&self) -> u64 {
        self.summary.dictionary.buckets(self.history.bucket_size)
    }

    pub(super) fn check_bucket(&self, bucket: u64) -> Result<(), ArchiveError> {
        if bucket < self.buckets() { Ok(()) } else { Err(Error::NoSuchBucket(bucket).into()) }
    }
}

impl Source for State<'_> {
    type Error = ArchiveError;

    fn height(&self) -> Height {
        self.summary.height()
    }

    fn covering(&self, key: &Key) -> Result<Placed, ArchiveError> {
        self.present(key)?.map_or_else(|| self.last_below(key), Ok)
    }

    fn predecessor(&self, key: &Key) -> Result<Placed, ArchiveError> {
        self.last_below(key)
    }

    fn slots(&self, bucket: u64) -> Result<Vec<Arc<Slot>>, ArchiveError> {
        self.check_bucket(bucket)?;
        let Range { start: first, end } = self.indexes(bucket);
        let (low, high, mut keys) =
            (tables::key_at(SlotIndex(first)), tables::key_at(SlotIndex(end)), Vec::new());
        self.history.tables.scan((&low, Bound::Excluded(&high)), Direction::Forward, |_, key| {
            keys.push(decode::<Key>(key)?);
            Ok(Step::Next)
        })?;
        // There are fewer if the dictionary has shrunk since.
        let mut keys = keys.into_iter();
        (first..end).map(|index| self.slot_given(SlotIndex(index), keys.next())).collect()
    }

    fn bucket(&self, bucket: u64) -> Result<Bucket, ArchiveError> {
        let commitment = Commitment::from_trusted_point(&self.commitment(bucket)?).map_err(Error::from)?;
        Ok(Bucket { commitment, scalars: self.scalars(bucket)? })
    }

    fn commitment(&self, bucket: u64) -> Result<Point, ArchiveError> {
        Ok(*self.tree()?.get(bucket).ok_or(Error::NoSuchBucket(bucket))?)
    }

    fn scalars(&self, bucket: u64) -> Result<Arc<[Scalar]>, ArchiveError> {
        self.check_bucket(bucket)?;
        let (mut scalars, is_of_height) = self.history.recent_scalars(bucket, self.height())?;
        if !is_of_height {
            let (indexes, scalars) = (self.indexes(bucket), Arc::make_mut(&mut scalars));
            scalars[(indexes.end - indexes.start) as usize..].fill(Scalar::default());
            for index in self.written_since(indexes)? {
                scalars[index.position(self.history.bucket_size)] = self.slot(index)?.scalar();
            }
        }
        Ok(scalars)
    }

    fn commitment_path(&self, bucket: u64) -> Result<MerklePath, ArchiveError> {
        Ok(self.tree()?.path(bucket).ok_or(Error::NoSuchBucket(bucket))?)
    }
}
