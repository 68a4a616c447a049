//! Loading the genesis accounts. Only checked buckets are written, and the mark that the state is whole comes
//! last, so an import that is cut short simply runs again.

use std::sync::Arc;

use tamandua_client::files::FileError;
use tamandua_dictionary::{Slot, SlotIndex, genesis_buckets};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Genesis, Height};
use tamandua_primitives::codec::encode;
use tamandua_primitives::vector::{Commitment, Evidence, Kzg, Point, VectorCommitment};
use tamandua_replica::store::Batch;

use super::History;
use super::tables::{self, BucketChange};
use super::write::{append_record, put_place};
use crate::ArchiveError;

/// About how many slots are checked and written at a time.
const CHUNK_SLOTS: usize = 1 << 15;

impl History {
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
        unreadable.map_or(result, |error| Err(error.into()))?;

        let mut batch = Batch::default();
        genesis.snapshot().window.iter().for_each(|record| append_record(record, &mut batch));
        batch.put(tables::EARLIEST, encode(&Height(0)));
        Ok(self.tables.0.write(batch)?)
    }

    fn import_buckets(
        &self,
        genesis: &Genesis,
        accounts: impl Iterator<Item = (Address, Amount)>,
    ) -> Result<(), ArchiveError> {
        let entries = accounts.map(|(address, balance)| bank::account_entry(&address, balance));
        let (mut buckets, chunk_len) =
            (genesis_buckets(entries, self.bucket_size), CHUNK_SLOTS / self.bucket_size);
        let chunks = genesis.snapshot().commitments.chunks(chunk_len);
        for (commitments, first) in chunks.zip((0..).step_by(chunk_len)) {
            let chunk = buckets.by_ref().take(commitments.len()).collect::<Result<Vec<_>, _>>();
            let chunk =
                chunk.ok().filter(|chunk| matches(&genesis.chain().params.scheme(), chunk, commitments));
            let mut batch = Batch::default();
            for ((slots, &commitment), bucket) in
                chunk.ok_or(ArchiveError::WrongAccounts)?.iter().zip(commitments).zip(first..)
            {
                batch.put(
                    tables::bucket(bucket).at(Height(0)),
                    encode(&BucketChange { commitment, scalars: Vec::new() }),
                );
                for (slot, index) in slots.iter().zip(SlotIndex::first_of(bucket, self.bucket_size).0..) {
                    batch.put(tables::slot(SlotIndex(index)).at(Height(0)), encode(slot));
                    put_place(&slot.key, SlotIndex(index), Height(0), &mut batch);
                }
            }
            self.tables.0.write(batch)?;
        }
        Ok(())
    }
}

/// Whether each bucket is its commitment's preimage. The last slot's `next` rules out a longer file.
fn matches(scheme: &Kzg, buckets: &[Vec<Arc<Slot>>], commitments: &[Point]) -> bool {
    let preimage = |(slots, point): (&Vec<Arc<Slot>>, &Point)| {
        let values = slots.iter().map(|slot| slot.scalar()).collect();
        Commitment::from_point(point).ok().map(|commitment| Evidence::Preimage { commitment, values })
    };
    let evidence: Vec<_> = buckets.iter().zip(commitments).filter_map(preimage).collect();
    evidence.len() == commitments.len() && scheme.verify_batch(&evidence.iter().collect::<Vec<_>>())
}
