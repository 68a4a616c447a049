//! Affine additions that share one inversion (Montgomery's trick): six multiplications each.
//!
//! Each lane keeps its own running product of the slopes' denominators. Those products go through
//! [`Number::over_radix`], which is cheaper than a true product, and one factor on their inverse puts the slopes right.

use ark_bls12_381::{Fq, G1Affine};
use ark_ff::Field;

use super::number::Number;
use crate::field::{inverse, invert_all_by};
use crate::lanes::{Lanes, MAX_COUNT};

/// The places of a target and of the point that is added to it.
pub(crate) type Pair = [u32; 2];

type Coordinate<L, const N: usize> = Number<L, Fq, N>;

/// One addition for each lane. If there are too few, the spare lanes repeat the last.
struct Step<'a> {
    pairs: &'a [Pair],
    is_tangent: bool,
}

impl Step<'_> {
    #[inline(always)]
    fn place(&self, lane: usize, side: usize) -> usize {
        self.pairs[lane.min(self.pairs.len() - 1)][side] as usize
    }

    /// The targets' points, and the sources'.
    #[inline(always)]
    fn points<'a, L: Lanes>(&self, points: &'a [G1Affine]) -> [[&'a G1Affine; MAX_COUNT]; 2] {
        let mut sides = [[&points[0]; MAX_COUNT]; 2];
        for (side, lanes) in sides.iter_mut().enumerate() {
            for (lane, point) in lanes[..L::COUNT].iter_mut().enumerate() {
                *point = &points[self.place(lane, side)];
            }
        }
        sides
    }
}

#[inline(always)]
pub(super) fn add_pairs<L: Lanes, const N: usize>(
    points: &mut [G1Affine],
    chords: &[Pair],
    tangents: &[Pair],
) {
    let chords = chords.chunks(L::COUNT).map(|pairs| Step { pairs, is_tangent: false });
    let tangents = tangents.chunks(L::COUNT).map(|pairs| Step { pairs, is_tangent: true });
    let steps: Vec<Step<'_>> = chords.chain(tangents).collect();

    // Every `over_radix` here has factors below 6p, and so a result below 2p.
    let mut products = Vec::with_capacity(steps.len() + 1);
    products.push(Coordinate::<L, N>::splat(&Fq::ONE));
    for (index, step) in steps.iter().enumerate() {
        let [a, b] = step.points::<L>(points);
        let denominator = if step.is_tangent {
            let y = Coordinate::load(|lane| &a[lane].y);
            y.plus(&y)
        } else {
            Coordinate::load(|lane| &b[lane].x).minus([&Coordinate::load(|lane| &a[lane].x)])
        };
        products.push(products[index].over_radix(&denominator));
    }

    let mut inverse = inverse_for_slopes(&products[steps.len()]);
    for (step, earlier) in steps.iter().zip(&products).rev() {
        let [a, b] = step.points::<L>(points);
        let (a_x, a_y) = (Coordinate::load(|lane| &a[lane].x), Coordinate::load(|lane| &a[lane].y));
        let b_x = Coordinate::load(|lane| &b[lane].x);
        let (numerator, denominator) = if step.is_tangent {
            let square = a_x.times(&a_x);
            (square.plus(&square).plus(&square), a_y.plus(&a_y))
        } else {
            (Coordinate::load(|lane| &b[lane].y).minus([&a_y]), b_x.minus([&a_x]))
        };
        let slope = numerator.over_radix(earlier).over_radix(&inverse);
        inverse = inverse.over_radix(&denominator);
        // Below 4p and 3p before they are reduced.
        let x = slope.times(&slope).minus([&a_x, &b_x]).reduced();
        let y = slope.times(&a_x.minus([&x])).minus([&a_y]).reduced();
        x.store(points, |points, lane| Some(&mut points[step.place(lane, 0)].x));
        y.store(points, |points, lane| Some(&mut points[step.place(lane, 0)].y));
    }
}

/// The plain number `R · K / product`. With that factor, a slope comes out of the last `over_radix` times R, which is
/// how arkworks stores it.
#[inline(always)]
fn inverse_for_slopes<L: Lanes, const N: usize>(product: &Coordinate<L, N>) -> Coordinate<L, N> {
    let mut inverses = product.reduced().elements();
    invert_all_by(&mut inverses[..L::COUNT], inverse);
    let spare = Coordinate::splat(&Fq::from(1u64 << Coordinate::<L, N>::SPARE_BITS));
    spare.times(&Coordinate::load(|lane| &inverses[lane]))
}
