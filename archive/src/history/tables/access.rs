//! Reads rows and decodes them. A row that cannot be decoded is damage to the store.

use std::{ops::Bound, sync::Arc};

use borsh::BorshDeserialize;
use tamandua_ledger::{Height, Summary};
use tamandua_primitives::codec;
use tamandua_store::{Batch, Direction, Step, Store};

use super::summary;
use crate::ArchiveError;

pub(crate) fn decode<T: BorshDeserialize>(bytes: &[u8]) -> Result<T, ArchiveError> {
    codec::decode(bytes, bytes.len()).map_err(|error| ArchiveError::Damaged(error.to_string()))
}

/// Decodes the start of `bytes`, and moves past it.
pub(in crate::history) fn decode_next<T: BorshDeserialize>(bytes: &mut &[u8]) -> Result<T, ArchiveError> {
    T::deserialize(bytes).map_err(|error| ArchiveError::Damaged(error.to_string()))
}

pub(crate) fn missing(what: &str) -> ArchiveError {
    ArchiveError::Damaged(format!("{what} is missing"))
}

/// The store, with decoding.
pub(crate) struct Tables(Arc<dyn Store>);

impl Tables {
    pub(in crate::history) fn new(store: Arc<dyn Store>) -> Self {
        Self(store)
    }

    pub(in crate::history) fn store(&self) -> &dyn Store {
        &*self.0
    }

    pub(crate) fn write(&self, batch: Batch) -> Result<(), ArchiveError> {
        Ok(self.0.write(batch)?)
    }

    pub(crate) fn bytes(&self, key: &[u8]) -> Result<Option<Vec<u8>>, ArchiveError> {
        Ok(self.0.get(key)?)
    }

    pub(in crate::history) fn get<T: BorshDeserialize>(&self, key: &[u8]) -> Result<Option<T>, ArchiveError> {
        self.bytes(key)?.as_deref().map(decode).transpose()
    }

    pub(crate) fn require<T: BorshDeserialize>(&self, key: &[u8]) -> Result<T, ArchiveError> {
        self.get(key)?.ok_or_else(|| missing("a row"))
    }

    /// A scan from `low` to `high` whose visitor may fail.
    pub(crate) fn scan(
        &self,
        (low, high): (&[u8], Bound<&[u8]>),
        direction: Direction,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<Step, ArchiveError>,
    ) -> Result<(), ArchiveError> {
        let mut result = Ok(());
        self.0.scan((Bound::Included(low), high), direction, &mut |key, value| {
            visit(key, value).unwrap_or_else(|error| {
                result = Err(error);
                Step::Stop
            })
        })?;
        result
    }

    /// [`scan`](Self::scan) over a whole table.
    pub(in crate::history) fn scan_table(
        &self,
        table: u8,
        direction: Direction,
        visit: impl FnMut(&[u8], &[u8]) -> Result<Step, ArchiveError>,
    ) -> Result<(), ArchiveError> {
        self.scan((&[table], Bound::Excluded(&[table + 1])), direction, visit)
    }

    /// The value of the first row from `low` to `high`.
    pub(in crate::history) fn first<T: BorshDeserialize>(
        &self,
        low: &[u8],
        high: &[u8],
    ) -> Result<Option<T>, ArchiveError> {
        let mut found = None;
        self.scan((low, Bound::Included(high)), Direction::Forward, |_, value| {
            found = Some(decode(value)?);
            Ok(Step::Stop)
        })?;
        Ok(found)
    }

    /// The height of the first summary that is here, which may be below the earliest state's.
    pub(in crate::history) fn first_summary(&self) -> Result<Height, ArchiveError> {
        let first: Option<Summary> = self.first(&summary(Height(0)), &summary(Height(u64::MAX)))?;
        Ok(first.ok_or_else(|| missing("every summary"))?.height())
    }
}
