//! The two fields, as words.

use ark_bls12_381::{Fq, Fr};
use ark_ff::{Field, PrimeField};

/// The words of the larger field.
pub(super) const MAX_WORDS: usize = 6;

/// An element as arkworks stores it: times `2^(64 · words)`, below the modulus, lowest word first.
pub(super) trait Prime: Field {
    const MODULUS: &'static [u64];
    /// `−1 / MODULUS`, modulo 2⁶⁴.
    const INVERSE: u64;

    fn words(&self) -> &[u64];

    fn words_mut(&mut self) -> &mut [u64];
}

macro_rules! prime {
    ($field:ty) => {
        impl Prime for $field {
            const MODULUS: &'static [u64] = &<$field as PrimeField>::MODULUS.0;
            const INVERSE: u64 = <$field>::INV;

            #[inline(always)]
            fn words(&self) -> &[u64] {
                &self.0.0
            }

            #[inline(always)]
            fn words_mut(&mut self) -> &mut [u64] {
                &mut self.0.0
            }
        }
    };
}

prime!(Fq);
prime!(Fr);

/// `multiple` times a number, as limbs of `bits`. It wraps around at the last limb, so a negative multiple gives the
/// two's complement.
pub(super) const fn limbs<const N: usize>(words: &[u64], bits: usize, multiple: i8) -> [u64; N] {
    const fn word(words: &[u64], index: usize) -> u128 {
        if index < words.len() { words[index] as u128 } else { 0 }
    }
    let (mut limbs, mask, mut carry, mut limb) = ([0; N], (1 << bits) - 1, 0, 0);
    while limb < N {
        let (index, shift) = (limb * bits / 64, limb * bits % 64);
        let plain = (word(words, index + 1) << 64 | word(words, index)) >> shift;
        let total = (plain as i64 & mask) * multiple as i64 + carry;
        (limbs[limb], carry) = ((total & mask) as u64, total >> bits);
        limb += 1;
    }
    limbs
}
