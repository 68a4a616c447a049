//! The dictionary as of one height, for the prover.

use std::ops::Bound;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use tamandua_dictionary::{Bucket, Error, Key, Placed, Slot, SlotIndex, Source, commitment_tree};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Height, Summary};
use tamandua_primitives::merkle::MerklePath;
use tamandua_primitives::vector::Point;
use tamandua_replica::store::{Direction, Step};

use super::History;
use super::tables::{self, Live, Versions, decode, missing};
use crate::ArchiveError;

/// The most keys that one search steps over. Each was created or deleted since the height in question, so
/// only a search far in the past can reach it.
const MAX_STEPS: usize = 100_000;
/// The most for all the searches of one request, which may name a thousand keys.
const MAX_STEPS_IN_ALL: usize = 10 * MAX_STEPS;

pub(crate) struct State<'a> {
    pub(super) history: &'a History,
    pub(crate) summary: Summary,
    steps: AtomicUsize,
    /// What the last search found. Keys come in order, so many in a row may fall after the same slot.
    found: Mutex<Option<Placed>>,
}

impl<'a> State<'a> {
    pub(super) fn new(history: &'a History, summary: Summary) -> Self {
        Self { history, summary, steps: AtomicUsize::new(0), found: Mutex::new(None) }
    }

    pub(crate) fn balance(&self, address: &Address) -> Result<Amount, ArchiveError> {
        let account = self.present(&bank::account_key(address))?;
        Ok(bank::balance(account.as_ref().map(|placed| &placed.slot.value)).unwrap_or_default())
    }

    pub(super) fn slot(&self, index: SlotIndex) -> Result<Placed, ArchiveError> {
        let slot = self.history.tables.version(&tables::slot(index), self.height())?;
        Ok(Placed { index, slot: slot.ok_or_else(|| missing("a slot"))? })
    }

    /// The slot of `key`, if it was present.
    pub(super) fn present(&self, key: &Key) -> Result<Option<Placed>, ArchiveError> {
        let live = self.history.tables.get(&tables::live(key))?;
        self.find(key, live)
    }

    /// Most keys have not been written since, and then a plain get does instead of two seeks.
    fn find(&self, key: &Key, live: Option<Live>) -> Result<Option<Placed>, ArchiveError> {
        let tables = &self.history.tables;
        if let Some(Live { index, written }) = live.filter(|live| live.written <= self.height()) {
            return Ok(Some(Placed { index, slot: tables.require(&tables::slot(index).at(written))? }));
        }
        let index = tables.version::<Option<_>>(&tables::place(key), self.height())?.flatten();
        index.map(|index| self.slot(index)).transpose()
    }

    /// Goes back through today's keys to one that was there at this height, then forward along that height's
    /// links through those that have gone since.
    fn last_below(&self, key: &Key) -> Result<Placed, ArchiveError> {
        let is_last_below =
            |slot: &Slot| slot.key < *key && slot.next.as_ref().is_none_or(|next| next >= key);
        if let Some(placed) = self.found.lock().clone().filter(|placed| is_last_below(&placed.slot)) {
            return Ok(placed);
        }
        let (mut start, mut steps) = (None, 0..MAX_STEPS);
        let mut step = || {
            let is_within = self.steps.fetch_add(1, Ordering::Relaxed) < MAX_STEPS_IN_ALL;
            steps.next().filter(|_| is_within).ok_or(ArchiveError::TooFar)
        };
        let (sentinel, below) = (tables::live(&[]), tables::live(key));
        self.history.tables.scan(
            (&sentinel, Bound::Excluded(&below)),
            Direction::Backward,
            |row, live| {
                step()?;
                start = self.find(&Key::new(&row[sentinel.len()..])?, Some(decode(live)?))?;
                Ok(if start.is_some() { Step::Stop } else { Step::Next })
            },
        )?;
        let mut placed = start.ok_or_else(|| missing("the sentinel"))?;
        while let Some(next) = placed.slot.next.as_ref().filter(|next| *next < key) {
            step()?;
            placed = self.present(next)?.ok_or_else(|| missing("a slot's successor"))?;
        }
        *self.found.lock() = Some(placed.clone());
        Ok(placed)
    }

    /// A bucket's commitment, and the height that gave it that one.
    pub(crate) fn latest_change(&self, bucket: u64) -> Result<(Point, Height), ArchiveError> {
        let (versions, mut found) = (tables::bucket(bucket), None);
        let (newest, oldest) = (versions.at(self.height()), versions.at(Height(0)));
        self.history.tables.scan(
            (&newest, Bound::Included(&oldest)),
            Direction::Forward,
            |row, change| {
                found = Some((commitment_in(change)?, Versions::split(row)?.1));
                Ok(Step::Stop)
            },
        )?;
        found.ok_or_else(|| missing("a commitment"))
    }

    pub(crate) fn buckets(&self) -> u64 {
        self.summary.dictionary.buckets(self.history.bucket_size)
    }

    pub(super) fn check_bucket(&self, bucket: u64) -> Result<(), ArchiveError> {
        if bucket < self.buckets() { Ok(()) } else { Err(Error::NoSuchBucket(bucket).into()) }
    }
}

/// The commitment at the start of a [`BucketChange`](tables::BucketChange).
pub(super) fn commitment_in(change: &[u8]) -> Result<Point, ArchiveError> {
    change.first_chunk().copied().map(Point).ok_or_else(|| missing("a commitment"))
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
        let start_of = |bucket| SlotIndex::first_of(bucket, self.history.bucket_size).0;
        let indexes = (start_of(bucket), start_of(bucket + 1).min(self.summary.dictionary.size));
        self.history.tables.versions(|index| tables::slot(SlotIndex(index)), indexes, self.height(), decode)
    }

    fn bucket(&self, bucket: u64) -> Result<Bucket, ArchiveError> {
        self.cached_bucket(bucket)
    }

    fn commitment_path(&self, bucket: u64) -> Result<MerklePath, ArchiveError> {
        let History { tables, commitment_trees, .. } = self.history;
        let tree = match commitment_trees.get(&self.height()) {
            Some(tree) => tree,
            None => {
                let commitments =
                    tables.versions(tables::bucket, (0, self.buckets()), self.height(), commitment_in)?;
                let tree = Arc::new(commitment_tree(&commitments));
                commitment_trees.put(self.height(), tree.clone(), 64 * commitments.len());
                tree
            }
        };
        Ok(tree.path(bucket as usize).ok_or(Error::NoSuchBucket(bucket))?)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tamandua_ledger::{ChainParams, FeePrice, Genesis, GenesisSpec, Rules, Validator};
    use tamandua_primitives::codec;
    use tamandua_replica::store::{Batch, MemoryStore};

    use super::*;
    use crate::Embedded;

    #[test]
    fn searches_of_one_request_step_over_later_keys_once_and_share_a_limit() {
        let voter = Address(Embedded::validator_key().public_key());
        let rules =
            Rules::new(vec![Validator { consensus_key: voter.0, voter, power: 1 }], FeePrice::default());
        let params = ChainParams::new(4, 12, 2, Duration::from_secs(1)).unwrap();
        let spec = GenesisSpec { chain_id: "test".into(), time_ms: 1, params, rules: rules.unwrap() };
        let (history, accounts) = (History::new(Arc::new(MemoryStore::new()), 4, 0), [(voter, Amount::TAM)]);
        history.import(&Genesis::new(spec, accounts).unwrap(), accounts.map(Ok)).unwrap();
        let mut later = Batch::default();
        let live = codec::encode(&Live { index: SlotIndex(2), written: Height(1) });
        (0..50).for_each(|number| later.put(tables::live(&[200, number]), live.clone()));
        history.tables.write(later).unwrap();

        let (state, account) = (history.at(Height(0)).unwrap(), bank::account_key(&voter));
        let search =
            |key: &[u8]| state.covering(&Key::new(key).unwrap()).map(|placed| placed.slot.key.clone());
        (0..100).for_each(|number| assert_eq!(search(&[201, number]).unwrap(), account));
        assert_eq!(state.steps.load(Ordering::Relaxed), 51);
        assert!(state.predecessor(&account).unwrap().slot.key.is_empty());
        state.steps.store(MAX_STEPS_IN_ALL - 50, Ordering::Relaxed);
        assert!(matches!(search(&[201]), Err(ArchiveError::TooFar)));
    }
}
