//! The inverse Fourier transform over G1.

use ark_bls12_381::{Fr, G1Affine};
use ark_ff::Field;

use super::affine::Adder;
use super::msm::products;
use crate::Backend;

impl Backend {
    /// `output[i] = (1/n) Σ roots[i]^−j · points[j]`, on the calling thread. `roots` is all of the n-th roots of
    /// unity in natural order, and n is a power of two above one. The points must be in the subgroup.
    pub fn inverse_fft(self, points: &[G1Affine], roots: &[Fr]) -> Vec<G1Affine> {
        let (size, mut adder, mut points) = (roots.len(), Adder::new(self), points.to_vec());
        let size_inverse = Fr::from(size as u64).inverse().expect("the size is not zero");
        for half in (0..size.ilog2()).rev().map(|round| 1 << round) {
            // Each low point becomes low + high, and each high one low − high.
            let partners: Vec<_> = (0..size).map(|index| points[index ^ half]).collect();
            let highs = (0..size).filter(|index| index & half != 0);
            highs.clone().for_each(|high| points[high] = -points[high]);
            adder.add_each(&mut points, partners.into_iter());

            let twiddle = |high: usize| {
                let root = roots[(size - high % half * (size / half / 2)) % size];
                // A point takes its factor of 1/n with the twiddle by which it leaves the first block, which
                // saves a pass of n multiplications. The first point never leaves.
                (high, if high < 2 * half { root * size_inverse } else { root })
            };
            let twiddles = highs.map(twiddle).chain((half == 1).then_some((0, size_inverse)));
            let (indexes, terms): (Vec<_>, Vec<_>) = twiddles
                .filter(|(_, twiddle)| *twiddle != Fr::ONE)
                .map(|(index, twiddle)| (index, (points[index], twiddle)))
                .unzip();
            for (index, product) in indexes.into_iter().zip(products(&mut adder, &terms)) {
                points[index] = product;
            }
        }
        (0..size).map(|index| points[index.reverse_bits() >> (usize::BITS - size.ilog2())]).collect()
    }
}
