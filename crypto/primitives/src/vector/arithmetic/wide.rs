//! Sums of products of scalars, reduced once at the end.
//!
//! arkworks' `sum_of_products` reduces after every product in this field, whose modulus leaves it too few
//! spare bits. A ninth limb makes room for 2⁶⁴ products.

use ark_bls12_381::Fr;
use ark_ff::{BigInt, BigInteger, MontFp, PrimeField};
use rayon::prelude::*;

use super::field::add_limbs;
use crate::vector::Scalar;

/// The entries of a linear combination that one job computes.
const JOB_LEN: usize = 256;

/// A factor that is used many times. It is stored times 2⁶⁴, which reducing the ninth limb divides out.
#[derive(Clone, Copy)]
pub(in crate::vector) struct Weight(Fr);

impl From<Fr> for Weight {
    fn from(factor: Fr) -> Self {
        const LIMB: Fr = MontFp!("18446744073709551616");
        Self(factor * LIMB)
    }
}

/// A sum of products of Montgomery forms, as a plain integer.
#[derive(Clone, Copy, Default)]
pub(in crate::vector) struct WideSum([u64; 9]);

/// `limbs += factor · number`, returning the limb that is carried out.
#[inline(always)]
fn multiply_add(limbs: &mut [u64], factor: u64, number: &[u64; 4]) -> u64 {
    limbs.iter_mut().zip(number).fold(0, |carry, (limb, other)| {
        let wide = u128::from(factor) * u128::from(*other) + u128::from(*limb) + u128::from(carry);
        *limb = wide as u64;
        (wide >> 64) as u64
    })
}

impl WideSum {
    /// `weight · value`.
    #[inline(always)]
    pub(in crate::vector) fn product(weight: &Weight, value: &Fr) -> Self {
        let mut product = [0; 9];
        for (index, limb) in weight.0.0.0.into_iter().enumerate() {
            product[index + 4] = multiply_add(&mut product[index..index + 4], limb, &value.0.0);
        }
        Self(product)
    }

    /// Adds another sum.
    #[inline(always)]
    pub(in crate::vector) fn join(&mut self, other: &Self) {
        self.0 = add_limbs(self.0, other.0);
    }

    /// Adds `weight · value`.
    #[inline(always)]
    pub(in crate::vector) fn add(&mut self, weight: &Weight, value: &Fr) {
        self.join(&Self::product(weight, value));
    }

    /// The sum, by five rounds of Montgomery's reduction.
    #[inline(always)]
    pub(in crate::vector) fn reduce(self) -> Fr {
        let mut limbs = self.0;
        let mut overflow = 0;
        for index in 0..5 {
            let factor = limbs[index].wrapping_mul(Fr::INV);
            let carry = multiply_add(&mut limbs[index..index + 4], factor, &Fr::MODULUS.0);
            let wide = u128::from(limbs[index + 4]) + u128::from(carry) + overflow;
            (limbs[index + 4], overflow) = (wide as u64, wide >> 64);
        }
        // Fewer than 2⁶⁴ products leave less than twice the modulus.
        let mut number = BigInt([limbs[5], limbs[6], limbs[7], limbs[8]]);
        if number >= Fr::MODULUS {
            number.sub_with_borrow(&Fr::MODULUS);
        }
        Fr::new_unchecked(number)
    }

    /// Entry `index` of `Σ weight · vector`. Vectors are zero past their ends.
    #[inline(always)]
    pub(in crate::vector) fn entry(terms: &[(Weight, &[Scalar])], index: usize) -> Fr {
        let mut sum = Self::default();
        for (weight, vector) in terms {
            if let Some(value) = vector.get(index) {
                sum.add(weight, &value.0);
            }
        }
        sum.reduce()
    }
}

/// The first `size` entries of `Σ weight · vector`, on all cores. Vectors are zero past their ends.
pub(in crate::vector) fn combine(terms: &[(Weight, &[Scalar])], size: usize) -> Vec<Fr> {
    let starts = (0..size).into_par_iter().step_by(JOB_LEN);
    let jobs = starts.flat_map_iter(|start| {
        let mut sums = vec![WideSum::default(); JOB_LEN.min(size - start)];
        for (weight, vector) in terms {
            for (sum, value) in sums.iter_mut().zip(vector.get(start..).unwrap_or_default()) {
                sum.add(weight, &value.0);
            }
        }
        sums.into_iter().map(WideSum::reduce)
    });
    jobs.collect()
}
