//! One set in one period, as one epoch left it.

use std::collections::BTreeMap;
use std::ops::Bound;

use tamandua_ledger::modules::directory::{Period, Set};
use tamandua_ozks::paged::{Leaves, Page, Prefix};
use tamandua_ozks::{Entry, Error, Leaf, Position};
use tamandua_primitives::codec;
use tamandua_store::{Direction, Step, Store};

use super::{ENTRIES, LEAVES, PAGES, Pair, decode};
use crate::ServiceError;

const PREFIX_LEN: usize = 10;
/// On disk it stands for the first epoch of a period, whose number is not known while its leaves are being made.
pub(crate) const CARRIED: u64 = u64::MAX;

/// Labels, each with a version and its value.
pub(crate) type Latest = BTreeMap<Vec<u8>, (u32, Vec<u8>)>;

/// An epoch, with its period.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Moment {
    pub(crate) period: u64,
    pub(crate) first_epoch: u64,
    pub(crate) epoch: u64,
}

impl Moment {
    /// The latest of `period`.
    pub(crate) fn of(period: Period) -> Self {
        let (first_epoch, epoch) = period.epochs().into_inner();
        Self { period: period.number, first_epoch, epoch }
    }

    /// One that has every row of `period` just as it is stored.
    pub(crate) fn raw(period: u64) -> Self {
        Self { period, first_epoch: CARRIED, epoch: CARRIED }
    }

    /// A stored leaf with its real epoch, unless that is a later one.
    pub(crate) fn stamp(self, leaf: Leaf) -> Option<Leaf> {
        let epoch = if leaf.epoch == CARRIED { self.first_epoch } else { leaf.epoch };
        (epoch <= self.epoch).then_some(Leaf { epoch, ..leaf })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub(super) store: &'a dyn Store,
    pub(super) set: Set,
    pub(super) moment: Moment,
}

impl Table<'_> {
    /// The key of a row of the `kind` [`ENTRIES`], [`LEAVES`] or [`PAGES`].
    pub(super) fn key(&self, kind: u8, rest: &[u8]) -> Vec<u8> {
        let period = if self.set.is_persistent() { 0 } else { self.moment.period };
        [&[kind, self.set as u8][..], &period.to_be_bytes(), rest].concat()
    }

    pub(crate) fn entry_row(&self, label: &[u8], version: u32, entry: &Entry) -> Pair {
        (self.key(ENTRIES, &[label, &version.to_be_bytes()].concat()), snug(entry))
    }

    pub(crate) fn leaf_row(&self, leaf: &Leaf) -> Pair {
        (self.key(LEAVES, &leaf.position.0), snug(&(leaf.commitment, leaf.epoch)))
    }

    pub(crate) fn page_row(&self, page: &Page) -> Pair {
        (self.key(PAGES, &page.prefix.ends()[0]), snug(page))
    }

    /// Shows `visit` the rest of the key, and the value, of each row from those that start with `first` to those that
    /// start with `last`. It may read the store, but not write to it.
    fn rows(
        &self,
        kind: u8,
        [first, last]: [&[u8]; 2],
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<(), ServiceError>,
    ) -> Result<(), ServiceError> {
        let (lowest, beyond, mut result) = (self.key(kind, first), past(self.key(kind, last)), Ok(()));
        self.store.scan(
            (Bound::Included(&lowest), Bound::Excluded(&beyond)),
            Direction::Forward,
            &mut |key, value| {
                result = visit(key.get(PREFIX_LEN..).unwrap_or_default(), value);
                if result.is_ok() { Step::Next } else { Step::Stop }
            },
        )?;
        result
    }

    /// Shows `visit` the label, version and entry of each row whose label starts with `start`.
    pub(crate) fn scan(
        &self,
        start: &[u8],
        mut visit: impl FnMut(&[u8], u32, Entry) -> Result<(), ServiceError>,
    ) -> Result<(), ServiceError> {
        self.rows(ENTRIES, [start; 2], |key, value| {
            let (label, version) =
                key.split_last_chunk().ok_or_else(|| ServiceError::damaged("an entry has no version"))?;
            self.stamp(decode(value)?)
                .map_or(Ok(()), |entry| visit(label, u32::from_be_bytes(*version), entry))
        })
    }

    /// The newest version, and its value, of each label that starts with `start`.
    pub(crate) fn latest(&self, start: &[u8]) -> Result<Latest, ServiceError> {
        let mut latest = BTreeMap::new();
        // Versions of a label come in order.
        self.scan(start, |label, version, entry| {
            latest.insert(label.to_vec(), (version, entry.value));
            Ok(())
        })?;
        Ok(latest)
    }

    pub(crate) fn value(&self, label: &[u8], version: u32) -> Result<Option<Vec<u8>>, Error> {
        Ok(tamandua_ozks::Store::get(self, label, version)?.map(|entry| entry.value))
    }

    /// The newest version of just this label, which is 0 if it has none, and its value.
    pub(crate) fn newest(&self, label: &[u8]) -> Result<(u32, Vec<u8>), Error> {
        let mut newest = (0, Vec::new());
        while let Some(value) = self.value(label, newest.0 + 1)? {
            newest = (newest.0 + 1, value);
        }
        Ok(newest)
    }

    /// They are those of the last epoch that was written.
    pub(crate) fn pages(&self) -> Result<Vec<Page>, ServiceError> {
        let mut pages = Vec::new();
        self.rows(PAGES, [&[]; 2], |_, value| decode(value).map(|page| pages.push(page)))?;
        Ok(pages)
    }

    fn stamp(&self, entry: Entry) -> Option<Entry> {
        Some(Entry { leaf: self.moment.stamp(entry.leaf)?, ..entry })
    }
}

/// Rows are held by the hundred thousand, and the encoder's buffer is ten times a row's size.
fn snug(value: &impl borsh::BorshSerialize) -> Vec<u8> {
    codec::encode(value).as_slice().into()
}

/// The lowest key above all that start with `start`, whose first byte is not the largest.
pub(super) fn past(mut start: Vec<u8>) -> Vec<u8> {
    while start.pop_if(|byte| *byte == u8::MAX).is_some() {}
    start.last_mut().into_iter().for_each(|byte| *byte += 1);
    start
}

fn failed(error: impl ToString) -> Error {
    Error::Store(error.to_string())
}

impl tamandua_ozks::Store for Table<'_> {
    fn get(&self, label: &[u8], version: u32) -> Result<Option<Entry>, Error> {
        let row =
            self.store.get(&self.key(ENTRIES, &[label, &version.to_be_bytes()].concat())).map_err(failed)?;
        Ok(row.map(|row| decode(&row)).transpose().map_err(failed)?.and_then(|entry| self.stamp(entry)))
    }
}

impl Leaves for Table<'_> {
    fn under(&self, prefix: Prefix) -> Result<Vec<Leaf>, Error> {
        let ([first, last], mut leaves) = (prefix.ends(), Vec::new());
        let read = self.rows(LEAVES, [&first, &last], |key, value| {
            let (position, (commitment, epoch)): (Position, _) = (decode(key)?, decode(value)?);
            leaves.extend(self.moment.stamp(Leaf { position, commitment, epoch }));
            Ok(())
        });
        read.map(|()| leaves).map_err(failed)
    }
}
