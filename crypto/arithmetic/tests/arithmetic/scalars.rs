use ark_bls12_381::Fr;
use ark_ff::{AdditiveGroup, BigInt, FftField, Field};
use proptest::collection::vec;
use proptest::prelude::*;
use tamandua_arithmetic::Domain;

use crate::inputs::{BACKENDS, config, fullest, scalar};

fn roots(size: usize) -> Vec<Fr> {
    let root = Fr::get_root_of_unity(size as u64).unwrap();
    (0..size as u64).map(|power| root.pow([power])).collect()
}

/// The values of `(f − f(z)) / (X/z − 1)`, by dividing f's coefficients.
fn quotient(roots: &[Fr], position: usize, values: &[Fr]) -> Vec<Fr> {
    let (size, z) = (roots.len(), roots[position]);
    let coefficient =
        |degree| (0..size).map(|j| values[j] / roots[j * degree % size]).sum::<Fr>() / Fr::from(size as u64);
    let from_the_top = (1..size).rev().scan(Fr::ZERO, |last, degree| {
        *last = *last * z + coefficient(degree);
        Some(*last)
    });
    let from_the_top: Vec<Fr> = from_the_top.collect();
    roots.iter().map(|x| z * from_the_top.iter().fold(Fr::ZERO, |sum, next| sum * x + next)).collect()
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn combinations_are_right_at_every_length(
        before in vec(scalar(), 0..20),
        terms in vec((scalar(), vec(scalar(), 0..24)), 0..15),
    ) {
        let terms: Vec<_> = terms.iter().map(|(weight, vector)| (*weight, &vector[..])).collect();
        let entry = |index| terms.iter().filter_map(|(weight, vector)| Some(*weight * vector.get(index)?)).sum::<Fr>();
        let expected: Vec<Fr> = before.iter().enumerate().map(|(index, sum)| entry(index) + sum).collect();
        for backend in &*BACKENDS {
            let mut sums = before.clone();
            backend.add_combination(&mut sums, &terms);
            prop_assert_eq!(&sums, &expected, "{:?}", backend);
        }
    }

    #[test]
    fn sums_of_quotients_are_those_of_long_division(
        size in prop::sample::select(&[1, 2, 4, 8, 16][..]),
        polynomials in vec((0..16usize, vec(scalar(), 16)), 0..4),
    ) {
        let (roots, mut expected) = (roots(size), vec![Fr::ZERO; size]);
        for (position, values) in &polynomials {
            let quotient = quotient(&roots, position % size, &values[..size]);
            expected.iter_mut().zip(quotient).for_each(|(sum, value)| *sum += value);
        }
        let domain = Domain::new(&roots);
        for backend in &*BACKENDS {
            let mut sum = domain.quotients(*backend);
            polynomials.iter().for_each(|(position, values)| sum.add(position % size, &values[..size]));
            prop_assert_eq!(&sum.finish(), &expected, "{:?}", backend);
        }
    }
}

#[test]
fn a_long_combination_of_the_largest_values_loses_no_carry() {
    let (vector, weights) =
        ([fullest(); 9], Vec::from_iter((2..300).map(|number| Fr::from(number).inverse().unwrap())));
    let terms: Vec<_> = weights.iter().map(|weight| (*weight, &vector[..])).collect();
    for backend in &*BACKENDS {
        assert_eq!(backend.combine(&terms, 9), [weights.iter().sum::<Fr>() * vector[0]; 9], "{backend:?}");
        assert_eq!(backend.combine(&[], 2), [Fr::ZERO; 2]);
    }
}

/// On AVX2 this sets the top bit of a column.
#[test]
fn a_combination_of_limbs_of_all_ones_loses_no_carry() {
    let (weight, vector) =
        (Fr::from(3).inverse().unwrap(), [Fr::new_unchecked(BigInt([u64::MAX; 4]) >> 2); 9]);
    for backend in &*BACKENDS {
        assert_eq!(backend.combine(&[(weight, &vector[..]); 6], 9), [vector[0].double(); 9], "{backend:?}");
    }
}

/// The differences are as large as they can be, in the longest vector and then in the most additions.
#[test]
fn the_fullest_sums_of_quotients_lose_no_carry() {
    for (size, count) in [(2048, 1), (8, 2048)] {
        let (roots, mut values) = (roots(size), vec![fullest(); size]);
        values[0] = -values[0];
        let far = roots[1..].iter().map(|root| (values[1] - values[0]) * Fr::from(count) / (*root - Fr::ONE));
        let own = -far.clone().zip(&roots[1..]).map(|(value, root)| value * root).sum::<Fr>();
        let (domain, expected) = (Domain::new(&roots), Vec::from_iter([own].into_iter().chain(far)));
        for backend in &*BACKENDS {
            let mut sum = domain.quotients(*backend);
            (0..count).for_each(|_| sum.add(0, &values));
            assert_eq!(sum.finish(), expected, "{backend:?}");
        }
    }
}
