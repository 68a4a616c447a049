//! The core of Pippenger's method: a bin of points for each digit, all summed in one batch.

use std::ops::Range;

use ark_bls12_381::{G1Affine, G1Projective};
use ark_ff::AdditiveGroup;

use super::affine::{Adder, signed};
use super::digits::shift;

/// Scratch space for sums of small multiples.
#[derive(Default)]
pub(super) struct Bins {
    adder: Adder,
    points: Vec<G1Affine>,
}

impl Bins {
    /// `Σ digit · point`, for signed digits of `width` bits.
    pub(super) fn sum<'a>(
        &mut self,
        points: impl Iterator<Item = &'a G1Affine>,
        digits: &[i32],
        width: usize,
    ) -> G1Projective {
        let bins = self.fill(points, digits, 1 << (width - 1));
        self.weigh(&bins)
    }

    /// Bin `b` is the signed sum of the points whose digit is `±(b + 1)`.
    fn fill<'a>(
        &mut self,
        points: impl Iterator<Item = &'a G1Affine>,
        digits: &[i32],
        count: usize,
    ) -> Vec<G1Affine> {
        let bin = |digit: i32| (digit.unsigned_abs() as usize).checked_sub(1);
        let mut lens = vec![0; count];
        digits.iter().filter_map(|digit| bin(*digit)).for_each(|bin| lens[bin] += 1);
        let starts = lens.iter().scan(0, |next, len| Some(std::mem::replace(next, *next + len)));
        let mut groups: Vec<Range<usize>> = starts.map(|start| start..start).collect();
        self.points.resize(digits.len().max(self.points.len()), G1Affine::identity());
        for (point, &digit) in points.zip(digits) {
            if let Some(bin) = bin(digit) {
                self.points[groups[bin].end] = signed(point, digit < 0);
                groups[bin].end += 1;
            }
        }
        self.adder.sum_groups(&mut self.points, &groups)
    }

    /// `Σ (b + 1) · bins[b]`.
    ///
    /// A running sum cannot be batched. So the bins are laid out as a grid, its rows and columns are summed
    /// in a batch, and only those sums are run through.
    fn weigh(&mut self, bins: &[G1Affine]) -> G1Projective {
        let row_bits = bins.len().ilog2() as usize / 2;
        let (row_len, column_len) = (1 << row_bits, bins.len() >> row_bits);
        let mut grid = bins.to_vec();
        grid.extend((0..row_len).flat_map(|column| bins[column..].iter().step_by(row_len)));
        // The first row has weight zero.
        let rows = (row_len..bins.len()).step_by(row_len).map(|start| start..start + row_len);
        let columns = (bins.len()..grid.len()).step_by(column_len).map(|start| start..start + column_len);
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
