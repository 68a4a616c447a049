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
use tamandua_ledger::{BlockRecord, Genesis, Height, Ledger, Rules, Snapshot, SnapshotError};
use tamandua_primitives::{Hash, codec};

use super::ReplicaError;
use tamandua_store::{Batch, Direction, Step, Store};

const IDENTITY: u8 = 0;
const HEAD: u8 = 1;
pub(super) const COMMITMENTS: u8 = 2;
pub(super) const TAIL: u8 = 3;
pub(super) const WINDOW: u8 = 4;

/// The kind of node that a store was made by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Role {
    /// A replica alone.
    Validator,
    /// A replica with an [`Extension`](super::Extension).
    Archive,
}

impl Role {
    /// The format of its stores. The tables above are the same in both.
    fn format(self) -> u32 {
        match self {
            Self::Validator => 1,
            Self::Archive => 2,
        }
    }
}

/// The format of `store`, unless it is empty.
pub fn format_of(store: &dyn Store) -> Result<Option<u32>, ReplicaError> {
    Ok(store.get(&[IDENTITY])?.and_then(|identity| Some(u32::from_le_bytes(*identity.first_chunk()?))))
}

/// Adds the write that makes a store one of `role`'s present format, for the chain with this genesis hash.
pub fn put_identity(chain: Hash, role: Role, batch: &mut Batch) {
    batch.put([IDENTITY], codec::encode(&(role.format(), chain, role)));
}

pub(super) fn key(table: u8, number: u64) -> Vec<u8> {
    [&[table][..], &number.to_be_bytes()].concat()
}

fn decode<T: BorshDeserialize>(bytes: &[u8]) -> Result<T, ReplicaError> {
    codec::decode(bytes, bytes.len()).map_err(|error| ReplicaError::Damaged(error.to_string()))
}

/// The ledger in `store`. An empty store gets the genesis state; any other is only read.
pub(super) fn open(store: &dyn Store, genesis: &Genesis, role: Role) -> Result<Ledger, ReplicaError> {
    if let Some(ledger) = inspect(store, genesis, role)? {
        ledger.check_version()?;
        return Ok(ledger);
    }
    let ledger = Ledger::genesis(genesis).map_err(ReplicaError::Genesis)?;
    let mut batch = replacing_batch(store, &ledger, genesis.snapshot())?;
    put_identity(genesis.chain().hash, role, &mut batch);
    store.write(batch)?;
    Ok(ledger)
}

/// The ledger in `store`, checked against its app hash, or `None` if the store is empty. It writes nothing.
pub fn inspect(store: &dyn Store, genesis: &Genesis, role: Role) -> Result<Option<Ledger>, ReplicaError> {
    let Some(identity) = store.get(&[IDENTITY])? else {
        let mut found = Ok(None);
        store.scan((Bound::Unbounded, Bound::Unbounded), Direction::Forward, &mut |_, _| {
            found = Err(ReplicaError::Damaged("it does not say which chain it is for".into()));
            Step::Stop
        })?;
        return found;
    };
    if let Some(format) = format_of(store)?.filter(|&format| format > Role::Archive.format()) {
        return Err(ReplicaError::NewerFormat(format));
    }
    let given = genesis.chain().hash;
    match decode::<(u32, Hash, Role)>(&identity)? {
        (_, stored, _) if stored != given => Err(ReplicaError::WrongGenesis { stored, given }),
        (_, _, Role::Archive) if role != Role::Archive => Err(ReplicaError::WrongRole("an archive")),
        (_, _, Role::Validator) if role != Role::Validator => Err(ReplicaError::WrongRole("a validator")),
        (format, ..) if format > role.format() => Err(ReplicaError::NewerFormat(format)),
        _ => {
            let (snapshot, app_hash) = read_snapshot(store)?;
            let ledger = Ledger::restore(genesis.chain().clone(), snapshot, app_hash);
            ledger.map(Some).map_err(|error| match error {
                SnapshotError::Version(version) => ReplicaError::NewerProtocol(version),
                other => ReplicaError::Damaged(other.to_string()),
            })
        }
    }
}

/// Shows `visit` every row of the state. It is one scan, so they are of one height even while blocks go on.
fn scan_state(
    store: &dyn Store,
    mut visit: impl FnMut(&[u8], &[u8]) -> Result<(), ReplicaError>,
) -> Result<(), ReplicaError> {
    let mut result = Ok(());
    store.scan(
        (Bound::Included(&[HEAD]), Bound::Excluded(&[WINDOW + 1])),
        Direction::Forward,
        &mut |key, row| {
            result = visit(key, row);
            if result.is_ok() { Step::Next } else { Step::Stop }
        },
    )?;
    result
}

/// All that a validator's store holds, with its app hash.
pub fn read_snapshot(store: &dyn Store) -> Result<(Snapshot, Hash), ReplicaError> {
    let (mut head, mut commitments, mut tail, mut window) = (None, Vec::new(), Vec::new(), Vec::new());
    scan_state(store, |key, row| match key.first() {
        Some(&COMMITMENTS) => decode(row).map(|commitment| commitments.push(commitment)),
        Some(&TAIL) => decode(row).map(|slot| tail.push(slot)),
        Some(&WINDOW) => decode(row).map(|record| window.push(record)),
        _ => decode::<(Hash, Rules)>(row).map(|row| head = Some(row)),
    })?;
    let (app_hash, rules) = head.ok_or(ReplicaError::Damaged("its latest height is missing".into()))?;
    Ok((Snapshot { rules, commitments, tail, window }, app_hash))
}

/// The height and the encoding of [`read_snapshot`]'s. Decoded, it would take several times the memory.
pub(super) fn encoded_snapshot(store: &dyn Store) -> Result<(Height, Vec<u8>), ReplicaError> {
    let (mut bytes, mut last_key) = (Vec::new(), Vec::new());
    // Each of the three lists starts with its count, which is known only at its end.
    let (mut lists, mut counts) =
        ([COMMITMENTS, TAIL, WINDOW].into_iter().peekable(), Vec::<(usize, u32)>::new());
    scan_state(store, |key, row| {
        while lists.next_if(|list| key.first().is_some_and(|table| list <= table)).is_some() {
            counts.push((bytes.len(), 0));
            bytes.extend([0; 4]);
        }
        match counts.last_mut() {
            Some((_, count)) => {
                *count += 1;
                bytes.extend_from_slice(row);
            }
            None => bytes.extend(codec::encode(&decode::<(Hash, Rules)>(row)?.1)),
        }
        key.clone_into(&mut last_key);
        Ok(())
    })?;
    counts
        .into_iter()
        .for_each(|(place, count)| bytes[place..place + 4].copy_from_slice(&count.to_le_bytes()));
    let height =
        last_key.strip_prefix(&[WINDOW]).and_then(|height| height.try_into().ok()).map(u64::from_be_bytes);
    Ok((Height(height.ok_or(ReplicaError::Damaged("its window is missing".into()))?), bytes))
}

pub(super) fn read_head(store: &dyn Store) -> Result<(Hash, Rules), ReplicaError> {
    decode(&store.get(&[HEAD])?.ok_or(ReplicaError::Damaged("its latest height is missing".into()))?)
}

fn put_head(ledger: &Ledger, batch: &mut Batch) {
    batch.put([HEAD], codec::encode(&(ledger.app_hash(), ledger.rules())));
}

fn tail_start(ledger: &Ledger, digest: &Digest) -> u64 {
    SlotIndex::first_of(digest.tail_start, ledger.chain().params.bucket_size()).0
}

/// The writes that replace whatever state `store` has with `snapshot`, which `ledger` was restored from.
pub(super) fn replacing_batch(
    store: &dyn Store,
    ledger: &Ledger,
    snapshot: &Snapshot,
) -> Result<Batch, ReplicaError> {
    let mut batch = Batch::default();
    scan_state(store, |key, _| {
        batch.delete(key);
        Ok(())
    })?;
    put_head(ledger, &mut batch);
    for (commitment, bucket) in snapshot.commitments.iter().zip(0..) {
        batch.put(key(COMMITMENTS, bucket), commitment.0);
    }
    for (slot, index) in snapshot.tail.iter().zip(tail_start(ledger, &ledger.summary().dictionary)..) {
        batch.put(key(TAIL, index), codec::encode(slot));
    }
    for record in &snapshot.window {
        batch.put(key(WINDOW, record.summary.height().0), codec::encode(record));
    }
    Ok(batch)
}

/// The writes that take a store from `before` to `ledger`, which has just executed `record`.
pub(super) fn block_batch(ledger: &Ledger, before: &Digest, record: &BlockRecord) -> Batch {
    let (dictionary, mut batch) = (ledger.dictionary(), Batch::default());
    put_head(ledger, &mut batch);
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
