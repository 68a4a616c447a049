//! The entries of one set in one period.

use std::collections::BTreeMap;
use std::ops::Bound;

use tamandua_ledger::modules::directory::Set;
use tamandua_ozks::{Entry, Error};
use tamandua_store::{Direction, Step, Store};

use super::{ENTRIES, decode};
use crate::ServiceError;

const PREFIX_LEN: usize = 10;

/// Labels, each with a version and its value.
pub(crate) type Latest = BTreeMap<Vec<u8>, (u32, Vec<u8>)>;

pub(crate) struct Table<'a> {
    store: &'a dyn Store,
    prefix: [u8; PREFIX_LEN],
}

impl<'a> Table<'a> {
    pub(super) fn new(store: &'a dyn Store, set: Set, period: u64) -> Self {
        let mut prefix = [ENTRIES, set as u8, 0, 0, 0, 0, 0, 0, 0, 0];
        if !set.is_persistent() {
            prefix[2..].copy_from_slice(&period.to_be_bytes());
        }
        Self { store, prefix }
    }

    pub(super) fn prefix(&self) -> &[u8] {
        &self.prefix
    }

    pub(super) fn key(&self, label: &[u8], version: u32) -> Vec<u8> {
        [&self.prefix, label, &version.to_be_bytes()].concat()
    }

    /// Shows `visit` the label, version and entry of each row whose label starts with `start`. It may read the store,
    /// but not write to it.
    pub(crate) fn scan(
        &self,
        start: &[u8],
        mut visit: impl FnMut(&[u8], u32, Entry),
    ) -> Result<(), ServiceError> {
        let lowest = [&self.prefix, start].concat();
        // The first byte is never the largest, so there is one to raise.
        let mut beyond = lowest[..lowest.iter().rposition(|&byte| byte < u8::MAX).unwrap_or(0) + 1].to_vec();
        beyond.last_mut().into_iter().for_each(|byte| *byte += 1);
        let mut result = Ok(());
        self.store.scan(
            (Bound::Included(&lowest), Bound::Excluded(&beyond)),
            Direction::Forward,
            &mut |key, value| {
                result = match key.get(PREFIX_LEN..).and_then(<[u8]>::split_last_chunk) {
                    Some((label, version)) => {
                        decode(value).map(|entry| visit(label, u32::from_be_bytes(*version), entry))
                    }
                    None => Err(ServiceError::damaged("an entry has no version")),
                };
                if result.is_ok() { Step::Next } else { Step::Stop }
            },
        )?;
        result
    }

    /// The newest version, and its value, of each label that starts with `start`.
    pub(crate) fn latest(&self, start: &[u8]) -> Result<Latest, ServiceError> {
        let mut latest = BTreeMap::new();
        // Versions of a label come in order.
        self.scan(start, |label, version, entry| {
            drop(latest.insert(label.to_vec(), (version, entry.value)))
        })?;
        Ok(latest)
    }

    /// The value of a version, unless a later epoch than `epoch` added it.
    pub(crate) fn value(&self, label: &[u8], version: u32, epoch: u64) -> Result<Option<Vec<u8>>, Error> {
        let entry = tamandua_ozks::Store::get(self, label, version)?;
        Ok(entry.filter(|entry| entry.leaf.epoch <= epoch).map(|entry| entry.value))
    }
}

impl tamandua_ozks::Store for Table<'_> {
    fn get(&self, label: &[u8], version: u32) -> Result<Option<Entry>, Error> {
        let row =
            self.store.get(&self.key(label, version)).map_err(|error| Error::Store(error.to_string()))?;
        row.map(|row| decode(&row)).transpose().map_err(|error| Error::Store(error.to_string()))
    }
}
