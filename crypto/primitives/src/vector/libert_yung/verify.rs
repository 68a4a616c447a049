//! Verification in a batch: a random sum of the equations `e(C, key_i) = e(π, H) · e(v α · G, key_0)`.

use std::collections::{BTreeMap, HashMap};

use ark_bls12_381::{Fr, G1Affine, G2Projective};
use ark_ec::{CurveGroup, VariableBaseMSM};
use ark_ff::Zero;
use rayon::prelude::*;
use tamandua_arithmetic::Backend;

use super::setup::Setup;
use super::{AGGREGATE, aggregate};
use crate::vector::Evidence;
use crate::vector::element::elements;
use crate::vector::pairing::pairings_cancel;
use crate::vector::transcript::{Piece, weigh_batch};

/// A term `weight · e(commitment, key_position)`.
struct Entry {
    commitment: G1Affine,
    position: usize,
    weight: Fr,
}

pub(super) fn batch(setup: &Setup, evidence: &[&Evidence]) -> bool {
    weigh_batch(AGGREGATE, setup.size(), 1, evidence)
        .is_some_and(|pieces| preimages_hold(setup, &pieces) && openings_hold(setup, &pieces))
}

fn preimages_hold(setup: &Setup, pieces: &[Piece<'_>]) -> bool {
    let (mut terms, mut vectors) = (Vec::new(), Vec::new());
    for piece in pieces {
        if let Evidence::Preimage { commitment, values } = piece.evidence {
            terms.push((commitment.0, -piece.coefficient));
            vectors.push((piece.coefficient, elements(values)));
        }
    }
    if vectors.is_empty() {
        return true;
    }
    terms.extend(
        setup.commitment_bases().iter().copied().zip(Backend::chosen().combine(&vectors, setup.size())),
    );
    Backend::chosen().msm(&terms).is_zero()
}

fn openings_hold(setup: &Setup, pieces: &[Piece<'_>]) -> bool {
    let (mut entries, mut proofs, mut total) = (Vec::new(), Vec::new(), Fr::zero());
    for &Piece { evidence, transcript, coefficient } in pieces {
        match evidence {
            Evidence::Single { commitment, position, value, opening } => {
                entries.push(Entry { commitment: commitment.0, position: *position, weight: coefficient });
                total += coefficient * value.0;
                proofs.push((opening.0, -coefficient));
            }
            Evidence::Aggregate { claims, proof } => {
                for (index, claim) in claims.iter().enumerate() {
                    let weights = aggregate::weights(setup.size(), transcript, index, claim);
                    for (&(position, value), weight) in claim.entries.iter().zip(weights) {
                        let weight = weight * coefficient;
                        entries.push(Entry { commitment: claim.commitment.0, position, weight });
                        total += weight * value.0;
                    }
                }
                proofs.extend(proof.iter().map(|opening| (opening.0, -coefficient)));
            }
            Evidence::Preimage { .. } => {}
        }
    }
    entries.push(Entry { commitment: setup.powers[0], position: 0, weight: -total });
    entries_cancel(setup, &entries, Backend::chosen().msm(&proofs).into_affine())
}

/// Whether the entries and `e(proof, H)` sum to zero. The entries take a pairing for each position, or
/// one for each commitment if those are few enough to pay for arithmetic in G2.
fn entries_cancel(setup: &Setup, entries: &[Entry], proof: G1Affine) -> bool {
    let (mut by_position, mut by_commitment) = (BTreeMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for entry in entries {
        by_position.entry(entry.position).or_default().push((entry.commitment, entry.weight));
        by_commitment.entry(entry.commitment).or_default().push(entry);
    }
    let last = rayon::iter::once((proof, setup.generator.clone()));
    if 8 * by_commitment.len() < by_position.len() && entries.len() < 2 * by_position.len() {
        let pairs = by_commitment.into_par_iter().map(|(commitment, entries)| {
            let (keys, weights): (Vec<_>, Vec<_>) =
                entries.iter().map(|entry| (setup.keys[entry.position].point, entry.weight)).unzip();
            (commitment, G2Projective::msm_unchecked(&keys, &weights).into())
        });
        pairings_cancel(pairs.chain(last).collect())
    } else {
        let pairs = by_position.into_par_iter().map(|(position, terms)| {
            (Backend::chosen().msm(&terms).into_affine(), setup.keys[position].prepared.clone())
        });
        pairings_cancel(pairs.chain(last).collect())
    }
}
