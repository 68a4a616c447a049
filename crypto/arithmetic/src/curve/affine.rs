//! Batches of additions of any points of the curve.

use std::ops::Range;

use ark_bls12_381::{Fq, G1Affine, G1Projective};
use ark_ff::Field;

use crate::Backend;
use crate::field::{inverse, invert_all_by, is_zero, negate_if};
use crate::kernels::Pair;

/// About as many points as stay in a core's own cache beside an [`Adder`].
pub(super) const CACHED_POINTS: usize = 4096;
/// A step that every point of a list takes costs an inversion. For fewer points than this, it is quicker to take
/// each through all of its steps in projective form.
pub(super) const MIN_IN_STEP: usize = 40;
/// The additions that share an inversion. More would push their points out of the cache between the kernel's passes.
const MAX_BATCH: usize = 2048;

/// Sorts additions into the two kinds that the kernel knows, and does the others itself.
pub(super) struct Adder {
    backend: Backend,
    chords: Vec<Pair>,
    tangents: Vec<Pair>,
}

impl Adder {
    pub(super) fn new(backend: Backend) -> Self {
        Self { backend, chords: Vec::new(), tangents: Vec::new() }
    }

    /// Does `points[target] += points[source]` for each pair. No target may occur in another pair.
    fn add_pairs(&mut self, points: &mut [G1Affine], pairs: impl Iterator<Item = (usize, usize)>) {
        assert!(u32::try_from(points.len()).is_ok(), "{} points are too many", points.len());
        pairs.for_each(|(target, source)| {
            self.queue(points, target, source);
            if self.chords.len() + self.tangents.len() == MAX_BATCH {
                self.flush(points);
            }
        });
        self.flush(points);
    }

    #[inline(always)]
    fn queue(&mut self, points: &mut [G1Affine], target: usize, source: usize) {
        let (a, b, pair) = (&points[target], &points[source], [target as u32, source as u32]);
        // The curve has no point of order two, so only the identity, which is stored as (0, 0), has y = 0.
        if is_zero(&b.y) {
        } else if is_zero(&a.y) {
            points[target] = *b;
        } else if a.x.0.0[0] != b.x.0.0[0] || a.x != b.x {
            self.chords.push(pair);
        } else if a.y == b.y {
            self.tangents.push(pair);
        } else {
            points[target] = G1Affine::identity();
        }
    }

    fn flush(&mut self, points: &mut [G1Affine]) {
        if !self.chords.is_empty() || !self.tangents.is_empty() {
            self.backend.kernels.add_pairs(points, &self.chords, &self.tangents);
            self.chords.clear();
            self.tangents.clear();
        }
    }

    /// Adds to each of `sums` the next of `others`.
    pub(super) fn add_each(&mut self, sums: &mut Vec<G1Affine>, others: impl Iterator<Item = G1Affine>) {
        let len = sums.len();
        sums.extend(others);
        self.add_pairs(sums, (0..len).zip(len..));
        sums.truncate(len);
    }

    /// Multiplies each point by `2^bits`.
    pub(super) fn shift_each(&mut self, points: &mut [G1Affine], bits: usize) {
        for _ in 0..bits {
            self.add_pairs(points, (0..points.len()).zip(0..));
        }
    }

    /// The sum of each of some disjoint groups of `points`, which are overwritten.
    pub(super) fn sum_groups(&mut self, points: &mut [G1Affine], groups: &[Range<usize>]) -> Vec<G1Affine> {
        let longest = groups.iter().map(Range::len).max().unwrap_or(0);
        self.sum_runs(points, groups, longest.next_power_of_two());
        groups.iter().map(|group| points[group.clone()].first().copied().unwrap_or_default()).collect()
    }

    /// Cuts each group into runs of `len`, a power of two, and leaves each run's sum in its first place.
    pub(super) fn sum_runs(&mut self, points: &mut [G1Affine], groups: &[Range<usize>], len: usize) {
        for gap in (0..len.ilog2()).map(|round| 1 << round) {
            let targets =
                groups.iter().flat_map(|group| (group.start..group.end.saturating_sub(gap)).step_by(2 * gap));
            self.add_pairs(points, targets.map(|target| (target, target + gap)));
        }
    }

    /// A row `P, 2P, …, count · P` for each point `P`. `count` is a power of two.
    pub(super) fn multiples(&mut self, points: &[G1Affine], count: usize) -> Vec<G1Affine> {
        let mut table = Vec::with_capacity(points.len() * count);
        for points in points.chunks(CACHED_POINTS / count) {
            let start = table.len();
            table.extend(points.iter().flat_map(|point| std::iter::repeat_n(*point, count)));
            let rows = &mut table[start..];
            for known in (0..count.ilog2()).map(|round| 1 << round) {
                rows.chunks_mut(count).for_each(|row| row.copy_within(..known, known));
                let pairs = (0..points.len()).flat_map(|row| {
                    let next = row * count + known;
                    (next..next + known).map(move |target| (target, next - 1))
                });
                self.add_pairs(rows, pairs);
            }
        }
        table
    }
}

/// `−point` if `negate` is set, and otherwise `point`.
#[inline(always)]
pub(super) fn signed(point: &G1Affine, negate: bool) -> G1Affine {
    G1Affine::new_unchecked(point.x, negate_if(&point.y, negate))
}

/// The points in affine form, with one inversion.
pub fn normalize(points: &[G1Projective]) -> Vec<G1Affine> {
    let mut inverses: Vec<Fq> = points.iter().map(|point| point.z).collect();
    invert_all_by(&mut inverses, inverse);
    // The identity's z stays zero, which gives (0, 0).
    let affine = points.iter().zip(inverses).map(|(point, inverse)| {
        let square = inverse.square();
        G1Affine::new_unchecked(point.x * square, point.y * square * inverse)
    });
    affine.collect()
}
