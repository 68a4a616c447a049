//! Reads of one key each. They are looked up first, and then proved alone or together.

use std::sync::Arc;

use tamandua_primitives::merkle::MerklePath;
use tamandua_primitives::vector::{BareClaim, Opening, Point, Scalar, VectorCommitment};

use super::{Prover, Source};
use crate::{Error, Height, Key, MAX_SHARED, Placed, ReadProof, SharedProof, Witness, WitnessProof};

/// All that it takes to prove a read, with no more need of its source.
pub struct Unproved {
    height: Height,
    placed: Placed,
    commitment: Point,
    path: MerklePath,
    scalars: Arc<[Scalar]>,
}

impl Unproved {
    fn with(self, proof: WitnessProof) -> Result<ReadProof, Error> {
        let witness = Witness::new(self.height, vec![self.placed], proof)?;
        Ok(ReadProof { witness, commitments: vec![(self.commitment, self.path)] })
    }
}

#[doc(hidden)]
impl<S: VectorCommitment> Prover<S> {
    /// Finds the slot that holds `key` or shows its absence.
    pub fn look_up<D: Source>(&self, source: &D, key: &Key) -> Result<Unproved, D::Error> {
        let placed = source.covering(key)?;
        let bucket = placed.index.bucket(self.scheme.size());
        let scalars = source.scalars(bucket)?;
        // A false claim would spoil the proof for everyone who shares it.
        if scalars.get(placed.index.position(self.scheme.size())) != Some(&placed.slot.scalar()) {
            return Err(Error::BadProof.into());
        }
        Ok(Unproved {
            height: source.height(),
            placed,
            commitment: source.commitment(bucket)?,
            path: source.commitment_path(bucket)?,
            scalars,
        })
    }

    /// Whether it has an earlier proof of this slot, which is far cheaper to update than a new one is to make.
    pub fn remembers(&self, read: &Unproved) -> bool {
        self.openings.has(read.placed.index)
    }

    /// Proves a read with a single opening.
    pub fn alone(&self, read: Unproved) -> Result<ReadProof, Error> {
        let opening = self.openings.open(&self.scheme, read.placed.index, read.scalars.clone());
        read.with(WitnessProof::Single(vec![opening.to_point()]))
    }

    /// Proves up to [`MAX_SHARED`] reads, of any heights, at about the cost of two single proofs.
    pub fn together(&self, reads: Vec<Unproved>) -> Result<Vec<SharedProof>, Error> {
        assert!(reads.len() <= MAX_SHARED, "{} readers cannot share a proof", reads.len());
        let claim = |Unproved { commitment, placed, .. }: &Unproved| {
            (*commitment, placed.index.position(self.scheme.size()) as u16, placed.slot.scalar())
        };
        let all: Vec<_> = reads.iter().map(claim).collect();
        let bare = |&(commitment, position, scalar): &(Point, u16, Scalar)| BareClaim {
            commitment,
            entries: vec![(position.into(), scalar)],
        };
        let claims: Vec<_> = all.iter().map(bare).collect();
        let proof = self.scheme.open_streamed(&claims, &|index| Some(reads[index].scalars.clone()));
        let points: Vec<_> = proof.ok_or(Error::BadProof)?.iter().map(Opening::to_point).collect();
        let share = |(place, read): (usize, Unproved)| {
            let own = read.with(WitnessProof::Aggregate(points.clone()))?;
            Ok(SharedProof { own, place: place as u8, others: [&all[..place], &all[place + 1..]].concat() })
        };
        reads.into_iter().enumerate().map(share).collect()
    }
}
