//! What a validator tells wallets that keep their own proofs (Aardvark §VI-E).
//!
//! Every answer comes from the store or a recent tree, as of one moment, so no query takes the lock that
//! consensus needs. A wallet's newest verified height is below the store's, so the tail and the commitments are
//! taken back to it with the old values that the window keeps.

use std::{collections::BTreeMap, ops::Bound};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Slot, SlotIndex};
use tamandua_ledger::{BlockRecord, Height, SummaryProof};
use tamandua_primitives::merkle::MerklePath;
use tamandua_primitives::vector::{Point, Scalar};
use tamandua_primitives::{Hash, codec, history};
use tamandua_protocol::{MAX_QUERY_BYTES, Query, RECORD_PART_BYTES, Refusal};

use super::Replica;
use super::layout::{TAIL, WINDOW, key};
use tamandua_store::{Direction, Step};

/// The most bytes of block records that one query goes back through.
const MAX_UNDONE_BYTES: usize = 64 << 20;

/// The cause may name this host's paths, so it goes to the log alone.
fn unreadable(cause: impl std::fmt::Display) -> Refusal {
    tracing::error!("cannot answer a query: {cause}");
    Refusal::Failed("its store could not be read".into())
}

fn decode<T: BorshDeserialize>(bytes: &[u8]) -> Result<T, Refusal> {
    codec::decode(bytes, bytes.len()).map_err(unreadable)
}

fn encode(reply: Result<impl BorshSerialize, Refusal>) -> Vec<u8> {
    codec::encode(&reply)
}

impl Replica {
    /// The encoded reply to any bytes that came as a wallet's query.
    pub fn answer(&self, query: &[u8]) -> Vec<u8> {
        let refuse = |refusal| encode(Err::<(), _>(refusal));
        match codec::decode::<(Hash, Query)>(query, MAX_QUERY_BYTES) {
            Err(error) => refuse(Refusal::BadRequest(error.to_string())),
            Ok((chain, _)) if chain != self.chain().hash => refuse(Refusal::WrongChain(self.chain().hash)),
            Ok((_, Query::Summary { height })) => encode(self.summary_proof(height)),
            Ok((_, Query::Record { height, offset })) => encode(self.record_part(height, offset as usize)),
            Ok((_, Query::Scalars { height, bucket })) => encode(self.tail_scalars(height, bucket)),
            Ok((_, Query::Commitment { height, bucket })) => encode(self.commitment_proof(height, bucket)),
            Ok(_) => refuse(Refusal::BadRequest("it is of a kind that this validator does not serve".into())),
        }
    }

    fn outside_window(&self) -> Refusal {
        let latest = self.tip().summary.height();
        Refusal::NoSuchHeight { earliest: self.chain().params.dictionary().window_start(latest), latest }
    }

    fn record_bytes(&self, height: Height) -> Result<Vec<u8>, Refusal> {
        self.0.store.get(&key(WINDOW, height.0)).map_err(unreadable)?.ok_or_else(|| self.outside_window())
    }

    fn record_part(&self, height: Height, offset: usize) -> Result<(u32, Vec<u8>), Refusal> {
        let record = self.record_bytes(height)?;
        let rest = record.get(offset..).ok_or(Refusal::NotFound)?;
        Ok((record.len() as u32, rest[..rest.len().min(RECORD_PART_BYTES)].to_vec()))
    }

    /// The siblings of a history's last leaf are the peaks that were there before it.
    fn summary_proof(&self, height: Height) -> Result<SummaryProof, Refusal> {
        let record: BlockRecord = decode(&self.record_bytes(height)?)?;
        let peak = |wanted| {
            let found = record.history.peaks().find(|(node, _)| *node == wanted);
            found.map(|(_, hash)| hash).ok_or_else(|| unreadable("a block record lacks a peak"))
        };
        Ok(SummaryProof::new(record.summary, history::path(height.0, height.next().0, peak)?))
    }

    /// The rows `low..high`, and the block records from `height` on, all as of one moment.
    fn rows_and_records<T: BorshDeserialize>(
        &self,
        (low, high): (Vec<u8>, Vec<u8>),
        height: Height,
    ) -> Result<(Vec<T>, Vec<BlockRecord>), Refusal> {
        let (mut rows, mut records, mut bytes) = (Vec::new(), Vec::new(), 0);
        let first_record = key(WINDOW, height.0);
        let mut visit = |name: &[u8], row: &[u8]| {
            if name < &high[..] {
                rows.push(decode::<T>(row));
            } else if name < &first_record[..] {
                return Step::Seek(first_record.clone());
            } else if bytes > MAX_UNDONE_BYTES {
                records.push(Err(Refusal::TooLarge));
                return Step::Stop;
            } else {
                bytes += row.len();
                records.push(decode::<BlockRecord>(row));
            }
            Step::Next
        };
        let range = (Bound::Included(&low[..]), Bound::Excluded(&[WINDOW + 1][..]));
        self.0.store.scan(range, Direction::Forward, &mut visit).map_err(unreadable)?;
        let records = records.into_iter().collect::<Result<Vec<_>, _>>()?;
        if records.first().is_none_or(|record| record.summary.height() != height) {
            return Err(self.outside_window());
        }
        Ok((rows.into_iter().collect::<Result<_, _>>()?, records))
    }

    fn tail_scalars(&self, height: Height, bucket: u64) -> Result<Vec<Scalar>, Refusal> {
        let size = self.chain().params.bucket_size();
        let start_of = |bucket| key(TAIL, SlotIndex::first_of(bucket, size).0);
        let (slots, records) =
            self.rows_and_records::<Slot>((start_of(bucket), start_of(bucket.saturating_add(1))), height)?;
        if records.last().is_none_or(|latest| bucket < latest.summary.dictionary.tail_start) {
            return Err(Refusal::NotFound);
        }
        let mut scalars: Vec<_> = slots.iter().map(Slot::scalar).collect();
        scalars.resize(size, Scalar::default());
        let undone = records.iter().skip(1).rev().flat_map(|record| &record.changes.writes);
        for write in undone.filter(|write| write.index.bucket(size) == bucket) {
            scalars[write.index.position(size)] = write.old;
        }
        Ok(scalars)
    }

    fn commitment_proof(&self, height: Height, bucket: u64) -> Result<(Point, MerklePath), Refusal> {
        let (later, mut tree) = self.0.trees.from(height).ok_or_else(|| self.outside_window())?;
        if later > height {
            let (_, records) = self.rows_and_records::<()>((vec![WINDOW], vec![WINDOW]), height)?;
            let buckets = records[0].summary.dictionary.buckets(self.chain().params.bucket_size());
            let undone = records.iter().skip(1).take_while(|record| record.summary.height() <= later);
            let mut old = BTreeMap::new();
            for &(written, commitment) in undone.flat_map(|record| &record.changes.old_commitments) {
                old.entry(written).or_insert(commitment);
            }
            tree = tree
                .updated(buckets, &Vec::from_iter(old.into_iter().filter(|(written, _)| *written < buckets)));
        }
        tree.get(bucket).copied().zip(tree.path(bucket)).ok_or(Refusal::NotFound)
    }
}
