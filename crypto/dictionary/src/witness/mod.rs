//! Slots as of a height, with the proof that they were there.

mod encoding;

use std::sync::Arc;

use rayon::prelude::*;
use tamandua_primitives::vector::{Claim, Commitment, Evidence, Opening, Point};

use crate::{Error, Height, Key, Placed};

/// The two ways to prove a witness's slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WitnessProof {
    /// One proof of them all, in order of index.
    Aggregate(Vec<Point>),
    /// One proof for each slot, in the slots' order.
    Single(Vec<Point>),
}

/// Someone's claim about some slots at a height. Cloning it does not copy the slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    height: Height,
    slots: Arc<[Placed]>,
    /// The [head](Key::head) of each slot's key.
    heads: Arc<[u64]>,
    proof: WitnessProof,
}

impl Witness {
    /// A witness of `slots`, which must ascend by key.
    pub fn new(height: Height, slots: Vec<Placed>, proof: WitnessProof) -> Result<Self, Error> {
        if let Some(pair) = slots.windows(2).find(|pair| pair[0].slot.key >= pair[1].slot.key) {
            return Err(Error::OutOfOrder(pair[1].slot.key.clone()));
        }
        // An empty `next` would hash like none, and mean something else.
        if slots.iter().any(|placed| placed.slot.precedes(&Key::default())) {
            return Err(Error::EmptyKey);
        }
        let has_shape = match &proof {
            WitnessProof::Aggregate(points) => !slots.is_empty() && (1..=2).contains(&points.len()),
            WitnessProof::Single(points) => points.len() == slots.len(),
        };
        let heads = slots.iter().map(|placed| placed.slot.key.head()).collect();
        has_shape.then(|| Self { height, slots: slots.into(), heads, proof }).ok_or(Error::BadProof)
    }

    /// The height that the slots are from.
    pub fn height(&self) -> Height {
        self.height
    }

    /// The slots, in order of key.
    pub fn slots(&self) -> &[Placed] {
        &self.slots
    }

    /// Their proof.
    pub fn proof(&self) -> &WitnessProof {
        &self.proof
    }

    pub(crate) fn covering(&self, key: &Key) -> Option<&Placed> {
        self.last_where(key, Key::le).filter(|placed| placed.slot.covers(key))
    }

    pub(crate) fn predecessor(&self, key: &Key) -> Option<&Placed> {
        self.last_where(key, Key::lt).filter(|placed| placed.slot.precedes(key))
    }

    fn last_where(&self, key: &Key, is_before: impl Fn(&Key, &Key) -> bool) -> Option<&Placed> {
        let head = key.head();
        let start = self.heads.partition_point(|other| *other < head);
        let tied = &self.slots[start..][..self.heads[start..].partition_point(|other| *other == head)];
        self.slots[..start + tied.partition_point(|placed| is_before(&placed.slot.key, key))].last()
    }

    /// What must hold for this witness to be true, given each bucket's commitment at its height.
    pub(crate) fn evidence(
        &self,
        bucket_size: usize,
        commitment_of: impl Fn(u64) -> Result<Commitment, Error> + Sync,
    ) -> Result<Vec<Evidence>, Error> {
        match &self.proof {
            WitnessProof::Single(points) => {
                let single = |(placed, opening): (&Placed, Opening)| {
                    Ok(Evidence::Single {
                        commitment: commitment_of(placed.index.bucket(bucket_size))?,
                        position: placed.index.position(bucket_size),
                        value: placed.slot.scalar(),
                        opening,
                    })
                };
                self.slots.par_iter().zip(Opening::from_points(points)?).map(single).collect()
            }
            WitnessProof::Aggregate(points) => {
                let proof = Opening::from_points(points)?;
                let entry = |placed: &&Placed| (placed.index.position(bucket_size), placed.slot.scalar());
                let claim = |(bucket, slots): (u64, Vec<&Placed>)| {
                    Ok(Claim {
                        commitment: commitment_of(bucket)?,
                        entries: slots.iter().map(entry).collect(),
                    })
                };
                let claims = by_bucket(&self.slots, bucket_size).into_par_iter().map(claim);
                Ok(vec![Evidence::Aggregate { claims: claims.collect::<Result<_, Error>>()?, proof }])
            }
        }
    }
}

/// Groups slots in the order that an aggregate proof takes them: by index.
pub(crate) fn by_bucket(slots: &[Placed], bucket_size: usize) -> Vec<(u64, Vec<&Placed>)> {
    let mut sorted: Vec<&Placed> = slots.iter().collect();
    sorted.sort_by_key(|placed| placed.index);
    let runs = sorted.chunk_by(|a, b| a.index.bucket(bucket_size) == b.index.bucket(bucket_size));
    runs.map(|run| (run[0].index.bucket(bucket_size), run.to_vec())).collect()
}

/// A witness that matched the commitments of its height. Its age is checked again at every use.
#[derive(Clone, Debug)]
pub struct VerifiedWitness(pub(crate) Witness);

impl VerifiedWitness {
    /// A witness that the caller made itself, from data that it has checked.
    #[doc(hidden)]
    pub fn own(witness: Witness) -> Self {
        Self(witness)
    }

    /// What was verified.
    pub fn witness(&self) -> &Witness {
        &self.0
    }
}
