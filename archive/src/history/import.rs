//! An archive's first state: the genesis accounts, or the buckets behind a snapshot.
//!
//! Only checked buckets are written, then their count, and with the last count the mark that the state is whole. So
//! one that is cut short goes on from the last count, and at worst writes some rows again as they were.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tamandua_dictionary::{CommitmentTree, Slot, SlotIndex, genesis_buckets};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Genesis, Height, Ledger, Snapshot, blob_hash};
use tamandua_os::files::FileError;
use tamandua_os::progress;
use tamandua_primitives::codec::encode;
use tamandua_primitives::vector::{Commitment, Evidence, Kzg, Scalar, VectorCommitment};
use tamandua_store::{Batch, Direction, Step};

use super::History;
use super::tables::{self, Live};
use super::write::put_record;
use crate::ArchiveError;

/// About how many slots are checked and written at a time.
pub(crate) const CHUNK_SLOTS: usize = 1 << 18;

/// One bucket's slots.
pub(crate) type Slots = Vec<Arc<Slot>>;

/// How far the buckets of a first state have come.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub(crate) struct Joining {
    pub(crate) height: Height,
    pub(crate) buckets: u64,
    pub(crate) stored: u64,
}

/// Consecutive buckets, each the preimage of its commitment.
pub(crate) struct Checked {
    first: u64,
    pub(crate) buckets: Vec<Slots>,
    preimages: Vec<Evidence>,
}

impl Checked {
    /// `buckets`, if there are any and they are those of `tree` from `first` on.
    pub(super) fn new(scheme: &Kzg, tree: &CommitmentTree, first: u64, buckets: Vec<Slots>) -> Option<Self> {
        let points = (first..).take(buckets.len()).map(|bucket| tree.get(bucket).copied());
        let commitments = Commitment::from_points(&points.collect::<Option<Vec<_>>>()?).ok()?;
        let preimage = |(slots, commitment): (&Slots, Commitment)| Evidence::Preimage {
            commitment,
            values: slots.iter().map(|slot| slot.scalar()).collect(),
        };
        let preimages: Vec<_> = buckets.par_iter().zip(commitments).map(preimage).collect();
        let holds = !buckets.is_empty() && scheme.verify_batch(&Vec::from_iter(&preimages));
        holds.then_some(Self { first, buckets, preimages })
    }

    /// Each bucket's scalars.
    pub(super) fn scalars(&self) -> impl Iterator<Item = &[Scalar]> {
        self.preimages.iter().filter_map(|evidence| match evidence {
            Evidence::Preimage { values, .. } => Some(&values[..]),
            _ => None,
        })
    }
}

impl History {
    pub(crate) fn joining(&self) -> Result<Option<Joining>, ArchiveError> {
        self.tables.get(&tables::JOINING)
    }

    /// Starts over from a verified `snapshot`, which `ledger` is restored from.
    pub(crate) fn restore(
        &self,
        ledger: &Ledger,
        snapshot: &Snapshot,
        batch: &mut Batch,
    ) -> Result<(), ArchiveError> {
        self.begin(snapshot, batch)?;
        self.commitments.recent.push(ledger);
        Ok(())
    }

    /// Adds the rows that a verified snapshot gives: all of its height but the slots.
    fn begin(&self, snapshot: &Snapshot, batch: &mut Batch) -> Result<Joining, ArchiveError> {
        let mut has_slots = false;
        self.tables.scan_table(tables::LIVE, Direction::Forward, |_, _| {
            has_slots = true;
            Ok(Step::Stop)
        })?;
        if has_slots {
            return Err(ArchiveError::HasHistory);
        }
        let (Some(first), Some(last)) = (snapshot.window.first(), snapshot.window.last()) else {
            return Err(tables::missing("the snapshot's window"));
        };
        first.history.peaks().for_each(|(node, hash)| batch.put(tables::history_node(node), hash.0));
        snapshot.window.iter().for_each(|record| put_record(record, batch));
        let joining =
            Joining { height: last.summary.height(), buckets: snapshot.commitments.len() as u64, stored: 0 };
        batch.put(tables::JOINING, encode(&joining));
        Ok(joining)
    }

    /// `buckets`, if they are the next ones of `joining`.
    pub(crate) fn check_next(&self, scheme: &Kzg, joining: &Joining, buckets: Vec<Slots>) -> Option<Checked> {
        Checked::new(scheme, &self.commitments.recent.from(joining.height)?.1, joining.stored, buckets)
    }

    pub(crate) fn store_next(&self, joining: &mut Joining, next: &Checked) -> Result<(), ArchiveError> {
        let mut batch = self.store_buckets(next, joining.height)?;
        joining.stored += next.buckets.len() as u64;
        if joining.stored < joining.buckets {
            batch.put(tables::JOINING, encode(joining));
        } else {
            batch.delete(tables::JOINING);
            batch.put(tables::EARLIEST, encode(&joining.height));
        }
        self.tables.write(batch)?;
        progress::report("loading the state", joining.stored, joining.buckets);
        self.resume(joining.height).map(drop)
    }

    /// Writes the slots of the next buckets of a first state. Gives the rows that must go with their count.
    pub(super) fn store_buckets(&self, next: &Checked, height: Height) -> Result<Batch, ArchiveError> {
        let first = SlotIndex::first_of(next.first, self.bucket_size).0;
        let slots = || next.buckets.iter().flatten().zip((first..).map(SlotIndex));
        let rows = |put: &(dyn Fn(&Slot, SlotIndex, &mut Batch) + Sync)| {
            let mut batch = Batch::default();
            slots().for_each(|(slot, index)| put(slot, index, &mut batch));
            batch.sort();
            batch
        };
        let (live, keys) = rayon::join(
            || rows(&|slot, index, batch| Live::put(slot, index, height, batch)),
            || rows(&|slot, index, batch| batch.put(tables::key_at(index), encode(&slot.key))),
        );
        self.tables.store().ingest(vec![live, keys])?;
        let mut batch = Batch::default();
        next.scalars().for_each(|scalars| self.scalars.push(scalars, height, &mut batch));
        Ok(batch)
    }

    pub(crate) fn store_blob(&self, blob: Vec<u8>) -> Result<(), ArchiveError> {
        let mut batch = Batch::default();
        batch.put(tables::blob(blob_hash(&blob)), blob);
        self.tables.write(batch)
    }

    pub(crate) fn import(
        &self,
        genesis: &Genesis,
        accounts: impl IntoIterator<Item = Result<(Address, Amount), FileError>>,
    ) -> Result<(), ArchiveError> {
        tracing::info!(accounts = genesis.accounts(), "loading the genesis accounts");
        let mut unreadable = None;
        let entries =
            accounts.into_iter().map_while(|account| account.map_err(|error| unreadable = Some(error)).ok());
        let result = self.import_buckets(genesis, entries);
        unreadable.map_or(result, |error| Err(error.into()))
    }

    /// How far the buckets of `genesis` have come, which may be nowhere yet.
    pub(crate) fn begin_genesis(&self, genesis: &Genesis) -> Result<Joining, ArchiveError> {
        if let Some(joining) = self.joining()? {
            return Ok(joining);
        }
        let mut batch = Batch::default();
        let joining = self.begin(genesis.snapshot(), &mut batch)?;
        self.tables.write(batch).map(|()| joining)
    }

    fn import_buckets(
        &self,
        genesis: &Genesis,
        accounts: impl Iterator<Item = (Address, Amount)>,
    ) -> Result<(), ArchiveError> {
        let mut joining = self.begin_genesis(genesis)?;
        let entries = accounts.map(|(address, balance)| bank::account_entry(&address, balance));
        let mut buckets = genesis_buckets(entries, self.bucket_size).skip(joining.stored as usize);
        while joining.stored < joining.buckets {
            let chunk = buckets.by_ref().take(CHUNK_SLOTS / self.bucket_size).collect::<Result<_, _>>().ok();
            let next =
                chunk.and_then(|chunk| self.check_next(&genesis.chain().params.scheme(), &joining, chunk));
            self.store_next(&mut joining, &next.ok_or(ArchiveError::WrongAccounts)?)?;
        }
        Ok(())
    }
}
