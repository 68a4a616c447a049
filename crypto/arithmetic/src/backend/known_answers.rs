//! A test of each kernel against arkworks, which takes under a millisecond. It runs in an initialiser, so it must not
//! call rayon.

use std::iter::successors;

use ark_bls12_381::{Fq, Fr, G1Affine, G1Projective};
use ark_ec::AffineRepr;
use ark_ff::{BigInt, Field};

use super::Backend;
use crate::kernels::Pair;
use crate::lanes::MAX_COUNT;
use crate::normalize;

/// Every lane is used, and then only some.
const LEN: usize = MAX_COUNT + 3;

pub(super) fn hold(backend: Backend) -> bool {
    additions_hold(backend) && powers_hold(backend) && combinations_hold(backend) && products_hold(backend)
}

/// Zero, minus one, and others that fill their words.
fn elements<F: Field>(seed: u64) -> Vec<F> {
    let large = successors(Some(-F::from(seed).pow([40])), |last| Some(last.square() + F::ONE));
    [F::ZERO, -F::ONE].into_iter().chain(large).take(LEN).collect()
}

fn additions_hold(backend: Backend) -> bool {
    let generator = G1Affine::generator();
    let multiples: Vec<G1Projective> =
        successors(Some(generator.into_group()), |last| Some(*last + generator)).take(2 * LEN + 2).collect();
    let multiples = normalize(&multiples);
    // The first point is added to each of the next, and a second copy of those is doubled.
    let mut points = [&multiples[..=LEN], &multiples[1..=LEN]].concat();
    let chords: Vec<Pair> = (1..=LEN as u32).map(|target| [target, 0]).collect();
    let tangents: Vec<Pair> = (1..=LEN as u32).map(|place| [LEN as u32 + place; 2]).collect();
    backend.kernels.add_pairs(&mut points, &chords, &tangents);
    (1..=LEN)
        .all(|place| points[place] == multiples[place + 1] && points[LEN + place] == multiples[2 * place + 1])
}

fn powers_hold(backend: Backend) -> bool {
    let (bases, exponent) = (elements::<Fq>(1009), [0xfedc_ba98_7654_3210]);
    let mut powers = bases.clone();
    backend.kernels.raise(&mut powers, &exponent);
    bases.iter().map(|base| base.pow(exponent)).eq(powers)
}

fn combinations_hold(backend: Backend) -> bool {
    let (mut weights, mut vector, before) =
        (elements::<Fr>(1013), elements::<Fr>(1019), elements::<Fr>(1021));
    // Thirds of limbs of all ones reach the top bit of AVX2's columns.
    weights.splice(..0, [Fr::ONE / Fr::from(3); 6]);
    vector[2] = Fr::new_unchecked(BigInt([u64::MAX; 4]) >> 2);
    let (mut sums, terms) =
        (before.clone(), Vec::from_iter(weights.iter().map(|weight| (*weight, &vector[..]))));
    backend.kernels.add_combination(&mut sums, &terms);
    let weight: Fr = weights.iter().sum();
    before.iter().zip(&vector).map(|(sum, value)| weight * value + sum).eq(sums)
}

fn products_hold(backend: Backend) -> bool {
    let (values, factors) = (elements::<Fr>(1031), elements::<Fr>(1033));
    let (mut sums, offset) = (backend.kernels.product_sums(LEN), values[LEN - 1]);
    let differences = values.iter().map(|value| *value - offset);
    let products: Vec<Fr> = differences.clone().zip(&factors).map(|(value, factor)| value * factor).collect();
    sums.add(&values, &offset, &factors) == differences.sum::<Fr>() + products.iter().sum::<Fr>()
        && sums.finish() == products
}
