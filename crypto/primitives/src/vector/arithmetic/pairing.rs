//! The pairing check that ends every verification.

use ark_bls12_381::{Bls12_381, G1Affine};
use ark_ec::pairing::Pairing;
use ark_ff::Zero;

/// A point of G2 with the lines of its Miller loop worked out.
pub(in crate::vector) type Prepared = <Bls12_381 as Pairing>::G2Prepared;

/// Whether `e(left) = e(right)`, by one Miller loop and one final exponentiation.
pub(in crate::vector) fn pairings_agree(left: (G1Affine, &Prepared), right: (G1Affine, &Prepared)) -> bool {
    let product = Bls12_381::multi_miller_loop([left.0, -right.0], [left.1.clone(), right.1.clone()]);
    Bls12_381::final_exponentiation(product).is_some_and(|output| output.is_zero())
}
