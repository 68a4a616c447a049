//! Single field operations on which arkworks is slow.

use std::{array::from_fn, hint::black_box};

use ark_bls12_381::Fq;
use ark_ff::{BigInt, BigInteger, Field, PrimeField};
use crypto_bigint::{Odd, U384};

/// `−a` if `negate` is set and `a` is not zero, and otherwise `a`.
///
/// A digit's sign is a coin toss, which the processor mispredicts half of the time, so this takes a mask. If the
/// compiler knew that it was one, it would turn it back into a branch.
#[inline(always)]
pub(crate) fn negate_if(a: &Fq, negate: bool) -> Fq {
    let mut negated = Fq::MODULUS;
    negated.sub_with_borrow(&a.0);
    let mask = black_box(u64::from(negate & !is_zero(a)).wrapping_neg());
    Fq::new_unchecked(BigInt(from_fn(|word| a.0.0[word] ^ (a.0.0[word] ^ negated.0[word]) & mask)))
}

#[inline(always)]
pub(crate) fn is_zero(a: &Fq) -> bool {
    a.0.0.iter().fold(0, |bits, word| bits | word) == 0
}

/// `1 / a`, by Bernstein and Yang's method. Every batch of additions takes one.
///
/// Nodes with other lanes or more threads invert other numbers, so a rare wrong answer would part them. One
/// multiplication rules that out.
pub(crate) fn inverse(a: &Fq) -> Option<Fq> {
    quick_inverse(a).filter(|inverse| *inverse * a == Fq::ONE).or_else(|| a.inverse())
}

fn quick_inverse(a: &Fq) -> Option<Fq> {
    let number = |words: BigInt<6>| U384::from_le_slice(words.0.map(u64::to_le_bytes).as_flattened());
    let modulus = Odd::new(number(Fq::MODULUS)).expect("the modulus is odd");
    let inverse = number(a.into_bigint()).invert_odd_mod_vartime(&modulus).into_option()?.to_le_bytes();
    let (words, _) = inverse.as_chunks();
    Fq::from_bigint(BigInt(from_fn(|word| u64::from_le_bytes(words[word]))))
}

/// Inverts every element but the zeros, with one inversion.
///
/// arkworks' version calls rayon if any crate of the build turns on its `parallel` feature, and this one runs
/// inside initialisers that must not.
pub fn invert_all<F: Field>(elements: &mut [F]) {
    invert_all_by(elements, F::inverse);
}

pub(crate) fn invert_all_by<F: Field>(elements: &mut [F], invert: fn(&F) -> Option<F>) {
    let mut product = F::ONE;
    let mut prefixes = Vec::with_capacity(elements.len());
    for element in elements.iter().filter(|element| !element.is_zero()) {
        prefixes.push(product);
        product *= element;
    }
    let mut inverse = invert(&product).expect("no factor is zero");
    let nonzero = elements.iter_mut().filter(|element| !element.is_zero());
    for (element, prefix) in nonzero.rev().zip(prefixes.iter().rev()) {
        (*element, inverse) = (inverse * prefix, inverse * *element);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_inverse_is_right_around_every_power_of_two() {
        let powers = (0..381).map(|bits| Fq::from(2).pow([bits]));
        for a in powers.flat_map(|power| [power - Fq::ONE, power, power + Fq::ONE, -power]) {
            assert_eq!(quick_inverse(&a), a.inverse(), "{a}");
        }
    }
}
