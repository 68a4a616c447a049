//! Verification: every piece of evidence is one equation `e(C − y·G + z·π, H) = e(π, τ·H)`, and a batch is a
//! random sum of them.

use ark_bls12_381::{Fr, G1Affine, G1Projective};
use ark_ec::AffineRepr;
use ark_ff::{AdditiveGroup, Field, Zero};
use rayon::prelude::*;
use tamandua_arithmetic::{Backend, invert_all, normalize};

use super::setup::{Setup, VERIFYING_KEY};
use super::{AGGREGATE, powers};
use crate::vector::element::elements;
use crate::vector::pairing::pairings_agree;
use crate::vector::transcript::{Piece, weigh_batch};
use crate::vector::{Claim, Commitment, Evidence, Opening};

pub(super) fn evaluation(commitment: Commitment, z: Fr, y: Fr, opening: Opening) -> bool {
    let mut sum = Equation::default();
    sum.add_evaluation(Fr::ONE, commitment, z, y, opening);
    sum.holds(G1Projective::ZERO)
}

pub(super) fn openings(setup: &Setup, evidence: &[&Evidence]) -> bool {
    let Some(pieces) = weigh_batch(AGGREGATE, setup.size(), 2, evidence) else { return false };
    let sum = pieces.iter().try_fold(Equation::default(), |sum, piece| sum.with(setup, piece));
    sum.is_some_and(|sum| sum.preimages.is_empty() && sum.holds(G1Projective::ZERO))
}

pub(super) fn batch(setup: &Setup, evidence: &[&Evidence]) -> bool {
    let Some(pieces) = weigh_batch(AGGREGATE, setup.size(), 2, evidence) else { return false };
    if pieces.is_empty() {
        return true;
    }
    let sums = pieces.par_iter().try_fold(Equation::default, |sum, piece| sum.with(setup, piece));
    let Some(sum) = sums.try_reduce(Equation::default, |left, right| Some(left.join(right))) else {
        return false;
    };
    // Without preimages the tables must stay unbuilt.
    let preimages = match sum.preimages.as_slice() {
        [] => G1Projective::ZERO,
        vectors => setup.commit(Backend::chosen().combine(vectors, setup.size())),
    };
    sum.holds(preimages)
}

/// A sum of equations, with no group operation done yet.
#[derive(Default)]
struct Equation<'a> {
    /// What is paired with H, apart from `value` and `preimages`.
    left: Vec<(G1Affine, Fr)>,
    /// What is paired with τ·H.
    right: Vec<(G1Affine, Fr)>,
    /// The multiple of G to take from the left.
    value: Fr,
    /// The vectors whose commitments to take from the left.
    preimages: Vec<(Fr, &'a [Fr])>,
}

impl<'a> Equation<'a> {
    fn with(mut self, setup: &Setup, piece: &Piece<'a>) -> Option<Self> {
        match piece.evidence {
            Evidence::Single { commitment, position, value, opening } => {
                let z = *setup.roots.get(*position)?;
                self.add_evaluation(piece.coefficient, *commitment, z, value.0, *opening);
            }
            Evidence::Aggregate { claims, proof } => {
                self.add_aggregate(setup, piece, claims, proof.as_slice().try_into().ok()?)?;
            }
            Evidence::Preimage { commitment, values } => {
                self.left.push((commitment.0, piece.coefficient));
                self.preimages.push((piece.coefficient, elements(values)));
            }
        }
        Some(self)
    }

    fn add_evaluation(&mut self, coefficient: Fr, commitment: Commitment, z: Fr, y: Fr, opening: Opening) {
        self.left.push((commitment.0, coefficient));
        self.value += coefficient * y;
        self.add_opening(coefficient, z, opening);
    }

    fn add_opening(&mut self, coefficient: Fr, z: Fr, opening: Opening) {
        self.left.push((opening.0, coefficient * z));
        self.right.push((opening.0, coefficient));
    }

    /// Adds the opening of `h − g` at t, in the notation of [`super::prove`].
    fn add_aggregate(
        &mut self,
        setup: &Setup,
        piece: &Piece<'_>,
        claims: &[Claim],
        proof: [Opening; 2],
    ) -> Option<()> {
        let [g, opening] = proof;
        let (r, t) = (piece.transcript.challenge(), piece.transcript.then(&g).challenge());
        let entries = claims.iter().flat_map(|claim| &claim.entries);
        let distances = entries.map(|(at, _)| Some(t - setup.roots.get(*at)?).filter(|gap| !gap.is_zero()));
        let mut inverses: Vec<Fr> = distances.collect::<Option<_>>()?;
        invert_all(&mut inverses);
        let mut weights = powers(r).zip(inverses).map(|(power, inverse)| power * inverse);
        let mut value = Fr::ZERO;
        for claim in claims {
            let mut total = Fr::ZERO;
            for ((_, entry), weight) in claim.entries.iter().zip(&mut weights) {
                total += weight;
                value += weight * entry.0;
            }
            self.left.push((claim.commitment.0, piece.coefficient * total));
        }
        self.left.push((g.0, -piece.coefficient));
        self.value += piece.coefficient * value;
        self.add_opening(piece.coefficient, t, opening);
        Some(())
    }

    fn join(mut self, other: Self) -> Self {
        self.left.extend(other.left);
        self.right.extend(other.right);
        self.value += other.value;
        self.preimages.extend(other.preimages);
        self
    }

    /// Whether the sum holds, given the commitment to its preimages.
    fn holds(mut self, preimages: G1Projective) -> bool {
        self.left.push((G1Affine::generator(), -self.value));
        let msm = |terms| Backend::chosen().msm(&distinct(terms));
        let sides = normalize(&[msm(self.left) - preimages, msm(self.right)]);
        let [generator, tau] = &*VERIFYING_KEY;
        pairings_agree((sides[0], generator), (sides[1], tau))
    }
}

/// The same sum with each point once. Witnesses of one height share most of their commitments.
fn distinct(mut terms: Vec<(G1Affine, Fr)>) -> Vec<(G1Affine, Fr)> {
    terms.par_sort_unstable_by_key(|(point, _)| point.x.0.0[0]);
    terms.dedup_by(|later, kept| {
        let same = later.0 == kept.0;
        if same {
            kept.1 += later.1;
        }
        same
    });
    terms
}
