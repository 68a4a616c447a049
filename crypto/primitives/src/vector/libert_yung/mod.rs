//! Libert and Yung's commitments (Aardvark §IV-B), aggregated as in Pointproofs (Gorbunov et al., 2020).
//!
//! With a secret α and positions from zero, a commitment is `Σ v_j α^(j+1) · G` and the proof of entry i is
//! `Σ_(j≠i) v_j α^(B+1+j−i) · G`. So the commitment times `α^(B−i)` is the proof plus `v_i α^(B+1) · G`, and
//! that one power is missing from the parameters.
//!
//! `open`, `verify` and `update_commitment` are the benchmarks' baseline, so they use arkworks' algorithms.

mod aggregate;
mod setup;
mod verify;

use std::fmt;
use std::sync::Arc;

use ark_bls12_381::{Fr, G1Affine, G1Projective};
use ark_ec::{AffineRepr, CurveGroup, VariableBaseMSM};
use rayon::prelude::*;
use tamandua_arithmetic::{Backend, normalize};

use self::setup::Setup;
use super::pairing::pairings_agree;
use super::{
    Change, Commitment, Evidence, InvalidSize, Opening, Query, Scalar, VectorCommitment, assert_fits,
    net_changes,
};

/// The domain of an aggregate proof's transcript.
const AGGREGATE: &str = "tamandua/vector/libert-yung";

/// The paper's vector commitments. An aggregate proof is one point.
///
/// Its parameters serve exactly one size, and no public ceremony made any: see
/// [`from_entropy`](Self::from_entropy). Clones share them.
#[derive(Clone)]
pub struct LibertYung {
    setup: Arc<Setup>,
}

impl LibertYung {
    /// Makes parameters for vectors of `size` entries, a power of two from 4 to 1,024, and wipes `entropy`.
    ///
    /// **Whoever knows the entropy can prove any value at any position of any commitment.** Everyone who
    /// verifies with these parameters trusts the caller to have drawn it at random and kept no copy.
    ///
    /// The secret is wiped too, though not the copies that the compiler may leave on the stack, and the work
    /// does not take constant time. The same entropy gives unrelated parameters for another size.
    pub fn from_entropy(size: usize, entropy: &mut [u8; 32]) -> Result<Self, InvalidSize> {
        let secret = setup::take_secret(size, entropy);
        InvalidSize::check(size)?;
        Ok(Self { setup: Arc::new(Setup::new(size, &secret)) })
    }

    /// `point`, moved by the changes to the vector whose entries multiply `bases`.
    fn updated(&self, point: G1Affine, bases: &[G1Affine], changes: &[Change]) -> G1Projective {
        let net = net_changes(self.size(), changes).into_iter();
        Backend::chosen()
            .msm(&net.map(|(position, difference)| (bases[position], difference)).collect::<Vec<_>>())
            + point
    }
}

fn inner_product(bases: &[G1Affine], values: &[Scalar]) -> G1Affine {
    let scalars: Vec<Fr> = values.iter().map(|value| value.0).collect();
    G1Projective::msm_unchecked(&bases[..values.len()], &scalars).into_affine()
}

impl fmt::Debug for LibertYung {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LibertYung").field("size", &self.size()).finish_non_exhaustive()
    }
}

impl VectorCommitment for LibertYung {
    fn size(&self) -> usize {
        self.setup.size()
    }

    fn commit(&self, values: &[Scalar]) -> Commitment {
        assert_fits(self.size(), values, &[]);
        Commitment(inner_product(self.setup.commitment_bases(), values))
    }

    fn open(&self, values: &[Scalar], position: usize) -> Opening {
        assert_fits(self.size(), values, &[position]);
        Opening(inner_product(self.setup.opening_bases(position), values))
    }

    fn open_many(&self, queries: &[Query<'_>]) -> Vec<Opening> {
        vec![aggregate::prove(&self.setup, queries)]
    }

    fn update_commitments(&self, updates: &[(Commitment, Vec<Change>)]) -> Vec<Commitment> {
        let bases = self.setup.commitment_bases();
        let sums = updates.par_iter().map(|(commitment, changes)| self.updated(commitment.0, bases, changes));
        normalize(&sums.collect::<Vec<_>>()).into_iter().map(Commitment).collect()
    }

    fn update_opening(&self, opening: Opening, position: usize, changes: &[Change]) -> Opening {
        assert_fits(self.size(), &[], &[position]);
        Opening(self.updated(opening.0, self.setup.opening_bases(position), changes).into_affine())
    }

    fn verify_batch(&self, evidence: &[&Evidence]) -> bool {
        verify::batch(&self.setup, evidence)
    }

    fn update_commitment(&self, commitment: Commitment, change: Change) -> Commitment {
        assert_fits(self.size(), &[], &[change.position]);
        // arkworks uses the endomorphism only when it multiplies a projective point.
        let base = self.setup.commitment_bases()[change.position].into_group();
        Commitment((base * (change.new.0 - change.old.0) + commitment.0).into_affine())
    }

    fn verify(&self, commitment: Commitment, position: usize, value: Scalar, opening: Opening) -> bool {
        let Some(key) = self.setup.keys.get(position) else { return false };
        // Taking the entry out of the commitment saves the paper's exponentiation in the target group.
        let rest = commitment.0 - self.setup.commitment_bases()[position].into_group() * value.0;
        pairings_agree((rest.into_affine(), &key.prepared), (opening.0, &self.setup.generator))
    }
}
