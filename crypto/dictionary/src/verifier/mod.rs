//! The side that has no data: it checks witnesses and applies blocks (Aardvark §V and §VI).

mod block;
mod detached;
mod snapshot;
mod tail;
mod window;

use std::sync::Arc;

use rayon::prelude::*;
use tamandua_primitives::vector::{Commitment, Evidence, Point, VectorCommitment};

pub use self::{block::Block, detached::Detached, snapshot::Snapshot};
use self::{tail::Tail, window::Window};
use crate::commitments::{CommitmentTree, Commitments};
use crate::{Changes, Digest, Error, Height, Key, KeySet, Params, Refill, Slot, SlotIndex, Value};
use crate::{VerifiedRefill, VerifiedWitness, Witness};

/// A dictionary without its contents: the commitments, the window and the tail.
pub struct Verifier<S> {
    scheme: S,
    params: Params,
    /// As of the last finished block.
    digest: Digest,
    commitments: Commitments,
    window: Window,
    tail: Tail,
    /// The slot that each write of the last block replaced.
    replaced: Vec<Option<Arc<Slot>>>,
}

impl<S: VectorCommitment> Verifier<S> {
    /// The digest of the latest height.
    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// The parameters.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// The commitment of `bucket`, if it exists.
    #[doc(hidden)]
    pub fn commitment(&self, bucket: u64) -> Option<Point> {
        self.commitments.get(bucket).map(Commitment::to_point)
    }

    /// The commitments of the latest height.
    #[doc(hidden)]
    pub fn commitment_tree(&self) -> &CommitmentTree {
        self.commitments.tree()
    }

    /// The changes of the window's blocks, oldest first.
    #[doc(hidden)]
    pub fn window(&self) -> impl Iterator<Item = &Arc<Changes>> {
        self.window.blocks().map(|block| &block.changes)
    }

    /// The slot that each write replaced, in the last block that this verifier applied.
    #[doc(hidden)]
    pub fn replaced(&self) -> &[Option<Arc<Slot>>] {
        &self.replaced
    }

    /// The slot at `index`, if it is in the tail.
    #[doc(hidden)]
    pub fn tail_slot(&self, index: SlotIndex) -> Option<&Arc<Slot>> {
        self.tail.get(index)
    }

    /// Whether the next block accepts a witness or a refill made at `height`.
    pub fn check_age(&self, height: Height) -> Result<(), Error> {
        self.params.check_age(height, self.digest.height)
    }

    /// Checks one witness for the next block.
    pub fn verify(&self, witness: &Witness) -> Result<VerifiedWitness, Error> {
        self.verify_witnesses(&[witness])?.pop().ok_or(Error::BadProof)
    }

    /// Checks witnesses for the next block, in one batch: all hold, or the result is an error. Every slot
    /// is checked, also one that the window overrides.
    pub fn verify_witnesses(&self, witnesses: &[&Witness]) -> Result<Vec<VerifiedWitness>, Error> {
        witnesses.iter().try_for_each(|witness| self.check_age(witness.height()))?;
        let evidence_of = |witness: &&Witness| {
            witness.evidence(self.scheme.size(), |bucket| Ok(self.commitment_at(witness.height(), bucket)))
        };
        let evidence: Vec<_> = witnesses.par_iter().map(evidence_of).collect();
        let evidence = evidence.into_iter().collect::<Result<Vec<_>, _>>()?;
        check(&self.scheme, evidence.iter().flatten())?;
        Ok(witnesses.iter().map(|&witness| VerifiedWitness(witness.clone())).collect())
    }

    /// Checks refills for the next block, in one batch.
    pub fn verify_refills(&self, refills: &[&Refill]) -> Result<Vec<VerifiedRefill>, Error> {
        refills.iter().try_for_each(|refill| self.check_age(refill.height))?;
        let evidence_of =
            |refill: &&Refill| refill.evidence(self.commitment_at(refill.height, refill.bucket));
        check(&self.scheme, &refills.par_iter().map(evidence_of).collect::<Result<Vec<_>, _>>()?)?;
        Ok(refills.iter().map(|&refill| VerifiedRefill(refill.clone())).collect())
    }

    /// The current value of `key` if `witness` is true. It costs no cryptography, so that a caller can
    /// refuse cheaply what would be useless even then.
    #[doc(hidden)]
    pub fn claimed<'a>(&'a self, key: &Key, witness: &'a Witness) -> Result<Option<&'a Value>, Error> {
        Ok(self.claimed_slot(key, witness)?.value_of(key))
    }

    /// The slot that covers `key` now, if `witness` is true.
    #[doc(hidden)]
    pub fn claimed_slot<'a>(&'a self, key: &Key, witness: &'a Witness) -> Result<&'a Slot, Error> {
        self.check_age(witness.height())?;
        Ok(&self.window.covering(key, witness)?.slot)
    }

    /// Whether the window and `witness` between them have every slot that `keys` need.
    pub fn check_offered(&self, keys: &KeySet, witness: &Witness) -> Result<(), Error> {
        self.check_age(witness.height())?;
        self.window.check_offered(keys, witness)
    }

    /// Runs `operations` as the next block, then updates each touched commitment once.
    pub fn apply_block<T>(&mut self, operations: impl FnOnce(&mut Block<'_, S>) -> T) -> (T, Arc<Changes>) {
        let mut block = Block::begin(self);
        let result = operations(&mut block);
        (result, block.finish())
    }

    /// The commitment that `bucket` had at `height`: the identity if it did not exist.
    fn commitment_at(&self, height: Height, bucket: u64) -> Commitment {
        let replaced = self.window.replaced_commitment(height, bucket);
        replaced.or(self.commitments.get(bucket)).copied().unwrap_or_default()
    }
}

fn check<'a>(
    scheme: &impl VectorCommitment,
    evidence: impl IntoIterator<Item = &'a Evidence>,
) -> Result<(), Error> {
    let evidence: Vec<_> = evidence.into_iter().collect();
    (evidence.is_empty() || scheme.verify_batch(&evidence)).then_some(()).ok_or(Error::BadProof)
}
