//! Single proofs, and the random-evaluation multiproof of Verkle trees.
//!
//! For claims `f_k(z_k) = y_k` and a challenge r, the multiproof's first point commits to
//! `g = Σ r^k (f_k − y_k) / (X − z_k)`, which is a polynomial only if the claims hold. A second challenge t
//! gives `h = Σ r^k f_k / (t − z_k)`, whose commitment the verifier can form. The second point opens `h − g`
//! at t, where it must be `Σ r^k y_k / (t − z_k)`.

use ark_bls12_381::Fr;
use ark_ec::CurveGroup;
use ark_ff::AdditiveGroup;
use rayon::prelude::*;

use super::setup::Setup;
use super::{AGGREGATE, powers};
use crate::vector::arithmetic::{Weight, WideSum, combine, invert_all};
use crate::vector::transcript::{Transcript, claims_of};
use crate::vector::{Opening, Query, Scalar};

/// Jobs for each thread, so that a slow one holds up little.
const JOBS_PER_THREAD: usize = 4;

pub(super) fn single(setup: &Setup, values: &[Scalar], position: usize) -> Opening {
    let mut quotient = vec![WideSum::default(); setup.size()];
    add_quotient(setup, &mut quotient, position, &[(setup.inverse_root(position).into(), values)]);
    Opening(setup.commit(quotient.into_iter().map(WideSum::reduce)).into_affine())
}

pub(super) fn aggregate(setup: &Setup, queries: &[Query<'_>]) -> [Opening; 2] {
    let transcript = Transcript::of_claims(AGGREGATE, setup.size(), &claims_of(queries, setup.size()));
    let r = transcript.challenge();
    let g = sum_of_quotients(setup, queries, r);
    let first = Opening(setup.commit(g.iter().copied()).into_affine());

    let t = transcript.then(&first).challenge();
    let mut inverses: Vec<Fr> = setup.roots.iter().map(|root| t - root).collect();
    invert_all(&mut inverses);
    let mut powers = powers(r);
    let terms = queries.iter().map(|query| {
        let weights = query.positions.iter().zip(&mut powers).map(|(at, power)| power * inverses[*at]);
        (weights.sum::<Fr>().into(), query.values)
    });
    let h = combine(&terms.collect::<Vec<_>>(), setup.size());
    let difference: Vec<Fr> = h.iter().zip(g).map(|(h, g)| *h - g).collect();
    [first, open_outside(setup, &difference, &inverses)]
}

/// The values of g. Vectors that are opened at one position are summed first, and divided once.
fn sum_of_quotients(setup: &Setup, queries: &[Query<'_>], r: Fr) -> Vec<Fr> {
    let mut by_position = vec![Vec::new(); setup.size()];
    let openings = queries.iter().flat_map(|query| query.positions.iter().map(|at| (*at, query.values)));
    for ((position, values), power) in openings.zip(powers(r)) {
        by_position[position].push((Weight::from(power * setup.inverse_root(position)), values));
    }
    let opened: Vec<_> = by_position.iter().enumerate().filter(|(_, terms)| !terms.is_empty()).collect();
    let job_len = opened.len().div_ceil(JOBS_PER_THREAD * rayon::current_num_threads()).max(1);
    let parts = opened.par_chunks(job_len).map(|job| {
        let mut sum = vec![WideSum::default(); setup.size()];
        for (position, terms) in job {
            add_quotient(setup, &mut sum, *position, terms);
        }
        sum.into_iter().map(WideSum::reduce).collect::<Vec<_>>()
    });
    let total = parts.reduce_with(|left, right| left.iter().zip(right).map(|(a, b)| *a + b).collect());
    total.unwrap_or_else(|| vec![Fr::ZERO; setup.size()])
}

/// Adds the values of `(f − f(z)) / (X/z − 1)`, with `f = Σ weight · vector` and `z = ω^position`.
///
/// At z itself that is 0/0. The value there follows from the others: the quotient's degree is below the
/// size less one, so its values `q_j` have `Σ q_j ω^j = 0`.
fn add_quotient(setup: &Setup, sum: &mut [WideSum], position: usize, terms: &[(Weight, &[Scalar])]) {
    let gaps = setup.gaps();
    let value = WideSum::entry(terms, position, &Fr::ZERO);
    let mut own = sum[position];
    for (index, sum) in sum.iter_mut().enumerate() {
        let gap = &gaps[setup.distance(position, index)];
        let difference = WideSum::entry(terms, index, &value);
        sum.add(&gap.far, &difference);
        own.add(&gap.own, &difference);
    }
    sum[position] = own;
}

/// Opens a polynomial at a point t outside the domain, given each `1 / (t − ω^j)`.
fn open_outside(setup: &Setup, values: &[Fr], inverses: &[Fr]) -> Opening {
    // The barycentric formula, in the form that needs no power of t.
    let (mut numerator, mut denominator) = (Fr::ZERO, Fr::ZERO);
    for ((value, inverse), root) in values.iter().zip(inverses).zip(&setup.roots) {
        let weight = *root * inverse;
        numerator += weight * value;
        denominator += weight;
    }
    let at_t = numerator / denominator;
    let quotient = values.iter().zip(inverses).map(|(value, inverse)| (at_t - value) * inverse);
    Opening(setup.commit(quotient).into_affine())
}
