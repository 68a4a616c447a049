//! How a validator's state lies in the store. Numbers in keys are big-endian.
//!
//! ```text
//! 0x00           format u32 ‖ genesis hash ‖ role u8
//! 0x01           app hash ‖ rules
//! 0x02 ‖ bucket  commitment
//! 0x03 ‖ index   a slot of the tail
//! 0x04 ‖ height  a block record of the window
//! 0x10 and up    the extension's
//! ```
//!
//! Each block is one atomic, synced batch, written at Commit. After a crash the store is at some whole
//! height, and the engine replays the blocks past it. Loading checks everything against the stored app hash.

use std::ops::Bound;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Digest, SlotIndex};
use tamandua_ledger::{BlockRecord, Genesis, Ledger, Rules, Snapshot};
use tamandua_primitives::{Hash, codec};

use super::ReplicaError;
use crate::store::{Batch, Direction, Step, Store};

const FORMAT: u32 = 1;

const IDENTITY: u8 = 0;
const HEAD: u8 = 1;
const COMMITMENTS: u8 = 2;
const TAIL: u8 = 3;
const WINDOW: u8 = 4;

#[derive(Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(super) enum Role {
    Validator,
    Archive,
}

fn key(table: u8, number: u64) -> Vec<u8> {
    [&[table][..], &number.to_be_bytes()].concat()
}

fn decode<T: BorshDeserialize>(bytes: &[u8]) -> Result<T, ReplicaError> {
    codec::decode(bytes, bytes.len()).map_err(|error| ReplicaError::Damaged(error.to_string()))
}

/// The ledger in `store`. An empty store gets the genesis state; any other is only read.
pub(super) fn open(store: &dyn Store, genesis: &Genesis, role: Role) -> Result<Ledger, ReplicaError> {
    let given = genesis.chain().hash;
    let Some(identity) = store.get(&[IDENTITY])? else {
        let mut is_empty = true;
        store.scan((Bound::Unbounded, Bound::Unbounded), Direction::Forward, &mut |_, _| {
            is_empty = false;
            Step::Stop
        })?;
        if !is_empty {
            return Err(ReplicaError::Damaged("it does not say which chain it is for".into()));
        }
        let ledger = Ledger::genesis(genesis).map_err(ReplicaError::Genesis)?;
        let mut batch = snapshot_batch(&ledger, genesis.snapshot());
        batch.put([IDENTITY], codec::encode(&(FORMAT, given, role)));
        store.write(batch)?;
        return Ok(ledger);
    };
    match identity.first_chunk().map(|format| u32::from_le_bytes(*format)) {
        Some(format) if format > FORMAT => return Err(ReplicaError::NewerFormat(format)),
        _ => {}
    }
    match decode::<(u32, Hash, Role)>(&identity)? {
        (_, stored, _) if stored != given => Err(ReplicaError::WrongGenesis { stored, given }),
        (_, _, Role::Archive) if role != Role::Archive => Err(ReplicaError::WrongRole("an archive")),
        (_, _, Role::Validator) if role != Role::Validator => Err(ReplicaError::WrongRole("a validator")),
        _ => {
            let (snapshot, app_hash) = read_snapshot(store)?;
            let ledger = Ledger::restore(genesis.chain().clone(), snapshot, app_hash)
                .map_err(|e| ReplicaError::Damaged(e.to_string()))?;
            ledger.check_version()?;
            Ok(ledger)
        }
    }
}

/// All that a validator's store holds, with its app hash. Nothing may write to the store meanwhile.
pub fn read_snapshot(store: &dyn Store) -> Result<(Snapshot, Hash), ReplicaError> {
    let (app_hash, rules) = read_head(store)?;
    let (commitments, tail, window) =
        (table(store, COMMITMENTS)?, table(store, TAIL)?, table(store, WINDOW)?);
    Ok((Snapshot { rules, commitments, tail, window }, app_hash))
}

pub(super) fn read_head(store: &dyn Store) -> Result<(Hash, Rules), ReplicaError> {
    decode(&store.get(&[HEAD])?.ok_or(ReplicaError::Damaged("its latest height is missing".into()))?)
}

fn table<T: BorshDeserialize>(store: &dyn Store, table: u8) -> Result<Vec<T>, ReplicaError> {
    let mut rows = Vec::new();
    store.scan(
        (Bound::Included(&[table]), Bound::Excluded(&[table + 1])),
        Direction::Forward,
        &mut |_, row| {
            rows.push(decode(row));
            Step::Next
        },
    )?;
    rows.into_iter().collect()
}

fn head_batch(ledger: &Ledger) -> Batch {
    let mut batch = Batch::default();
    batch.put([HEAD], codec::encode(&(ledger.app_hash(), ledger.rules())));
    batch
}

fn tail_start(ledger: &Ledger, digest: &Digest) -> u64 {
    SlotIndex::first_of(digest.tail_start, ledger.chain().params.bucket_size()).0
}

fn snapshot_batch(ledger: &Ledger, snapshot: &Snapshot) -> Batch {
    let mut batch = head_batch(ledger);
    for (commitment, bucket) in snapshot.commitments.iter().zip(0..) {
        batch.put(key(COMMITMENTS, bucket), commitment.0);
    }
    for (slot, index) in snapshot.tail.iter().zip(tail_start(ledger, &ledger.summary().dictionary)..) {
        batch.put(key(TAIL, index), codec::encode(slot));
    }
    for record in &snapshot.window {
        batch.put(key(WINDOW, record.summary.height().0), codec::encode(record));
    }
    batch
}

/// The writes that take a store from `before` to `ledger`, which has just executed `record`.
pub(super) fn block_batch(ledger: &Ledger, before: &Digest, record: &BlockRecord) -> Batch {
    let (dictionary, mut batch) = (ledger.dictionary(), head_batch(ledger));
    for &(bucket, _) in &record.changes.old_commitments {
        match dictionary.commitment(bucket) {
            Some(commitment) => batch.put(key(COMMITMENTS, bucket), commitment.0),
            None => batch.delete(key(COMMITMENTS, bucket)),
        }
    }

    // The tail changes where it was written, and where its start moved across.
    let (old_start, new_start) = (tail_start(ledger, before), tail_start(ledger, dictionary.digest()));
    let (low, high) = (old_start.min(new_start), old_start.max(new_start));
    let written = record.changes.writes.iter().map(|write| write.index.0).filter(|&index| index >= high);
    for index in (low..high).chain(written) {
        match dictionary.tail_slot(SlotIndex(index)) {
            Some(slot) => batch.put(key(TAIL, index), codec::encode(slot)),
            None => batch.delete(key(TAIL, index)),
        }
    }

    batch.put(key(WINDOW, ledger.height().0), codec::encode(record));
    if let Some(expired) = dictionary.params().window_start(ledger.height()).0.checked_sub(1) {
        batch.delete(key(WINDOW, expired));
    }
    batch
}
