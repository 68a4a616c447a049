//! Multi-scalar multiplication over points of the subgroup that are not known in advance.

use ark_bls12_381::{Fr, G1Affine, G1Projective};
use ark_ff::AdditiveGroup;
use rayon::prelude::*;

use super::affine::{multiples, signed};
use super::bins::Bins;
use super::digits::{HALF_BITS, digit, endomorphism, shift, split};

/// From this many terms on, Pippenger's method beats Straus's.
const MIN_PIPPENGER_TERMS: usize = 32;
const STRAUS_WIDTH: usize = 5;
const STRAUS_ROW_LEN: usize = 1 << (STRAUS_WIDTH - 1);

/// `Σ scalar · point`, on all cores if there are many terms.
pub(in crate::vector) fn msm(terms: &[(G1Affine, Fr)]) -> G1Projective {
    if terms.len() >= MIN_PIPPENGER_TERMS {
        return pippenger(terms);
    }
    let (rows, halves) = straus_inputs(terms);
    straus(&rows, &halves)
}

/// Each `scalar · point` apart, on the calling thread.
pub(super) fn products(terms: &[(G1Affine, Fr)]) -> Vec<G1Projective> {
    let (rows, halves) = straus_inputs(terms);
    rows.chunks(STRAUS_ROW_LEN).zip(halves).map(|(row, halves)| straus(row, &[halves])).collect()
}

fn straus_inputs(terms: &[(G1Affine, Fr)]) -> (Vec<G1Affine>, Vec<[i128; 2]>) {
    let (points, halves): (Vec<_>, _) = terms.iter().map(|(point, scalar)| (*point, split(scalar))).unzip();
    (multiples(&points, STRAUS_ROW_LEN), halves)
}

fn straus(rows: &[G1Affine], halves: &[[i128; 2]]) -> G1Projective {
    let mut sum = G1Projective::ZERO;
    for window in (0..HALF_BITS.div_ceil(STRAUS_WIDTH)).rev() {
        shift(&mut sum, STRAUS_WIDTH);
        for (row, halves) in rows.chunks(STRAUS_ROW_LEN).zip(halves) {
            let [first, second] = halves.map(|half| {
                let digit = digit(half, window, STRAUS_WIDTH);
                (digit != 0).then(|| signed(&row[digit.unsigned_abs() as usize - 1], digit < 0))
            });
            for point in first.into_iter().chain(second.as_ref().map(endomorphism)) {
                sum += point;
            }
        }
    }
    sum
}

fn pippenger(terms: &[(G1Affine, Fr)]) -> G1Projective {
    let points: Vec<_> = terms.par_iter().map(|(point, _)| [*point, endomorphism(point)]).collect();
    let halves: Vec<_> = terms.par_iter().map(|(_, scalar)| split(scalar)).collect();
    let (points, halves) = (points.as_flattened(), halves.as_flattened());
    // A window takes an addition for each point, and about one and a half more for each bin.
    let cost = |width: &usize| HALF_BITS.div_ceil(*width) * (points.len() + (3 << width) / 4);
    let width = (4..=16).min_by_key(cost).expect("the range is not empty");
    let windows = (0..HALF_BITS.div_ceil(width)).into_par_iter();
    let sums = windows.map_init(Bins::default, |bins, window| {
        let digits: Vec<i32> = halves.iter().map(|half| digit(*half, window, width)).collect();
        bins.sum(points.iter(), &digits, width)
    });
    sums.collect::<Vec<_>>().iter().rev().fold(G1Projective::ZERO, |mut sum, window| {
        shift(&mut sum, width);
        sum + window
    })
}

#[cfg(test)]
mod tests {
    use ark_ec::{AffineRepr, CurveGroup};
    use ark_ff::Field;

    use super::*;

    /// Few points and few scalars, so that equal points, opposite points and the identity meet in every bin.
    #[test]
    fn sums_of_colliding_points_are_right_at_every_length() {
        let generator = G1Affine::generator();
        let logs = [1, 1, -1, 0, 2, -1, -2].map(Fr::from);
        let points = logs.map(|log| (generator * log).into_affine());
        let scalars = [3, 5, 7].map(|number| Fr::from(number).inverse().unwrap());
        for len in [0, 1, 3, 31, 32, 100, 1000, 5000] {
            let terms: Vec<_> = (0..len).map(|index| (points[index % 7], scalars[index % 3])).collect();
            let log: Fr = (0..len).map(|index| logs[index % 7] * scalars[index % 3]).sum();
            assert_eq!(msm(&terms), generator * log, "{len} terms");
        }
    }
}
