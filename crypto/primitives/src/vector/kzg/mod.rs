//! KZG commitments in the Lagrange basis, on the parameters of EIP-4844's ceremony.

mod prove;
mod setup;
mod update;
mod verify;

use std::fmt;

use ark_bls12_381::Fr;
use ark_ec::CurveGroup;
use ark_ff::Field;

use self::setup::Setup;
use super::transcript::claims_of;
use super::{
    BareClaim, Change, Claim, Commitment, Evidence, InvalidSize, Load, Opening, Query, Scalar,
    VectorCommitment, assert_fits,
};

/// The domain of an aggregate proof's transcript.
const AGGREGATE: &str = "tamandua/vector/kzg";

/// KZG commitments. A vector is the polynomial whose value at ω^i is entry i, with ω a root of unity.
///
/// Making or cloning one costs nothing, and neither does verifying single and aggregate proofs need any
/// set-up. Everything else uses tables of 50 KiB a position, which are built on first use and then shared by
/// the whole process.
///
/// ```
/// use tamandua_primitives::vector::{Kzg, Scalar, VectorCommitment};
///
/// let kzg = Kzg::new(4)?;
/// let values = [7, 8, 9].map(Scalar::from);
/// let (commitment, opening) = (kzg.commit(&values), kzg.open(&values, 1));
/// assert!(kzg.verify(commitment, 1, Scalar::from(8), opening));
/// # Ok::<(), tamandua_primitives::vector::InvalidSize>(())
/// ```
#[derive(Clone)]
pub struct Kzg {
    setup: &'static Setup,
}

impl Kzg {
    /// The scheme for vectors of `size` entries, a power of two from 4 to 1,024.
    pub fn new(size: usize) -> Result<Self, InvalidSize> {
        InvalidSize::check(size).map(|()| Self { setup: Setup::of_size(size) })
    }

    /// Builds the tables now, so that no later call waits for them.
    pub fn prepare(&self) {
        self.setup.tables();
    }

    /// The point at which a vector's polynomial takes the value of entry `position`.
    #[doc(hidden)]
    pub fn evaluation_point(&self, position: usize) -> Option<Scalar> {
        self.setup.roots.get(position).copied().map(Scalar)
    }

    /// Whether the committed polynomial has the value `y` at any point `z`: EIP-4844's `verify_kzg_proof`.
    #[doc(hidden)]
    pub fn verify_evaluation(commitment: Commitment, z: Scalar, y: Scalar, opening: Opening) -> bool {
        verify::evaluation(commitment, z.0, y.0, opening)
    }
}

impl fmt::Debug for Kzg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kzg").field("size", &self.size()).finish()
    }
}

impl VectorCommitment for Kzg {
    fn size(&self) -> usize {
        self.setup.size()
    }

    fn commit(&self, values: &[Scalar]) -> Commitment {
        assert_fits(self.size(), values, &[]);
        Commitment(self.setup.commit(values.iter().map(|value| value.0)).into_affine())
    }

    fn open(&self, values: &[Scalar], position: usize) -> Opening {
        assert_fits(self.size(), values, &[position]);
        prove::single(self.setup, values, position)
    }

    fn open_many(&self, queries: &[Query<'_>]) -> Vec<Opening> {
        let bare =
            |claim: Claim| BareClaim { commitment: claim.commitment.to_point(), entries: claim.entries };
        let claims: Vec<_> = claims_of(queries, self.size()).into_iter().map(bare).collect();
        let proof = prove::aggregate(self.setup, &claims, &|index| Some(queries[index].values));
        proof.expect("every vector is at hand").into()
    }

    fn open_streamed(&self, claims: &[BareClaim], load: Load<'_>) -> Option<Vec<Opening>> {
        prove::aggregate(self.setup, claims, load).map(Vec::from)
    }

    fn update_commitments(&self, updates: &[(Commitment, Vec<Change>)]) -> Vec<Commitment> {
        update::commitments(self.setup, updates)
    }

    fn update_opening(&self, opening: Opening, position: usize, changes: &[Change]) -> Opening {
        update::opening(self.setup, opening, position, changes)
    }

    fn verify_batch(&self, evidence: &[&Evidence]) -> bool {
        verify::batch(self.setup, evidence)
    }

    fn verify_openings(&self, evidence: &[&Evidence]) -> bool {
        verify::openings(self.setup, evidence)
    }
}

/// `1, base, base², …`
fn powers(base: Fr) -> impl Iterator<Item = Fr> {
    std::iter::successors(Some(Fr::ONE), move |power| Some(*power * base))
}
