//! Many elements to one power, as square roots need.

use ark_bls12_381::Fq;
use ark_ff::Field;

use super::number::Number;
use crate::lanes::Lanes;

const DIGIT_BITS: usize = 4;

/// Works on elements times K and not R, so that `over_radix` is their product. All stay below 2p.
#[inline(always)]
pub(super) fn raise<L: Lanes, const N: usize>(elements: &mut [Fq], exponent: &[u64]) {
    let one = Number::<L, Fq, N>::splat(&Fq::from(1u64 << Number::<L, Fq, N>::SPARE_BITS));
    for elements in elements.chunks_mut(L::COUNT) {
        let last = elements.len() - 1;
        let base = one.times(&Number::load(|lane| &elements[lane.min(last)]));
        let mut powers = [one; 1 << DIGIT_BITS];
        for digit in 1..powers.len() {
            powers[digit] = powers[digit - 1].over_radix(&base);
        }
        let mut power = one;
        for bit in (0..64 * exponent.len()).step_by(DIGIT_BITS).rev() {
            for _ in 0..DIGIT_BITS {
                power = power.over_radix(&power);
            }
            power = power.over_radix(&powers[(exponent[bit / 64] >> (bit % 64)) as usize % powers.len()]);
        }
        power.over_radix(&Number::splat(&Fq::ONE)).reduced().store(elements, <[Fq]>::get_mut);
    }
}
