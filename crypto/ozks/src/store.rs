//! Where a set's values are kept.
//!
//! An entry is written once and never changed, and the [`Tree`](crate::Tree) says which entries count. So a
//! prover can read a store that a later epoch is being written to.

use std::collections::HashMap;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

use crate::{Error, Leaf, MAX_VALUE_BYTES};

/// A leaf with the value that it commits to.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Entry {
    /// The leaf.
    pub leaf: Leaf,
    /// The value.
    #[borsh(deserialize_with = "codec::bounded_bytes::<_, MAX_VALUE_BYTES>")]
    pub value: Vec<u8>,
}

/// One set's entries.
pub trait Store {
    /// The entry for a version of `label`.
    fn get(&self, label: &[u8], version: u32) -> Result<Option<Entry>, Error>;
}

/// Entries in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(HashMap<(Vec<u8>, u32), Entry>);

impl MemoryStore {
    /// Keeps `entry` as a version of `label`.
    pub fn put(&mut self, label: &[u8], version: u32, entry: Entry) {
        self.0.insert((label.to_vec(), version), entry);
    }
}

impl Store for MemoryStore {
    fn get(&self, label: &[u8], version: u32) -> Result<Option<Entry>, Error> {
        Ok(self.0.get(&(label.to_vec(), version)).cloned())
    }
}
