//! An archive's first state: the genesis accounts, or the buckets behind a snapshot.
//!
//! Only checked buckets are written, and the mark that the state is whole comes with the last of them. So one
//! that is cut short goes on from the last bucket that it wrote.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_client::files::FileError;
use tamandua_dictionary::{Slot, SlotIndex, genesis_buckets};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Genesis, Height, Snapshot, blob_hash};
use tamandua_primitives::codec::encode;
use tamandua_primitives::vector::{Commitment, Evidence, Kzg, Point, VectorCommitment};
use tamandua_replica::progress;
use tamandua_replica::store::Batch;

use super::History;
use super::state::commitment_in;
use super::tables::{self, BucketChange};
use super::write::{append_record, put_place, put_slot};
use crate::ArchiveError;

/// About how many slots of a file are checked and written at a time.
const CHUNK_SLOTS: usize = 1 << 15;

/// How far the buckets of a first state have come.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub(crate) struct Joining {
    pub(crate) height: Height,
    pub(crate) buckets: u64,
    pub(crate) stored: u64,
}

impl History {
    pub(crate) fn joining(&self) -> Result<Option<Joining>, ArchiveError> {
        self.tables.get(&tables::JOINING)
    }

    /// Adds the rows that a verified snapshot gives: all of its height but the slots.
    pub(crate) fn begin(&self, snapshot: &Snapshot, batch: &mut Batch) -> Result<Joining, ArchiveError> {
        if self.tables.bytes(&tables::EARLIEST)?.is_some()
            || self.joining()?.is_some_and(|joining| joining.stored > 0)
        {
            return Err(ArchiveError::HasHistory);
        }
        let (Some(first), Some(last)) = (snapshot.window.first(), snapshot.window.last()) else {
            return Err(tables::missing("the snapshot's window"));
        };
        first.history.peaks().for_each(|(node, hash)| batch.put(tables::history_node(node), hash.0));
        snapshot.window.iter().for_each(|record| append_record(record, batch));
        let joining =
            Joining { height: last.summary.height(), buckets: snapshot.commitments.len() as u64, stored: 0 };
        for (&commitment, bucket) in snapshot.commitments.iter().zip(0..) {
            batch.put(
                tables::bucket(bucket).at(joining.height),
                encode(&BucketChange { commitment, scalars: Vec::new() }),
            );
        }
        batch.put(tables::JOINING, encode(&joining));
        Ok(joining)
    }

    /// Whether `buckets` are the next ones of `joining`: each the preimage of its commitment.
    pub(crate) fn are_next(
        &self,
        scheme: &Kzg,
        joining: &Joining,
        buckets: &[Vec<Arc<Slot>>],
    ) -> Result<bool, ArchiveError> {
        let end = joining.stored + buckets.len() as u64;
        if buckets.is_empty() || end > joining.buckets {
            return Ok(false);
        }
        let commitments =
            self.tables.versions(tables::bucket, (joining.stored, end), joining.height, commitment_in)?;
        Ok(are_preimages(scheme, buckets, &commitments))
    }

    /// Writes the next buckets, which were checked.
    pub(crate) fn store_next(
        &self,
        joining: &mut Joining,
        buckets: &[Vec<Arc<Slot>>],
    ) -> Result<(), ArchiveError> {
        let mut batch = Batch::default();
        let first = SlotIndex::first_of(joining.stored, self.bucket_size).0;
        for (slot, index) in buckets.iter().flatten().zip((first..).map(SlotIndex)) {
            put_slot(slot, index, joining.height, &mut batch);
            put_place(&slot.key, index, joining.height, &mut batch);
        }
        joining.stored += buckets.len() as u64;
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

    fn import_buckets(
        &self,
        genesis: &Genesis,
        accounts: impl Iterator<Item = (Address, Amount)>,
    ) -> Result<(), ArchiveError> {
        let mut joining = match self.joining()? {
            Some(joining) => joining,
            None => {
                let mut batch = Batch::default();
                let joining = self.begin(genesis.snapshot(), &mut batch)?;
                self.tables.write(batch).map(|()| joining)?
            }
        };
        let entries = accounts.map(|(address, balance)| bank::account_entry(&address, balance));
        let mut buckets = genesis_buckets(entries, self.bucket_size).skip(joining.stored as usize);
        while joining.stored < joining.buckets {
            let chunk = buckets.by_ref().take(CHUNK_SLOTS / self.bucket_size).collect::<Result<Vec<_>, _>>();
            match chunk {
                Ok(chunk) if self.are_next(&genesis.chain().params.scheme(), &joining, &chunk)? => {
                    self.store_next(&mut joining, &chunk)?;
                }
                _ => return Err(ArchiveError::WrongAccounts),
            }
        }
        Ok(())
    }
}

fn are_preimages(scheme: &Kzg, buckets: &[Vec<Arc<Slot>>], commitments: &[Point]) -> bool {
    let preimage = |(slots, point): (&Vec<Arc<Slot>>, &Point)| {
        let values = slots.iter().map(|slot| slot.scalar()).collect();
        Commitment::from_point(point).ok().map(|commitment| Evidence::Preimage { commitment, values })
    };
    let evidence: Vec<_> = buckets.iter().zip(commitments).filter_map(preimage).collect();
    evidence.len() == buckets.len() && scheme.verify_batch(&evidence.iter().collect::<Vec<_>>())
}
