//! The pairing check that ends every verification.

use ark_bls12_381::{Bls12_381, G1Affine};
use ark_ec::pairing::{MillerLoopOutput, Pairing};
use ark_ff::Zero;
use rayon::prelude::*;

/// The pairs that share the squarings of one Miller loop.
const JOB_PAIRS: usize = 16;

/// A point of G2 with the lines of its Miller loop worked out.
pub(super) type Prepared = <Bls12_381 as Pairing>::G2Prepared;

/// Whether `e(left) = e(right)`, by one Miller loop and one final exponentiation.
pub(super) fn pairings_agree(left: (G1Affine, &Prepared), right: (G1Affine, &Prepared)) -> bool {
    let product = Bls12_381::multi_miller_loop([left.0, -right.0], [left.1.clone(), right.1.clone()]);
    Bls12_381::final_exponentiation(product).is_some_and(|output| output.is_zero())
}

/// Whether the product of any number of pairings is one, on all cores.
pub(super) fn pairings_cancel(pairs: Vec<(G1Affine, Prepared)>) -> bool {
    let loops = pairs.into_par_iter().chunks(JOB_PAIRS).map(|pairs| {
        let (left, right): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        Bls12_381::multi_miller_loop(left, right).0
    });
    Bls12_381::final_exponentiation(MillerLoopOutput(loops.product())).is_some_and(|output| output.is_zero())
}
