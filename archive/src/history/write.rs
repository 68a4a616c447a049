//! One block's rows.

use std::collections::HashSet;

use rayon::prelude::*;
use tamandua_dictionary::{Changes, Key, Slot, SlotIndex, Write};
use tamandua_ledger::{BlockRecord, Executed, Height, Ledger, blob_hash};
use tamandua_primitives::codec::encode;
use tamandua_primitives::vector::{Commitment, Scalar};
use tamandua_replica::store::Batch;

use super::tables::{self, BucketChange, Live};
use super::{History, activity};
use crate::{ArchiveError, modules};

impl History {
    /// Adds the rows of `block`, which follows the latest height.
    pub(crate) fn append(
        &self,
        ledger: &Ledger,
        block: &Executed,
        batch: &mut Batch,
    ) -> Result<(), ArchiveError> {
        let changes = &block.record.changes;
        for write in &changes.writes {
            if let Some(slot) = &write.slot {
                put_slot(slot, write.index, changes.height, batch);
            }
        }
        for (bucket, writes) in changes.by_bucket(self.bucket_size) {
            let commitment =
                ledger.dictionary().commitment(bucket).unwrap_or(Commitment::default().to_point());
            let scalars = writes.iter().map(|write| write.change(self.bucket_size));
            let scalars = scalars.map(|change| (change.position as u16, change.old, change.new)).collect();
            batch.put(
                tables::bucket(bucket).at(changes.height),
                encode(&BucketChange { commitment, scalars }),
            );
        }
        self.append_places(changes, batch)?;
        append_record(&block.record, batch);
        block.blobs.iter().for_each(|blob| batch.put(tables::blob(blob_hash(blob)), blob.clone()));
        modules::index(self, &block.notes, batch)
    }

    /// Records the keys that came, moved or went. Most writes leave their key where it was.
    fn append_places(&self, changes: &Changes, batch: &mut Batch) -> Result<(), ArchiveError> {
        let before = self.at(changes.height.minus(1))?;
        let displacement = |write: &Write| {
            let live = write
                .slot
                .as_ref()
                .map(|slot| self.tables.get::<Live>(&tables::live(&slot.key)))
                .transpose()?;
            if live.flatten().is_some_and(|live| live.index == write.index) {
                return Ok(None);
            }
            Ok(Some((write.old != Scalar::default()).then(|| before.slot(write.index)).transpose()?))
        };
        let displaced: Vec<_> = changes
            .writes
            .par_iter()
            .with_min_len(128)
            .map(displacement)
            .collect::<Result<_, ArchiveError>>()?;

        let mut arrived = HashSet::new();
        for (write, _) in changes.writes.iter().zip(&displaced).filter(|(_, displaced)| displaced.is_some()) {
            if let Some(slot) = &write.slot {
                put_place(&slot.key, write.index, changes.height, batch);
                arrived.insert(&slot.key);
            }
        }
        for gone in displaced.iter().flatten().flatten().filter(|old| !arrived.contains(&old.slot.key)) {
            batch.put(tables::place(&gone.slot.key).at(changes.height), encode(&None::<SlotIndex>));
            batch.delete(tables::live(&gone.slot.key));
        }
        Ok(())
    }
}

pub(super) fn put_place(key: &Key, index: SlotIndex, height: Height, batch: &mut Batch) {
    batch.put(tables::place(key).at(height), encode(&Some(index)));
}

pub(super) fn put_slot(slot: &Slot, index: SlotIndex, height: Height, batch: &mut Batch) {
    batch.put(tables::slot(index).at(height), encode(slot));
    batch.put(tables::live(&slot.key), encode(&Live { index, written: height }));
}

pub(super) fn append_record(record: &BlockRecord, batch: &mut Batch) {
    let height = record.summary.height();
    batch.put(tables::summary(height), encode(&record.summary));
    for (node, hash) in record.history_after().1 {
        batch.put(tables::history_node(node), hash.0);
    }
    if !record.receipts.is_empty() {
        batch.put(tables::receipts(height), encode(&record.receipts));
        batch.put(tables::receipt_count(height), encode(&(record.receipts.len() as u32)));
    }
    record.receipts.iter().for_each(|receipt| batch.put(tables::transaction(receipt.id), encode(&height)));
    for row in record.receipts.iter().flat_map(|receipt| activity::rows(receipt, height)) {
        batch.put(row, []);
    }
}
