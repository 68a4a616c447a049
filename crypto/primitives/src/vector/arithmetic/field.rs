//! Field operations for inner loops.
//!
//! arkworks branches on whether a difference is negative. On coordinates that is a coin toss, which the
//! processor mispredicts half of the time, so these index a pair of values instead. The compiler would turn
//! a mask or a select back into a branch.

use ark_bls12_381::Fq;
use ark_ff::{BigInt, Field, Fp, MontBackend, MontConfig, PrimeField};

type Element<C, const N: usize> = Fp<MontBackend<C, N>, N>;

#[inline(always)]
pub(super) fn add_limbs<const N: usize>(mut a: [u64; N], b: [u64; N]) -> [u64; N] {
    let mut carry = false;
    for (a, b) in a.iter_mut().zip(b) {
        let (sum, first) = a.overflowing_add(b);
        let (sum, second) = sum.overflowing_add(carry.into());
        (*a, carry) = (sum, first | second);
    }
    a
}

#[inline(always)]
fn sub_limbs<const N: usize>(mut a: [u64; N], b: [u64; N]) -> ([u64; N], bool) {
    let mut borrow = false;
    for (a, b) in a.iter_mut().zip(b) {
        let (difference, first) = a.overflowing_sub(b);
        let (difference, second) = difference.overflowing_sub(borrow.into());
        (*a, borrow) = (difference, first | second);
    }
    (a, borrow)
}

/// `a − b`.
#[inline(always)]
pub(in crate::vector) fn sub<C: MontConfig<N>, const N: usize>(
    a: &Element<C, N>,
    b: &Element<C, N>,
) -> Element<C, N> {
    let (difference, negative) = sub_limbs(a.0.0, b.0.0);
    let corrections = const { &[[0; N], C::MODULUS.0] };
    Fp::new_unchecked(BigInt(add_limbs(difference, corrections[usize::from(negative)])))
}

/// `−a` if `negate` is set and `a` is not zero, and otherwise `a`.
#[inline(always)]
pub(super) fn negate_if(a: &Fq, negate: bool) -> Fq {
    let (negated, _) = sub_limbs(Fq::MODULUS.0, a.0.0);
    Fq::new_unchecked(BigInt([a.0.0, negated][usize::from(negate & !is_zero(a))]))
}

#[inline(always)]
pub(super) fn is_zero(a: &Fq) -> bool {
    a.0.0.iter().fold(0, |bits, limb| bits | limb) == 0
}

/// Inverts every element but the zeros, with one inversion.
///
/// arkworks' version calls rayon if any crate of the build turns on its `parallel` feature, and this one runs
/// inside initialisers that must not.
pub(in crate::vector) fn invert_all<F: Field>(elements: &mut [F]) {
    let mut product = F::ONE;
    let mut prefixes = Vec::with_capacity(elements.len());
    for element in elements.iter().filter(|element| !element.is_zero()) {
        prefixes.push(product);
        product *= element;
    }
    let mut inverse = product.inverse().expect("no factor is zero");
    let nonzero = elements.iter_mut().filter(|element| !element.is_zero());
    for (element, prefix) in nonzero.rev().zip(prefixes.iter().rev()) {
        (*element, inverse) = (inverse * prefix, inverse * *element);
    }
}
