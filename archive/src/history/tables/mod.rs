//! How the history lies in the store, after the replica's own tables.
//!
//! The newest state is stored plainly, and each block adds what it replaced. A reader of an earlier height takes the
//! newest row, and then looks for the first replacement after its height. So an account that nobody touches has no
//! history, and forgetting a block only deletes that block's rows.
//!
//! ```text
//! 0x10                           the earliest height, written once that state is whole
//! 0x10 ‖ 0x00                    while joining: the snapshot's height, and how many of its buckets are here
//! 0x10 ‖ 0x01                    while migrating from format 1: how far that has come
//! 0x15 ‖ height u64              the block's summary
//! 0x16 ‖ level ‖ index u64       a complete subtree of the summaries' history
//! 0x19 ‖ hash                    a blob
//! 0x1a ‖ height u64              the number of the block's receipts, if it has any
//! 0x1b ‖ bucket                  the checksum of its scalars, and the height of its last write
//! 0x21 to 0x2f                   the modules' indexes, each described in its file
//!
//! 0x30 ‖ key                     its index, the height of its slot's last write, its value and its successor
//! 0x40 ‖ index                   the key that is there
//!
//! 0x50 ‖ height ‖ page u32       128 of the block's transactions' ids
//! 0x51 ‖ height                  the block's receipts without their ids, if it has any
//! 0x52 ‖ height                  which rows of 0x60 to 0x62 the block wrote, if it wrote a slot
//! 0x53 ‖ height                  commitments as they were before the block, if it wrote a slot
//!
//! 0x60 ‖ index ‖ height          the value before that block wrote the slot
//! 0x61 ‖ index ‖ height          the key and the successor before it, if it changed either
//! 0x62 ‖ key ‖ height            the key's index before it, or none, if that changed; the key has its length first
//! 0x63 ‖ tag ‖ height ‖ place u32   nothing: the account signed that transaction, or was paid by it
//! 0x70 ‖ id's first 20 bytes     the height of the transaction's receipt
//! ```
//!
//! Numbers in keys are big-endian, and have five bytes unless marked. An account's tag is 12 bytes of its address's
//! hash. Tables that differ in their first digit are kept apart from 0x30 on, since they are written at very
//! different rates.

mod access;

use tamandua_dictionary::{Key, Slot, SlotIndex, Value};
use tamandua_ledger::{Address, Height, TxId};
use tamandua_primitives::codec::{self, Varint};
use tamandua_primitives::{Hash, history::NodeId};
use tamandua_store::Batch;

pub(super) use self::access::decode_next;
pub(crate) use self::access::{Tables, decode, missing};
use crate::ArchiveError;

pub(super) const EARLIEST: [u8; 1] = [0x10];
pub(super) const JOINING: [u8; 2] = [0x10, 0];
pub(super) const MIGRATING: [u8; 2] = [0x10, 1];
pub(super) const SUMMARIES: u8 = 0x15;
pub(super) const MARKS: u8 = 0x1b;
pub(super) const LIVE: u8 = 0x30;
pub(super) const KEYS: u8 = 0x40;
const IDS: u8 = 0x50;
pub(super) const OLD_COMMITMENTS: u8 = 0x53;
pub(super) const OLD_VALUES: u8 = 0x60;
pub(super) const OLD_LINKS: u8 = 0x61;
pub(super) const OLD_PLACES: u8 = 0x62;
const TRANSACTIONS: u8 = 0x70;
/// One of each group of tables that is kept apart.
pub(super) const APART: [u8; 5] = [LIVE, KEYS, IDS, OLD_VALUES, TRANSACTIONS];

/// Five bytes count a trillion keys, or 300 years of the shortest blocks. A larger number is only ever a bound.
fn number(number: u64) -> [u8; 5] {
    let [.., a, b, c, d, e] = number.min((1 << 40) - 1).to_be_bytes();
    [a, b, c, d, e]
}

/// The number that `key` ends with.
pub(super) fn last_number(key: &[u8]) -> Result<u64, ArchiveError> {
    let &[a, b, c, d, e] = key.last_chunk().ok_or_else(|| missing("a key's number"))?;
    Ok(u64::from_be_bytes([0, 0, 0, a, b, c, d, e]))
}

pub(super) fn row(table: u8, name: &[u8]) -> Vec<u8> {
    [&[table], name].concat()
}

/// What blocks replaced of one thing.
pub(super) struct Past(Vec<u8>);

impl Past {
    /// The key of what block `height` replaced.
    pub(super) fn at(&self, height: Height) -> Vec<u8> {
        [&self.0[..], &number(height.0)].concat()
    }
}

pub(super) fn old_value(index: SlotIndex) -> Past {
    Past(row(OLD_VALUES, &number(index.0)))
}

/// The parts of an old value's key.
pub(super) fn index_and_height(key: &[u8]) -> Result<(SlotIndex, Height), ArchiveError> {
    Ok((SlotIndex(last_number(&key[..key.len().saturating_sub(5)])?), Height(last_number(key)?)))
}

pub(super) fn old_link(index: SlotIndex) -> Past {
    Past(row(OLD_LINKS, &number(index.0)))
}

pub(super) fn old_place(key: &Key) -> Past {
    Past(row(OLD_PLACES, &codec::encode(key)))
}

pub(super) fn live(key: &[u8]) -> Vec<u8> {
    row(LIVE, key)
}

pub(super) fn key_at(index: SlotIndex) -> Vec<u8> {
    row(KEYS, &number(index.0))
}

pub(super) fn mark(bucket: u64) -> Vec<u8> {
    row(MARKS, &number(bucket))
}

pub(super) fn summary(height: Height) -> Vec<u8> {
    row(SUMMARIES, &height.0.to_be_bytes())
}

pub(super) fn history_node(node: NodeId) -> Vec<u8> {
    [&[0x16, node.level][..], &node.index.to_be_bytes()].concat()
}

pub(super) fn blob(hash: Hash) -> Vec<u8> {
    row(0x19, &hash.0)
}

pub(super) fn receipt_count(height: Height) -> Vec<u8> {
    row(0x1a, &height.0.to_be_bytes())
}

pub(super) fn ids(height: Height, page: u32) -> Vec<u8> {
    [&[IDS][..], &number(height.0), &page.to_be_bytes()].concat()
}

pub(super) fn receipts(height: Height) -> Vec<u8> {
    row(0x51, &number(height.0))
}

pub(super) fn written(height: Height) -> Vec<u8> {
    row(0x52, &number(height.0))
}

pub(super) fn old_commitments(height: Height) -> Vec<u8> {
    row(OLD_COMMITMENTS, &number(height.0))
}

pub(super) fn activity(address: &Address, height: Height, place: u32) -> Vec<u8> {
    let tag = Hash::of("tamandua/archive/activity", address);
    [&[0x63], &tag.0[..12], &number(height.0), &place.to_be_bytes()].concat()
}

pub(super) fn transaction(id: TxId) -> Vec<u8> {
    row(TRANSACTIONS, &id.0.0[..20])
}

/// A slot of the newest state.
pub(super) struct Live {
    pub(super) index: SlotIndex,
    pub(super) written: Height,
    pub(super) slot: Slot,
}

impl Live {
    pub(super) fn put(slot: &Slot, index: SlotIndex, written: Height, batch: &mut Batch) {
        let mut row = Vec::with_capacity(96);
        borsh::to_writer(&mut row, &(Varint(index.0), Varint(written.0), &slot.value, &slot.next))
            .expect("writing to memory cannot fail");
        batch.put(live(&slot.key), row);
    }

    pub(super) fn read(key: Key, row: &[u8]) -> Result<Self, ArchiveError> {
        let (Varint(index), Varint(written), value, next): (_, _, Value, _) = decode(row)?;
        Ok(Self { index: SlotIndex(index), written: Height(written), slot: Slot { key, value, next } })
    }
}
