//! One ordered keyspace of bytes, written in batches that a crash leaves whole or absent.
//!
//! ```
//! use tamandua_store::{Batch, MemoryStore, Store};
//!
//! let store = MemoryStore::new();
//! let mut batch = Batch::default();
//! batch.put(b"height", [7]);
//! store.write(batch)?;
//! assert_eq!(store.get(b"height")?, Some(vec![7]));
//! # Ok::<(), tamandua_store::StoreError>(())
//! ```

mod memory;
mod rocks;

use std::{ops::Bound, path::PathBuf};

pub use self::{
    memory::{Fault, MemoryStore},
    rocks::RocksStore,
};

/// Keys in the order of their bytes, each with a value.
pub trait Store: Send + Sync {
    /// The value of `key`.
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError>;

    /// Shows `visit` the entries in `range` (lowest bound first, whatever the direction) as of one moment.
    ///
    /// `visit` may read this store. It must not write to it, or wait for a thread that does.
    fn scan(
        &self,
        range: (Bound<&[u8]>, Bound<&[u8]>),
        direction: Direction,
        visit: &mut dyn FnMut(&[u8], &[u8]) -> Step,
    ) -> Result<(), StoreError>;

    /// Applies all of `batch` or none, and syncs it. After an error it is unknown which.
    fn write(&self, batch: Batch) -> Result<(), StoreError>;

    /// Keeps the keys whose first byte has the same upper half as `table` apart from all others, from now on, so
    /// that neither pays for the others' writes. There must be none yet, unless they are apart already.
    fn set_apart(&self, _table: u8) -> Result<(), StoreError> {
        Ok(())
    }

    /// [`write`](Self::write) for many new rows of several tables, in no order. The keys of each batch ascend, and
    /// have a first byte that is theirs alone.
    fn ingest(&self, tables: Vec<Batch>) -> Result<(), StoreError> {
        tables.into_iter().try_for_each(|batch| self.write(batch))
    }

    /// Deletes every key that starts with `table`, and frees its space.
    fn clear(&self, table: u8) -> Result<(), StoreError> {
        self.clear_range(&[table], &[table + 1])
    }

    /// Deletes the keys from `lowest` up to just before `beyond`. On disk that takes no longer if they are many.
    fn clear_range(&self, lowest: &[u8], beyond: &[u8]) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        let range = (Bound::Included(lowest), Bound::Excluded(beyond));
        self.scan(range, Direction::Forward, &mut |key, _| {
            batch.delete(key);
            Step::Next
        })?;
        self.write(batch)
    }
}

/// The order of a scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the lowest key up.
    Forward,
    /// From the highest key down.
    Backward,
}

impl Direction {
    /// Whether a scan that is at `key` has yet to reach `target`.
    fn is_ahead(self, target: &[u8], key: &[u8]) -> bool {
        match self {
            Self::Forward => target > key,
            Self::Backward => target < key,
        }
    }
}

/// Where a scan goes from an entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// To the next entry.
    Next,
    /// To this key, or the first beyond it in the scan's direction. A key that the scan has already reached
    /// means `Next`, so every scan ends.
    Seek(Vec<u8>),
    /// Nowhere.
    Stop,
}

/// Changes that are applied together, in the order that they were added.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    changes: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

impl Batch {
    /// Sets `key` to `value`.
    pub fn put(&mut self, key: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) {
        self.changes.push((key.into(), Some(value.into())));
    }

    /// Removes `key`, if it is there.
    pub fn delete(&mut self, key: impl Into<Vec<u8>>) {
        self.changes.push((key.into(), None));
    }

    /// Each key with its new value, or `None` if it goes.
    pub fn changes(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        self.changes.iter().map(|(key, value)| (&key[..], value.as_deref()))
    }

    /// Puts the changes in order of key. Those of one key keep their order.
    pub fn sort(&mut self) {
        self.changes.sort_by(|a, b| a.0.cmp(&b.0));
    }

    /// The number of changes.
    pub fn len(&self) -> usize {
        self.changes.len()
    }

    /// Whether there are no changes.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }
}

/// Why a store could not be opened, read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The store is already open for writing.
    #[error("the store in {} is in use; stop the other node that has this home", .0.display())]
    Locked(PathBuf),
    /// The database or the disk under it failed.
    #[error("the store in {} failed: {cause}", path.display())]
    Database {
        /// The store's folder.
        path: PathBuf,
        /// RocksDB's words.
        cause: String,
    },
    /// A [`Fault`] fired.
    #[error("the store failed: a fault was injected")]
    Injected,
}

/// A range that is not empty, as `lowest <= key < beyond`.
struct Span {
    lowest: Vec<u8>,
    beyond: Option<Vec<u8>>,
}

impl Span {
    fn new((start, end): (Bound<&[u8]>, Bound<&[u8]>)) -> Option<Self> {
        let lowest = match start {
            Bound::Included(key) => key.to_vec(),
            Bound::Excluded(key) => successor(key),
            Bound::Unbounded => Vec::new(),
        };
        let beyond = match end {
            Bound::Included(key) => Some(successor(key)),
            Bound::Excluded(key) => Some(key.to_vec()),
            Bound::Unbounded => None,
        };
        Self { lowest, beyond }.unless_empty()
    }

    /// What is left for a scan that seeks to `target`, which lies ahead of it.
    fn seek(self, target: Vec<u8>, direction: Direction) -> Option<Self> {
        match direction {
            Direction::Forward => Self { lowest: target, ..self },
            Direction::Backward => Self { beyond: Some(successor(&target)), ..self },
        }
        .unless_empty()
    }

    fn unless_empty(self) -> Option<Self> {
        self.beyond.as_ref().is_none_or(|beyond| self.lowest < *beyond).then_some(self)
    }
}

/// The lowest key above `key`.
fn successor(key: &[u8]) -> Vec<u8> {
    [key, &[0]].concat()
}
