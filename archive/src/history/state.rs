//! The dictionary as of one height, for the prover.

use std::ops::Bound;
use std::sync::Arc;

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

pub(crate) struct State<'a> {
    pub(super) history: &'a History,
    pub(crate) summary: Summary,
}

impl State<'_> {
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
        let (mut start, mut steps) = (None, 0..MAX_STEPS);
        let (sentinel, below) = (tables::live(&[]), tables::live(key));
        self.history.tables.scan(
            (&sentinel, Bound::Excluded(&below)),
            Direction::Backward,
            |row, live| {
                steps.next().ok_or(ArchiveError::TooFar)?;
                start = self.find(&Key::new(&row[sentinel.len()..])?, Some(decode(live)?))?;
                Ok(if start.is_some() { Step::Stop } else { Step::Next })
            },
        )?;
        let mut placed = start.ok_or_else(|| missing("the sentinel"))?;
        while let Some(next) = placed.slot.next.as_ref().filter(|next| *next < key) {
            steps.next().ok_or(ArchiveError::TooFar)?;
            placed = self.present(next)?.ok_or_else(|| missing("a slot's successor"))?;
        }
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
