//! Multi-scalar multiplication over points of the subgroup that are not known in advance.

use std::ops::Range;

use ark_bls12_381::{Fr, G1Affine, G1Projective};
use ark_ff::AdditiveGroup;
use rayon::prelude::*;

use super::affine::{Adder, multiples, signed};
use super::digits::{HALF_BITS, digit, endomorphism, split};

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

fn shift(point: &mut G1Projective, bits: usize) {
    for _ in 0..bits {
        point.double_in_place();
    }
}

fn pippenger(terms: &[(G1Affine, Fr)]) -> G1Projective {
    let points: Vec<_> = terms.par_iter().map(|(point, _)| [*point, endomorphism(point)]).collect();
    let halves: Vec<_> = terms.par_iter().map(|(_, scalar)| split(scalar)).collect();
    let (points, halves) = (points.as_flattened(), halves.as_flattened());
    // A window takes an addition for each point, and about one and a half more for each bucket.
    let cost = |width: &usize| HALF_BITS.div_ceil(*width) * (points.len() + (3 << width) / 4);
    let width = (4..=16).min_by_key(cost).expect("the range is not empty");
    let windows = (0..HALF_BITS.div_ceil(width)).into_par_iter();
    let sums = windows.map_init(Scratch::default, |scratch, window| {
        let digits: Vec<i32> = halves.iter().map(|half| digit(*half, window, width)).collect();
        let buckets = scratch.fill_buckets(points, &digits, 1 << (width - 1));
        scratch.weigh_buckets(&buckets)
    });
    sums.collect::<Vec<_>>().iter().rev().fold(G1Projective::ZERO, |mut sum, window| {
        shift(&mut sum, width);
        sum + window
    })
}

#[derive(Default)]
struct Scratch {
    adder: Adder,
    points: Vec<G1Affine>,
}

impl Scratch {
    /// Bucket `b` is the signed sum of the points whose digit is `±(b + 1)`.
    fn fill_buckets(&mut self, points: &[G1Affine], digits: &[i32], count: usize) -> Vec<G1Affine> {
        let bucket = |digit: i32| (digit.unsigned_abs() as usize).checked_sub(1);
        let mut lens = vec![0; count];
        digits.iter().filter_map(|digit| bucket(*digit)).for_each(|bucket| lens[bucket] += 1);
        let starts = lens.iter().scan(0, |next, len| Some(std::mem::replace(next, *next + len)));
        let mut groups: Vec<Range<usize>> = starts.map(|start| start..start).collect();
        self.points.resize(points.len().max(self.points.len()), G1Affine::identity());
        for (point, &digit) in points.iter().zip(digits) {
            if let Some(bucket) = bucket(digit) {
                self.points[groups[bucket].end] = signed(point, digit < 0);
                groups[bucket].end += 1;
            }
        }
        self.adder.sum_groups(&mut self.points, &groups)
    }

    /// `Σ (b + 1) · buckets[b]`.
    ///
    /// A running sum cannot be batched. So the buckets are laid out as a grid, its rows and columns are summed
    /// in a batch, and only those sums are run through.
    fn weigh_buckets(&mut self, buckets: &[G1Affine]) -> G1Projective {
        let row_bits = buckets.len().ilog2() as usize / 2;
        let (row_len, column_len) = (1 << row_bits, buckets.len() >> row_bits);
        let mut grid = buckets.to_vec();
        grid.extend((0..row_len).flat_map(|column| buckets[column..].iter().step_by(row_len)));
        // The first row has weight zero.
        let rows = (row_len..buckets.len()).step_by(row_len).map(|start| start..start + row_len);
        let columns = (buckets.len()..grid.len()).step_by(column_len).map(|start| start..start + column_len);
        let sums = self.adder.sum_groups(&mut grid, &columns.chain(rows).collect::<Vec<_>>());
        let (columns, rows) = sums.split_at(row_len);
        let mut total = running_sum(rows);
        shift(&mut total, row_bits);
        total + running_sum(columns)
    }
}

/// `Σ (i + 1) · points[i]`.
fn running_sum(points: &[G1Affine]) -> G1Projective {
    let (mut suffix, mut total) = (G1Projective::ZERO, G1Projective::ZERO);
    for point in points.iter().rev() {
        suffix += point;
        total += suffix;
    }
    total
}
