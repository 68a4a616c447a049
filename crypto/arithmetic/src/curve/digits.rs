//! Scalars as two halves (Gallant–Lambert–Vanstone), and halves as signed digits.
//!
//! With u the curve's parameter, the group's order is u⁴ − u² + 1 and the [`endomorphism`] multiplies by −u².
//! So splitting a scalar is a division by u².

use ark_bls12_381::{Fr, G1Affine, G1Projective, g1};
use ark_ff::{AdditiveGroup, PrimeField};

/// The magnitude of the curve's parameter.
pub(super) const U: u128 = 0xd201_0000_0001_0000;

/// The bits of a half, its sign included.
pub(super) const HALF_BITS: usize = 128;

/// A fixed multiple of a point of the subgroup, for one field multiplication.
pub(super) fn endomorphism(point: &G1Affine) -> G1Affine {
    g1::endomorphism(point)
}

/// Divides by `U` in place, and returns the remainder.
fn divide(limbs: &mut [u64; 4]) -> u128 {
    limbs.iter_mut().rev().fold(0, |remainder, limb| {
        let dividend = remainder << 64 | u128::from(*limb);
        *limb = (dividend / U) as u64;
        dividend - u128::from(*limb) * U
    })
}

/// The `[a, b]` with `scalar · P = a · P + b · endomorphism(P)`.
pub(super) fn split(scalar: &Fr) -> [i128; 2] {
    let number = scalar.into_bigint();
    let negative = number > Fr::MODULUS_MINUS_ONE_DIV_TWO;
    let mut limbs = if negative { (-*scalar).into_bigint().0 } else { number.0 };
    let remainder = divide(&mut limbs) + divide(&mut limbs) * U;
    let quotient = i128::from(limbs[1]) << 64 | i128::from(limbs[0]);
    // Rounding to the nearest keeps both halves within u²/2 + 1, which is below 2¹²⁷.
    let (a, b) = if remainder > U * U / 2 {
        (-((U * U - remainder) as i128), -quotient - 1)
    } else {
        (remainder as i128, -quotient)
    };
    if negative { [-a, -b] } else { [a, b] }
}

/// Digit `index` of `half` in base `2^width`, at most `2^(width − 1)` in magnitude (Booth's recoding).
#[inline(always)]
pub(super) fn digit(half: i128, index: usize, width: usize) -> i32 {
    // The lowest bit is the top bit of the digit below, which that digit counted as negative.
    let bits = if index == 0 { half << 1 } else { half >> (index * width - 1) } as i32;
    let spare = 31 - width;
    (((bits << spare) >> spare) + 1) >> 1
}

/// Multiplies by `2^bits`.
pub(super) fn shift(point: &mut G1Projective, bits: usize) {
    for _ in 0..bits {
        point.double_in_place();
    }
}
