//! The side that has the data: it makes witnesses, read proofs and refills.

mod mirror;
mod openings;
mod readers;

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use tamandua_primitives::merkle::MerklePath;
use tamandua_primitives::vector::{BareClaim, Commitment, Opening, Point, Scalar, VectorCommitment};

pub use self::mirror::Mirror;
use self::openings::Openings;
pub use self::readers::Unproved;
use crate::read::walk;
use crate::slot::scalar_of;
use crate::witness::by_bucket;
use crate::{
    Access, Error, Height, Key, KeySet, MAX_LISTING, Placed, ReadProof, Refill, Slot, Witness, WitnessProof,
};

/// A bucket as its commitment sees it.
#[derive(Clone, Debug)]
pub struct Bucket {
    /// The commitment.
    pub commitment: Commitment,
    /// The scalar of every position, zero where it is empty.
    pub scalars: Arc<[Scalar]>,
}

impl Bucket {
    /// The [`scalars`](Self::scalars) of a bucket that starts with `slots`.
    pub fn scalars_of(slots: &[Arc<Slot>], bucket_size: usize) -> Arc<[Scalar]> {
        (0..bucket_size).map(|position| scalar_of(slots.get(position))).collect()
    }
}

/// A dictionary's contents as of one height.
pub trait Source: Sync {
    /// Why the contents could not be read.
    type Error: From<Error> + Send;

    /// The height.
    fn height(&self) -> Height;

    /// The slot with the largest key up to `key`.
    fn covering(&self, key: &Key) -> Result<Placed, Self::Error>;

    /// The slot with the largest key below `key`.
    fn predecessor(&self, key: &Key) -> Result<Placed, Self::Error>;

    /// A bucket's slots by position.
    fn slots(&self, bucket: u64) -> Result<Vec<Arc<Slot>>, Self::Error>;

    /// A bucket's commitment and scalars.
    fn bucket(&self, bucket: u64) -> Result<Bucket, Self::Error>;

    /// The bytes of a bucket's commitment, for a source that has them more cheaply than the whole bucket.
    fn commitment(&self, bucket: u64) -> Result<Point, Self::Error> {
        Ok(self.bucket(bucket)?.commitment.to_point())
    }

    /// A bucket's scalars, for a source that has them more cheaply than the whole bucket.
    fn scalars(&self, bucket: u64) -> Result<Arc<[Scalar]>, Self::Error> {
        Ok(self.bucket(bucket)?.scalars)
    }

    /// A bucket's path in the [`commitment_tree`](crate::commitment_tree).
    fn commitment_path(&self, bucket: u64) -> Result<MerklePath, Self::Error>;

    /// The refill of `bucket`.
    fn refill(&self, bucket: u64) -> Result<Refill, Self::Error> {
        Ok(Refill { height: self.height(), bucket, slots: self.slots(bucket)? })
    }
}

/// Proves what a [`Source`] holds. It remembers recent single proofs, and updates them instead of
/// making them again.
pub struct Prover<S> {
    scheme: S,
    openings: Openings,
}

impl<S: VectorCommitment> Prover<S> {
    /// A prover that remembers nothing yet.
    pub fn new(scheme: S) -> Self {
        Self { scheme, openings: Openings::default() }
    }

    /// A witness for `keys`, with one aggregate proof.
    pub fn witness<D: Source>(&self, source: &D, keys: &KeySet) -> Result<Witness, D::Error> {
        self.aggregate(source, slots_for(source, keys)?)
    }

    /// A witness for `keys` with one proof for each slot, which its holder can keep current.
    pub fn single_witness<D: Source>(&self, source: &D, keys: &KeySet) -> Result<Witness, D::Error> {
        self.singles(source, slots_for(source, keys)?)
    }

    /// Proves the value of `key`, or its absence.
    pub fn value<D: Source>(&self, source: &D, key: &Key) -> Result<ReadProof, D::Error> {
        Ok(self.alone(self.look_up(source, key)?)?)
    }

    /// Proves the values or the absence of `keys`, at about the cost of two single proofs. A reader takes
    /// at most [`MAX_LISTING`] slots.
    pub fn values<D: Source>(&self, source: &D, keys: &KeySet) -> Result<ReadProof, D::Error> {
        self.with_paths(source, self.witness(source, keys)?)
    }

    /// Proves the first `limit` entries under `prefix` from `start` on, at most [`MAX_LISTING`].
    pub fn listing<D: Source>(
        &self,
        source: &D,
        prefix: &Key,
        start: &Key,
        limit: usize,
    ) -> Result<ReadProof, D::Error> {
        let run = walk(prefix, start, limit.min(MAX_LISTING), |key| source.covering(key))?;
        self.with_paths(source, self.aggregate(source, run)?)
    }

    fn aggregate<D: Source>(&self, source: &D, slots: Vec<Placed>) -> Result<Witness, D::Error> {
        if slots.is_empty() {
            return self.singles(source, slots);
        }
        let bucket_size = self.scheme.size();
        let buckets = by_bucket(&slots, bucket_size);
        let claim = |(bucket, slots): &(u64, Vec<&Placed>)| {
            let entries =
                slots.iter().map(|placed| (placed.index.position(bucket_size), placed.slot.scalar()));
            Ok(BareClaim { commitment: source.commitment(*bucket)?, entries: entries.collect() })
        };
        let claims: Vec<_> = buckets.par_iter().map(claim).collect::<Result<_, D::Error>>()?;
        let load = |index: usize| {
            let scalars = source.scalars(buckets[index].0)?;
            let agree = claims[index].entries.iter().all(|(at, scalar)| scalars.get(*at) == Some(scalar));
            if agree { Ok(scalars) } else { Err(D::Error::from(Error::BadProof)) }
        };
        let failure = Mutex::new(None);
        let proof = self
            .scheme
            .open_streamed(&claims, &|index| load(index).map_err(|error| *failure.lock() = Some(error)).ok())
            .ok_or_else(|| failure.into_inner().unwrap_or_else(|| Error::BadProof.into()))?;
        let proof = proof.iter().map(Opening::to_point).collect();
        Ok(Witness::new(source.height(), slots, WitnessProof::Aggregate(proof))?)
    }

    fn singles<D: Source>(&self, source: &D, slots: Vec<Placed>) -> Result<Witness, D::Error> {
        let open = |placed: &Placed| {
            let scalars = source.scalars(placed.index.bucket(self.scheme.size()))?;
            Ok(self.openings.open(&self.scheme, placed.index, scalars).to_point())
        };
        let proof = slots.iter().map(open).collect::<Result<_, D::Error>>()?;
        Ok(Witness::new(source.height(), slots, WitnessProof::Single(proof))?)
    }

    fn with_paths<D: Source>(&self, source: &D, witness: Witness) -> Result<ReadProof, D::Error> {
        let with_path =
            |&(bucket, _): &(u64, _)| Ok((source.commitment(bucket)?, source.commitment_path(bucket)?));
        let buckets = by_bucket(witness.slots(), self.scheme.size());
        let commitments = buckets.iter().map(with_path).collect::<Result<_, D::Error>>()?;
        Ok(ReadProof { witness, commitments })
    }
}

/// Each key's covering slot, and the predecessor of each present key that may be deleted, in order of key.
fn slots_for<D: Source>(source: &D, keys: &KeySet) -> Result<Vec<Placed>, D::Error> {
    let find = |(key, access): &(Key, Access)| {
        let covering = source.covering(key)?;
        let may_go = *access == Access::Delete && covering.slot.value_of(key).is_some();
        Ok([may_go.then(|| source.predecessor(key)).transpose()?, Some(covering)])
    };
    let found: Vec<_> =
        keys.entries().par_iter().with_min_len(64).map(find).collect::<Result<_, D::Error>>()?;
    let mut slots: Vec<Placed> = found.into_iter().flatten().flatten().collect();
    slots.dedup_by_key(|placed| placed.index);
    Ok(slots)
}
