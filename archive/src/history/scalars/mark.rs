//! What the store knows of a bucket's scalars.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::Height;
use tamandua_primitives::vector::Scalar;

/// 2⁶⁴ over the golden ratio, made odd.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// A bucket's row. The default is an empty bucket's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(in crate::history) struct Mark {
    /// Every limb times an odd factor of its own, summed. So a write updates it without reading the bucket, and a
    /// change to any one limb shows. It is for accidents: whoever can forge it can write to the store too.
    pub(in crate::history) checksum: u128,
    /// The last block that wrote the bucket, or the archive's first height.
    pub(in crate::history) written: Height,
}

impl Mark {
    pub(in crate::history) fn of(scalars: &[Scalar], written: Height) -> Self {
        let terms = scalars.iter().enumerate().map(|(position, scalar)| term(position, scalar));
        Self { checksum: terms.fold(0, u128::wrapping_add), written }
    }

    pub(super) fn is_of(&self, scalars: &[Scalar]) -> bool {
        Self::of(scalars, self.written) == *self
    }

    pub(super) fn replace(&mut self, position: usize, old: &Scalar, new: &Scalar) {
        self.checksum = self.checksum.wrapping_sub(term(position, old)).wrapping_add(term(position, new));
    }
}

#[inline(always)]
fn term(position: usize, scalar: &Scalar) -> u128 {
    let factors = (0..4).map(|limb| (8 * position as u64 + 2 * limb + 1).wrapping_mul(SPREAD));
    let products = scalar.to_limbs().into_iter().zip(factors).map(|(a, b)| u128::from(a) * u128::from(b));
    products.fold(0, u128::wrapping_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checksum_is_part_of_the_format() {
        // 2²⁵⁶ modulo the field's order.
        let one = [0x1_ffff_fffe, 0x5884_b7fa_0003_4802, 0x998c_4fef_ecbc_4ff5, 0x1824_b159_acc5_056f];
        assert_eq!(Scalar::from(1).to_limbs(), one);
        assert_eq!(
            Mark::of(&[0, 1, 2].map(Scalar::from), Height(0)).checksum,
            0x12587a0c64af049f5d20b9f5c9bef5ad
        );
    }

    #[test]
    fn every_flipped_bit_and_a_swap_are_noticed() {
        let scalars = [3, 0, 5, 7].map(Scalar::from);
        let mark = Mark::of(&scalars, Height(0));
        for bit in 0..4 * 256 {
            let (mut damaged, mut limbs) = (scalars, scalars[bit / 256].to_limbs());
            limbs[bit / 64 % 4] ^= 1 << (bit % 64);
            damaged[bit / 256] = Scalar::from_limbs(limbs);
            assert!(!mark.is_of(&damaged), "bit {bit}");
        }
        assert!(!mark.is_of(&[0, 3, 5, 7].map(Scalar::from)));
    }
}
