//! Single proofs, and the random-evaluation multiproof of Verkle trees.
//!
//! For claims `f_k(z_k) = y_k` and a challenge r, the multiproof's first point commits to
//! `g = Σ r^k (f_k − y_k) / (X − z_k)`, which is a polynomial only if the claims hold. A second challenge t
//! gives `h = Σ r^k f_k / (t − z_k)`, whose commitment the verifier can form. The second point opens `h − g`
//! at t, where it must be `Σ r^k y_k / (t − z_k)`.
//!
//! Both are sums over positions z of one vector each, `Σ r^k f_k` over the claims at z. So the prover can go through
//! the vectors once, a few at a time, and keep only those sums.

use std::ops::Deref;

use ark_bls12_381::Fr;
use ark_ec::CurveGroup;
use ark_ff::AdditiveGroup;
use rayon::prelude::*;
use tamandua_arithmetic::{Backend, invert_all};

use super::setup::Setup;
use super::{AGGREGATE, powers};
use crate::vector::element::elements;
use crate::vector::transcript::Transcript;
use crate::vector::{BareClaim, Opening, Scalar};

/// Jobs for each thread, so that a slow one holds up little.
const JOBS_PER_THREAD: usize = 4;
/// How many vectors a job loads at a time.
const LOADED_AT_ONCE: usize = 12;

/// The claims at one position z: each with its index, and `r^k / z`.
struct Group {
    position: usize,
    terms: Vec<(usize, Fr)>,
}

pub(super) fn single(setup: &Setup, values: &[Scalar], position: usize) -> Opening {
    let (backend, terms) = (Backend::chosen(), [(setup.inverse_root(position), elements(values))]);
    let mut quotient = setup.domain().quotients(backend);
    quotient.add(position, &backend.combine(&terms, setup.size()));
    Opening(setup.commit(quotient.finish()).into_affine())
}

pub(super) fn aggregate<V: Deref<Target = [Scalar]> + Clone + Send + Sync>(
    setup: &Setup,
    claims: &[BareClaim],
    load: &(dyn Fn(usize) -> Option<V> + Sync),
) -> Option<[Opening; 2]> {
    let entries = claims.iter().map(|claim| (claim.commitment, &claim.entries[..]));
    let transcript = Transcript::of_entries(AGGREGATE, setup.size(), entries);
    let r = transcript.challenge();
    let groups = by_position(setup, claims, r);
    // h is a sum of the claims' vectors, or of the positions'. Whichever are fewer are kept for it.
    let held = match claims.len() <= groups.len() {
        true => Some((0..claims.len()).into_par_iter().map(load).collect::<Option<Vec<V>>>()?),
        false => None,
    };
    let (g, sums) = match &held {
        Some(held) => sum_of_quotients(setup, &groups, &|index| Some(&*held[index]), false)?,
        None => sum_of_quotients(setup, &groups, load, true)?,
    };
    let first = Opening(setup.commit(g.iter().copied()).into_affine());

    let t = transcript.then(&first).challenge();
    let mut inverses: Vec<Fr> = setup.roots.iter().map(|root| t - root).collect();
    invert_all(&mut inverses);
    let mut powers = powers(r);
    let of_claim = |claim: &BareClaim| {
        claim.entries.iter().zip(&mut powers).map(|((at, _), power)| power * inverses[*at]).sum::<Fr>()
    };
    let of_group = |group: &Group| setup.roots[group.position] * inverses[group.position];
    let terms: Vec<(Fr, &[Fr])> = match &held {
        Some(held) => claims.iter().map(of_claim).zip(held.iter().map(|vector| elements(vector))).collect(),
        None => groups.iter().map(of_group).zip(sums.iter().map(Vec::as_slice)).collect(),
    };
    let h = Backend::chosen().combine(&terms, setup.size());
    let difference: Vec<Fr> = h.iter().zip(g).map(|(h, g)| *h - g).collect();
    Some([first, open_outside(setup, &difference, &inverses)])
}

fn by_position(setup: &Setup, claims: &[BareClaim], r: Fr) -> Vec<Group> {
    let mut groups: Vec<_> =
        (0..setup.size()).map(|position| Group { position, terms: Vec::new() }).collect();
    let openings = claims
        .iter()
        .enumerate()
        .flat_map(|(index, claim)| claim.entries.iter().map(move |(at, _)| (index, *at)));
    for ((index, position), power) in openings.zip(powers(r)) {
        groups[position].terms.push((index, power * setup.inverse_root(position)));
    }
    groups.retain(|group| !group.terms.is_empty());
    groups
}

/// The values of g, and each group's sum if `keeps_sums`. A group's vectors are summed first, and divided once.
fn sum_of_quotients<V: Deref<Target = [Scalar]> + Clone>(
    setup: &Setup,
    groups: &[Group],
    load: &(dyn Fn(usize) -> Option<V> + Sync),
    keeps_sums: bool,
) -> Option<(Vec<Fr>, Vec<Vec<Fr>>)> {
    let job_len = groups.len().div_ceil(JOBS_PER_THREAD * rayon::current_num_threads()).max(1);
    let parts = groups.par_chunks(job_len).map(|job| {
        let (mut quotient, mut sums, mut loaded) =
            (setup.domain().quotients(Backend::chosen()), Vec::new(), Vec::new());
        for group in job {
            let sum = sum_of_group(setup, group, load, &mut loaded)?;
            quotient.add(group.position, &sum);
            sums.extend(keeps_sums.then_some(sum));
        }
        Some((quotient.finish(), sums))
    });
    let (mut g, mut all) = (vec![Fr::ZERO; setup.size()], Vec::new());
    for (quotient, sums) in parts.collect::<Option<Vec<_>>>()? {
        g.iter_mut().zip(quotient).for_each(|(total, part)| *total += part);
        all.extend(sums);
    }
    Some((g, all))
}

/// `loaded` has the vectors that were used last. A vector is often opened at two positions in a row.
fn sum_of_group<V: Deref<Target = [Scalar]> + Clone>(
    setup: &Setup,
    group: &Group,
    load: &dyn Fn(usize) -> Option<V>,
    loaded: &mut Vec<(usize, V)>,
) -> Option<Vec<Fr>> {
    let mut sum = vec![Fr::ZERO; setup.size()];
    for terms in group.terms.chunks(LOADED_AT_ONCE) {
        let fetch = |&(index, _): &(usize, Fr)| {
            let known = loaded.iter().find(|(known, _)| *known == index).cloned();
            known.or_else(|| Some((index, load(index)?)))
        };
        *loaded = terms.iter().map(fetch).collect::<Option<_>>()?;
        let terms: Vec<_> = terms
            .iter()
            .zip(&*loaded)
            .map(|((_, weight), (_, vector))| (*weight, elements(vector)))
            .collect();
        Backend::chosen().add_combination(&mut sum, &terms);
    }
    Some(sum)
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
