//! The core of Pippenger's method: a bin of points for each digit, all summed in one batch.

use std::ops::Range;

use ark_bls12_381::{G1Affine, G1Projective};
use ark_ff::AdditiveGroup;

use super::affine::{Adder, signed};
use super::digits::shift;
use crate::Backend;

/// Scratch space for sums of small multiples.
pub(super) struct Bins {
    adder: Adder,
    points: Vec<G1Affine>,
}

impl Bins {
    pub(super) fn new(backend: Backend) -> Self {
        Self { adder: Adder::new(backend), points: Vec::new() }
    }

    /// `Σ digit · point` for each list of signed digits of `width` bits. The sums share their inversions.
    pub(super) fn sums<'a>(
        &mut self,
        points: impl Iterator<Item = &'a G1Affine> + Clone,
        lists: &[Vec<i32>],
        width: usize,
    ) -> Vec<G1Projective> {
        let count = 1 << (width - 1);
        let bins = self.fill(points, lists, count);
        self.weigh(bins, count)
    }

    /// `count` bins for each list. Its bin `b` is the signed sum of the points whose digit is `±(b + 1)`.
    fn fill<'a>(
        &mut self,
        points: impl Iterator<Item = &'a G1Affine> + Clone,
        lists: &[Vec<i32>],
        count: usize,
    ) -> Vec<G1Affine> {
        let bin = |digit: i32| (digit.unsigned_abs() as usize).checked_sub(1);
        let mut lens = vec![0; lists.len() * count];
        for (lens, digits) in lens.chunks_mut(count).zip(lists) {
            digits.iter().filter_map(|digit| bin(*digit)).for_each(|bin| lens[bin] += 1);
        }
        let starts = lens.iter().scan(0, |next, len| Some(std::mem::replace(next, *next + len)));
        let mut groups: Vec<Range<usize>> = starts.map(|start| start..start).collect();
        self.points.resize(lens.iter().sum::<usize>().max(self.points.len()), G1Affine::identity());
        for (groups, digits) in groups.chunks_mut(count).zip(lists) {
            for (point, &digit) in points.clone().zip(digits) {
                if let Some(bin) = bin(digit) {
                    self.points[groups[bin].end] = signed(point, digit < 0);
                    groups[bin].end += 1;
                }
            }
        }
        self.adder.sum_groups(&mut self.points, &groups)
    }

    /// `Σ (b + 1) · bins[b]` for each `count` bins.
    ///
    /// A running sum cannot be batched. So the bins are laid out as a grid, its rows and columns are summed
    /// in a batch, and only those sums are run through.
    fn weigh(&mut self, bins: Vec<G1Affine>, count: usize) -> Vec<G1Projective> {
        let row_bits = count.ilog2() as usize / 2;
        let (row_len, column_len) = (1 << row_bits, count >> row_bits);
        let (lines, mut groups) = (&mut self.points, Vec::new());
        lines.clear();
        for grid in bins.chunks(count) {
            let columns = (0..row_len).map(|column| grid[column..].iter().step_by(row_len));
            // The first row has weight zero.
            let rows = grid.chunks(row_len).skip(1).map(|row| row.iter().step_by(1));
            for line in columns.chain(rows) {
                groups.push(lines.len()..lines.len() + line.len());
                lines.extend(line);
            }
        }
        let total = |sums: &[G1Affine]| {
            let (columns, rows) = sums.split_at(row_len);
            let mut total = running_sum(rows);
            shift(&mut total, row_bits);
            total + running_sum(columns)
        };
        self.adder.sum_groups(lines, &groups).chunks(row_len + column_len - 1).map(total).collect()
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
