//! How the history lies in the store, after the replica's own tables. Numbers in keys are big-endian, and
//! `!height` is inverted, so that a forward seek finds the newest version up to a height.
//!
//! ```text
//! 0x10                      the earliest height, written once that state is whole
//! 0x10 ‖ 0x00               while joining: the snapshot's height, and how many of its buckets are here
//! 0x11 ‖ index ‖ !height    the slot that was written there
//! 0x12 ‖ key ‖ !height      the index that the key came to, or none if it went; the key has its length first
//! 0x13 ‖ key                a live key's index, and the height of its slot's last write
//! 0x14 ‖ bucket ‖ !height   the new commitment, and each changed position with its old and new scalar
//! 0x15 ‖ height             the block's summary
//! 0x16 ‖ level ‖ index      a complete subtree of the summaries' history
//! 0x17 ‖ height             the block's receipts, if it has any
//! 0x18 ‖ id                 the height of the transaction's receipt
//! 0x19 ‖ hash               a blob
//! 0x1a ‖ height             the number of the block's receipts, if it has any
//! 0x20 ‖ address ‖ height ‖ id   nothing: the account signed that transaction, or was paid by it
//! 0x21 and on               the modules' indexes, each described in its file
//! ```

use std::{ops::Bound, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Key, SlotIndex};
use tamandua_ledger::{Address, Height, TxId};
use tamandua_primitives::history::NodeId;
use tamandua_primitives::vector::{Point, Scalar};
use tamandua_primitives::{Hash, codec};
use tamandua_replica::store::{Batch, Direction, Step, Store};

use crate::ArchiveError;

pub(super) const EARLIEST: [u8; 1] = [0x10];
pub(super) const JOINING: [u8; 2] = [0x10, 0];

fn row(table: u8, name: &[u8]) -> Vec<u8> {
    [&[table], name].concat()
}

/// The versions of one thing.
pub(super) struct Versions(Vec<u8>);

impl Versions {
    /// The key of the version written at `height`.
    pub(super) fn at(&self, height: Height) -> Vec<u8> {
        [&self.0[..], &(!height.0).to_be_bytes()].concat()
    }

    /// The number in the key of a slot's or a bucket's version, and the version's height.
    pub(super) fn split(key: &[u8]) -> Result<(u64, Height), ArchiveError> {
        match key.get(1..).map(<[u8]>::as_chunks) {
            Some((&[number, height], [])) => {
                Ok((u64::from_be_bytes(number), Height(!u64::from_be_bytes(height))))
            }
            _ => Err(ArchiveError::Damaged(format!("a key has {} bytes", key.len()))),
        }
    }
}

pub(super) fn slot(index: SlotIndex) -> Versions {
    Versions(row(0x11, &index.0.to_be_bytes()))
}

pub(super) fn place(key: &Key) -> Versions {
    Versions(row(0x12, &codec::encode(key)))
}

pub(super) fn live(key: &[u8]) -> Vec<u8> {
    row(0x13, key)
}

pub(super) fn bucket(bucket: u64) -> Versions {
    Versions(row(0x14, &bucket.to_be_bytes()))
}

pub(super) fn summary(height: Height) -> Vec<u8> {
    row(0x15, &height.0.to_be_bytes())
}

pub(super) fn history_node(node: NodeId) -> Vec<u8> {
    [&[0x16, node.level][..], &node.index.to_be_bytes()].concat()
}

pub(super) fn receipts(height: Height) -> Vec<u8> {
    row(0x17, &height.0.to_be_bytes())
}

pub(super) fn receipt_count(height: Height) -> Vec<u8> {
    row(0x1a, &height.0.to_be_bytes())
}

pub(super) fn transaction(id: TxId) -> Vec<u8> {
    row(0x18, &id.0.0)
}

pub(super) fn activity(address: &Address, height: Height, id: TxId) -> Vec<u8> {
    [&[0x20][..], &address.0.0, &height.0.to_be_bytes(), &id.0.0].concat()
}

pub(super) fn blob(hash: Hash) -> Vec<u8> {
    row(0x19, &hash.0)
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct Live {
    pub(super) index: SlotIndex,
    pub(super) written: Height,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct BucketChange {
    pub(super) commitment: Point,
    /// Position, old scalar, new scalar.
    pub(super) scalars: Vec<(u16, Scalar, Scalar)>,
}

pub(crate) fn decode<T: BorshDeserialize>(bytes: &[u8]) -> Result<T, ArchiveError> {
    codec::decode(bytes, bytes.len()).map_err(|error| ArchiveError::Damaged(error.to_string()))
}

/// Decodes the start of `bytes`, and moves past it.
pub(super) fn decode_next<T: BorshDeserialize>(bytes: &mut &[u8]) -> Result<T, ArchiveError> {
    T::deserialize(bytes).map_err(|error| ArchiveError::Damaged(error.to_string()))
}

pub(crate) fn missing(what: &str) -> ArchiveError {
    ArchiveError::Damaged(format!("{what} is missing"))
}

/// The store, with decoding.
pub(crate) struct Tables(Arc<dyn Store>);

impl Tables {
    pub(super) fn new(store: Arc<dyn Store>) -> Self {
        Self(store)
    }

    pub(crate) fn write(&self, batch: Batch) -> Result<(), ArchiveError> {
        Ok(self.0.write(batch)?)
    }

    pub(crate) fn bytes(&self, key: &[u8]) -> Result<Option<Vec<u8>>, ArchiveError> {
        Ok(self.0.get(key)?)
    }

    pub(super) fn get<T: BorshDeserialize>(&self, key: &[u8]) -> Result<Option<T>, ArchiveError> {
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

    /// The newest version up to `height`.
    pub(super) fn version<T: BorshDeserialize>(
        &self,
        of: &Versions,
        height: Height,
    ) -> Result<Option<T>, ArchiveError> {
        let mut found = None;
        self.scan((&of.at(height), Bound::Included(&of.at(Height(0)))), Direction::Forward, |_, value| {
            found = Some(decode(value)?);
            Ok(Step::Stop)
        })?;
        Ok(found)
    }

    /// The newest version up to `height` of each of the consecutive slots or buckets `first..end`.
    pub(super) fn versions<T>(
        &self,
        of: impl Fn(u64) -> Versions,
        (first, end): (u64, u64),
        height: Height,
        read: impl Fn(&[u8]) -> Result<T, ArchiveError>,
    ) -> Result<Vec<T>, ArchiveError> {
        let mut found = Vec::new();
        let beyond = of(end).at(Height(u64::MAX));
        self.scan((&of(first).at(height), Bound::Excluded(&beyond)), Direction::Forward, |key, value| {
            let (number, written) = Versions::split(key)?;
            let wanted = first + found.len() as u64;
            if number == wanted && written <= height {
                found.push(read(value)?);
                // Most rows have one version, and a step is cheaper than a seek.
                return Ok(Step::Next);
            }
            Ok(if number > wanted { Step::Stop } else { Step::Seek(of(wanted).at(height)) })
        })?;
        if found.len() as u64 == end - first { Ok(found) } else { Err(missing("a slot or a commitment")) }
    }
}
