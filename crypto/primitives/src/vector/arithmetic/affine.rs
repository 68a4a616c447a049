//! Affine additions that share one inversion: six multiplications each, against eleven for a mixed addition.

use std::ops::Range;

use ark_bls12_381::{Fq, G1Affine, G1Projective};
use ark_ff::{AdditiveGroup, Field};

use super::field::{invert_all, is_zero, negate_if, sub};

/// About as many points as stay in a core's own cache beside an [`Adder`].
pub(super) const CACHED_POINTS: usize = 4096;

/// An addition that waits for the inverse of its slope's denominator.
struct Pending {
    target: u32,
    source: u32,
    denominator: Fq,
    /// The slope's numerator, times the denominators of all earlier additions.
    numerator: Fq,
}

/// Scratch space for batches of additions.
#[derive(Default)]
pub(super) struct Adder {
    pending: Vec<Pending>,
}

impl Adder {
    /// Does `points[target] += points[source]` for each pair. No target may occur in another pair.
    fn add_pairs(&mut self, points: &mut [G1Affine], pairs: impl Iterator<Item = (usize, usize)>) {
        let mut product = Fq::ONE;
        pairs.for_each(|(target, source)| self.queue(points, target, source, &mut product));
        if !self.pending.is_empty() {
            self.finish(points, product);
        }
    }

    fn queue(&mut self, points: &mut [G1Affine], target: usize, source: usize, product: &mut Fq) {
        let (a, b) = (&points[target], &points[source]);
        // The curve has no point of order two, so only the identity, which is stored as (0, 0), has y = 0.
        if is_zero(&b.y) {
            return;
        }
        if is_zero(&a.y) {
            points[target] = *b;
            return;
        }
        let (mut numerator, mut denominator) = (sub(&b.y, &a.y), sub(&b.x, &a.x));
        if is_zero(&denominator) {
            if !is_zero(&numerator) {
                points[target] = G1Affine::identity();
                return;
            }
            let square = a.x.square();
            (numerator, denominator) = (square.double() + square, a.y.double());
        }
        numerator *= &*product;
        *product *= &denominator;
        self.pending.push(Pending { target: target as u32, source: source as u32, denominator, numerator });
    }

    fn finish(&mut self, points: &mut [G1Affine], product: Fq) {
        let mut inverse = product.inverse().expect("no denominator is zero");
        for pending in self.pending.iter().rev() {
            let slope = pending.numerator * inverse;
            inverse *= &pending.denominator;
            let (a, b) = (&points[pending.target as usize], &points[pending.source as usize]);
            let x = sub(&sub(&slope.square(), &a.x), &b.x);
            let y = sub(&(slope * sub(&a.x, &x)), &a.y);
            points[pending.target as usize] = G1Affine::new_unchecked(x, y);
        }
        self.pending.clear();
    }

    /// The sum of each of some disjoint groups of `points`, which are overwritten.
    pub(super) fn sum_groups(&mut self, points: &mut [G1Affine], groups: &[Range<usize>]) -> Vec<G1Affine> {
        let longest = groups.iter().map(Range::len).max().unwrap_or(0);
        for gap in (0..longest.next_power_of_two().ilog2()).map(|round| 1 << round) {
            let targets =
                groups.iter().flat_map(|group| (group.start..group.end.saturating_sub(gap)).step_by(2 * gap));
            self.add_pairs(points, targets.map(|target| (target, target + gap)));
        }
        groups.iter().map(|group| points[group.clone()].first().copied().unwrap_or_default()).collect()
    }
}

/// A row `P, 2P, …, count · P` for each point `P`. `count` is a power of two.
pub(super) fn multiples(points: &[G1Affine], count: usize) -> Vec<G1Affine> {
    let mut adder = Adder::default();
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
            adder.add_pairs(rows, pairs);
        }
    }
    table
}

/// `−point` if `negate` is set, and otherwise `point`.
#[inline(always)]
pub(super) fn signed(point: &G1Affine, negate: bool) -> G1Affine {
    G1Affine::new_unchecked(point.x, negate_if(&point.y, negate))
}

/// The points in affine form, with one inversion.
pub(in crate::vector) fn normalize(points: &[G1Projective]) -> Vec<G1Affine> {
    let mut inverses: Vec<Fq> = points.iter().map(|point| point.z).collect();
    invert_all(&mut inverses);
    // The identity's z stays zero, which gives (0, 0).
    let affine = points.iter().zip(inverses).map(|(point, inverse)| {
        let square = inverse.square();
        G1Affine::new_unchecked(point.x * square, point.y * square * inverse)
    });
    affine.collect()
}
