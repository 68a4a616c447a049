//! Checking one proof away from the verifier, which goes on applying blocks meanwhile.

use std::collections::BTreeMap;

use tamandua_primitives::vector::{Commitment, Evidence, VectorCommitment};

use super::Verifier;
use crate::{Error, Height, Refill, SlotIndex, VerifiedRefill, VerifiedWitness, Witness};

/// Some buckets' commitments as of one height.
pub struct Detached<S> {
    scheme: S,
    height: Height,
    commitments: BTreeMap<u64, Commitment>,
}

impl<S: VectorCommitment + Clone> Verifier<S> {
    /// All that it takes to check `witness`.
    #[doc(hidden)]
    pub fn detach_witness(&self, witness: &Witness) -> Result<Detached<S>, Error> {
        let bucket = |index: SlotIndex| index.bucket(self.scheme.size());
        self.detach(witness.height(), witness.slots().iter().map(|placed| bucket(placed.index)))
    }

    /// All that it takes to check `refill`.
    #[doc(hidden)]
    pub fn detach_refill(&self, refill: &Refill) -> Result<Detached<S>, Error> {
        self.detach(refill.height, [refill.bucket].into_iter())
    }

    fn detach(&self, height: Height, buckets: impl Iterator<Item = u64>) -> Result<Detached<S>, Error> {
        self.check_age(height)?;
        let mut commitments = BTreeMap::new();
        for bucket in buckets {
            commitments.entry(bucket).or_insert_with(|| self.commitment_at(height, bucket));
        }
        Ok(Detached { scheme: self.scheme.clone(), height, commitments })
    }
}

impl<S: VectorCommitment> Detached<S> {
    /// Checks the witness that this was made for.
    pub fn verify_witness(&self, witness: &Witness) -> Result<VerifiedWitness, Error> {
        let evidence =
            witness.evidence(self.scheme.size(), |bucket| self.commitment(witness.height(), bucket))?;
        self.check(&evidence).map(|()| VerifiedWitness(witness.clone()))
    }

    /// Checks the refill that this was made for.
    pub fn verify_refill(&self, refill: &Refill) -> Result<VerifiedRefill, Error> {
        let evidence = refill.evidence(self.commitment(refill.height, refill.bucket)?)?;
        self.check(&[evidence]).map(|()| VerifiedRefill(refill.clone()))
    }

    fn commitment(&self, height: Height, bucket: u64) -> Result<Commitment, Error> {
        self.commitments.get(&bucket).filter(|_| height == self.height).copied().ok_or(Error::BadProof)
    }

    fn check(&self, evidence: &[Evidence]) -> Result<(), Error> {
        super::check(&self.scheme, evidence)
    }
}
