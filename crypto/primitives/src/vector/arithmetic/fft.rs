//! The inverse Fourier transform over G1.

use ark_bls12_381::{Fr, G1Affine, G1Projective};
use ark_ff::Field;

use super::affine::normalize;
use super::msm::products;

/// `output[i] = (1/n) Σ roots[i]^−j · points[j]`, on the calling thread. `roots` is all of the n-th roots of
/// unity in natural order, and n is a power of two above one.
pub(in crate::vector) fn inverse_fft(points: &[G1Affine], roots: &[Fr]) -> Vec<G1Affine> {
    let size = roots.len();
    let size_inverse = Fr::from(size as u64).inverse().expect("the size is not zero");
    let mut points: Vec<G1Projective> = points.iter().map(|point| (*point).into()).collect();
    for half in (0..size.ilog2()).rev().map(|round| 1 << round) {
        let mut twiddles = Vec::new();
        for low in (0..size).filter(|index| index & half == 0) {
            let high = low + half;
            (points[low], points[high]) = (points[low] + points[high], points[low] - points[high]);
            let root = roots[(size - low % half * (size / half / 2)) % size];
            // A point takes its factor of 1/n with the twiddle by which it leaves the first block, which
            // saves a pass of n multiplications.
            twiddles.push((high, if low < half { root * size_inverse } else { root }));
        }
        twiddles.retain(|(_, twiddle)| *twiddle != Fr::ONE);
        let affine = normalize(&points);
        let terms: Vec<_> = twiddles.iter().map(|&(index, twiddle)| (affine[index], twiddle)).collect();
        for ((index, _), product) in twiddles.into_iter().zip(products(&terms)) {
            points[index] = product;
        }
    }
    points[0] *= size_inverse;
    let affine = normalize(&points);
    (0..size).map(|index| affine[index.reverse_bits() >> (usize::BITS - size.ilog2())]).collect()
}
