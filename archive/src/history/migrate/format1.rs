//! Reading an archive's tables of format 1. Numbers in keys have eight bytes, and `!height` is inverted, so that a
//! forward seek finds the newest version up to a height.
//!
//! ```text
//! 0x11 ‖ index ‖ !height         the slot that was written there
//! 0x14 ‖ bucket ‖ !height        the new commitment, and each changed position with its old and new scalar
//! 0x17 ‖ height                  the block's receipts, if it has any
//! 0x12, 0x13, 0x18, 0x20         indexes, which are made again from those
//! ```
//!
//! Its other tables are the same in format 2.

use std::collections::BTreeMap;
use std::{ops::Bound, sync::Arc};

use borsh::BorshDeserialize;
use tamandua_dictionary::{Slot, SlotIndex};
use tamandua_ledger::{Height, Receipt};
use tamandua_primitives::vector::{Point, Scalar};
use tamandua_store::{Direction, Step};

use crate::ArchiveError;
use crate::history::tables::{Tables, decode, missing, row};

const SLOTS: u8 = 0x11;
const BUCKETS: u8 = 0x14;
const RECEIPTS: u8 = 0x17;
/// The tables that format 2 does not have.
pub(super) const TABLES: [u8; 7] = [SLOTS, 0x12, 0x13, BUCKETS, RECEIPTS, 0x18, 0x20];
/// About how many writes are in memory at once.
const WRITES_AT_ONCE: usize = 1 << 20;

#[derive(BorshDeserialize)]
pub(super) struct BucketChange {
    pub(super) commitment: Point,
    /// Position, old scalar, new scalar.
    pub(super) scalars: Vec<(u16, Scalar, Scalar)>,
}

/// Each block's changes, in order of bucket.
type ByHeight = BTreeMap<Height, Vec<(u64, BucketChange)>>;

fn version(table: u8, number: u64, height: Height) -> Vec<u8> {
    row(table, &[number.to_be_bytes(), (!height.0).to_be_bytes()].concat())
}

fn split(key: &[u8]) -> Result<(u64, Height), ArchiveError> {
    match key.get(1..).map(<[u8]>::as_chunks) {
        Some((&[number, height], [])) => {
            Ok((u64::from_be_bytes(number), Height(!u64::from_be_bytes(height))))
        }
        _ => Err(ArchiveError::Damaged(format!("a key has {} bytes", key.len()))),
    }
}

pub(super) struct Format1<'a>(pub(super) &'a Tables);

impl Format1<'_> {
    pub(super) fn receipts(&self, height: Height) -> Result<Vec<Receipt>, ArchiveError> {
        Ok(self.0.get(&row(RECEIPTS, &height.0.to_be_bytes()))?.unwrap_or_default())
    }

    pub(super) fn slot(&self, index: SlotIndex, height: Height) -> Result<Arc<Slot>, ArchiveError> {
        let found = self.0.first(&version(SLOTS, index.0, height), &version(SLOTS, index.0, Height(0)))?;
        found.ok_or_else(|| missing("a slot"))
    }

    /// The slots `first..end` at `height`.
    pub(super) fn slots(&self, first: u64, end: u64, height: Height) -> Result<Vec<Arc<Slot>>, ArchiveError> {
        self.versions(SLOTS, (first, end), height, decode)
    }

    /// The commitments of the first `buckets` at `height`.
    pub(super) fn commitments(&self, buckets: u64, height: Height) -> Result<Vec<Point>, ArchiveError> {
        self.versions(BUCKETS, (0, buckets), height, |row| Ok(decode::<BucketChange>(row)?.commitment))
    }

    fn versions<T>(
        &self,
        table: u8,
        (first, end): (u64, u64),
        height: Height,
        read: impl Fn(&[u8]) -> Result<T, ArchiveError>,
    ) -> Result<Vec<T>, ArchiveError> {
        let (low, beyond, mut found) =
            (version(table, first, height), version(table, end, Height(u64::MAX)), Vec::new());
        self.0.scan((&low, Bound::Excluded(&beyond)), Direction::Forward, |key, value| {
            let ((number, written), wanted) = (split(key)?, first + found.len() as u64);
            if number == wanted && written <= height {
                found.push(read(value)?);
                // Most rows have one version, and a step is cheaper than a seek.
                return Ok(Step::Next);
            }
            Ok(if number > wanted { Step::Stop } else { Step::Seek(version(table, wanted, height)) })
        })?;
        if found.len() as u64 == end - first { Ok(found) } else { Err(missing("a slot or a commitment")) }
    }

    /// The changes of the blocks from `first` to the height that it gives: `last`, or as far as fits in memory.
    pub(super) fn changes(
        &self,
        first: Height,
        mut last: Height,
    ) -> Result<(ByHeight, Height), ArchiveError> {
        let (mut blocks, mut writes) = (ByHeight::new(), 0);
        // Backward is oldest first within a bucket, so a bucket with a long history is left as soon as memory is full.
        self.0.scan_table(BUCKETS, Direction::Backward, |key, row| {
            let (bucket, height) = split(key)?;
            if height < first {
                return Ok(Step::Seek(version(BUCKETS, bucket, first)));
            }
            if height > last {
                return Ok(bucket
                    .checked_sub(1)
                    .map_or(Step::Stop, |next| Step::Seek(version(BUCKETS, next, first))));
            }
            let change: BucketChange = decode(row)?;
            writes += change.scalars.len();
            blocks.entry(height).or_default().push((bucket, change));
            while writes > WRITES_AT_ONCE && blocks.len() > 1 {
                let (height, dropped) = blocks.pop_last().expect("there are two");
                writes -= dropped.iter().map(|(_, change)| change.scalars.len()).sum::<usize>();
                last = height.minus(1);
            }
            Ok(Step::Next)
        })?;
        blocks.values_mut().for_each(|changes| changes.reverse());
        Ok((blocks, last))
    }
}
