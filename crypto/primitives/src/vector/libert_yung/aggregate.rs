//! Pointproofs: an aggregate is a weighted sum of single proofs.

use ark_bls12_381::Fr;
use ark_ec::CurveGroup;
use ark_ff::AdditiveGroup;
use rayon::prelude::*;
use tamandua_arithmetic::Backend;

use super::AGGREGATE;
use super::setup::Setup;
use crate::vector::element::elements;
use crate::vector::transcript::{Transcript, claims_of};
use crate::vector::{Claim, Opening, Query};

/// The weight of each entry of the claim at `index`, given the transcript of all the claims.
///
/// It is one challenge that aggregates within the commitment, and so binds that claim alone, times one that
/// aggregates across commitments.
pub(super) fn weights(size: usize, all: Transcript, index: usize, claim: &Claim) -> impl Iterator<Item = Fr> {
    let within =
        Transcript::of_claims("tamandua/vector/libert-yung/claim", size, std::slice::from_ref(claim));
    let across = all.coefficient(index);
    (0..claim.entries.len()).map(move |entry| within.coefficient(entry) * across)
}

/// Sums the single proofs in the exponent, so that any number of them takes one MSM over the parameters.
pub(super) fn prove(setup: &Setup, queries: &[Query<'_>]) -> Opening {
    let (size, backend) = (setup.size(), Backend::chosen());
    let claims = claims_of(queries, size);
    let transcript = Transcript::of_claims(AGGREGATE, size, &claims);
    let job_len = queries.len().div_ceil(rayon::current_num_threads()).max(1);
    let parts = queries.par_iter().zip(&claims).enumerate().fold_chunks(
        job_len,
        || vec![Fr::ZERO; 2 * size],
        |mut sums, (index, (query, claim))| {
            for (position, weight) in query.positions.iter().zip(weights(size, transcript, index, claim)) {
                backend.add_combination(
                    &mut sums[size - position..][..size],
                    &[(weight, elements(query.values))],
                );
            }
            sums
        },
    );
    let mut terms: Vec<_> = setup.powers.iter().map(|power| (*power, Fr::ZERO)).collect();
    for part in parts.collect::<Vec<_>>() {
        terms.iter_mut().zip(part).for_each(|((_, scalar), sum)| *scalar += sum);
    }
    Opening(backend.msm(&terms).into_affine())
}
