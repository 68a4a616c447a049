//! Eight lanes of AVX-512 IFMA, which multiplies 52 bits by 52 and adds either half of the product.
//!
//! Calling these instructions is sound if the processor has IFMA, with the AVX-512F and AVX2 under it. The type is
//! private, and only [`kernels`] lets it out, once it has asked for all three.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::Lanes;
use super::avx2::{pairs, prefetch, transpose};
use crate::kernels::{Kernels, On};

/// The kernels on these lanes, if the processor has them.
pub(crate) fn kernels() -> Option<&'static dyn Kernels> {
    let found = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512ifma");
    found.then_some(&On::<Ifma, 8, 5>::LANES)
}

/// Limbs of 52 bits, so that a word holds a sum of 4,096 halves of products.
#[derive(Clone, Copy)]
struct Ifma(__m512i);

#[target_feature(enable = "avx512f,avx512ifma")]
fn with_ifma<T>(work: impl FnOnce() -> T) -> T {
    work()
}

impl Lanes for Ifma {
    const COUNT: usize = 8;
    const BITS: usize = 52;

    type Column = Self;

    #[inline(never)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        // SAFETY: `kernels` found IFMA.
        unsafe { with_ifma(work) }
    }

    #[inline(always)]
    fn splat(word: u64) -> Self {
        // SAFETY: `kernels` found IFMA.
        Self(unsafe { _mm512_set1_epi64(word as i64) })
    }

    #[inline(always)]
    fn gather<'a>(pair_of: impl Fn(usize) -> &'a [u64; 2]) -> [Self; 2] {
        let (a, b, c, d) = (pair_of(0), pair_of(1), pair_of(2), pair_of(3));
        let (e, f, g, h) = (pair_of(4), pair_of(5), pair_of(6), pair_of(7));
        // SAFETY: `kernels` found IFMA.
        unsafe {
            let (low, high) = (transpose(a, b, c, d), transpose(e, f, g, h));
            [
                Self(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(low[0]), high[0])),
                Self(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(low[1]), high[1])),
            ]
        }
    }

    #[inline(always)]
    fn scatter([first, second]: [Self; 2], mut put: impl FnMut(usize, [u64; 2])) {
        // SAFETY: `kernels` found IFMA.
        let halves = unsafe {
            [
                pairs(_mm512_castsi512_si256(first.0), _mm512_castsi512_si256(second.0)),
                pairs(_mm512_extracti64x4_epi64::<1>(first.0), _mm512_extracti64x4_epi64::<1>(second.0)),
            ]
        };
        unrolled!(for lane in 0..8 {
            put(lane, halves[lane / 4][lane % 4]);
        });
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        // SAFETY: `kernels` found IFMA.
        Self(unsafe { _mm512_add_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        // SAFETY: `kernels` found IFMA.
        Self(unsafe { _mm512_sub_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: `kernels` found IFMA.
        Self(unsafe { _mm512_and_si512(self.0, other.0) })
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        // SAFETY: `kernels` found IFMA.
        Self(unsafe { _mm512_or_si512(self.0, other.0) })
    }

    #[inline(always)]
    fn shift_left(self, bits: usize) -> Self {
        // SAFETY: `kernels` found IFMA.
        Self(unsafe { _mm512_sllv_epi64(self.0, Self::splat(bits as u64).0) })
    }

    #[inline(always)]
    fn shift_right(self, bits: usize) -> Self {
        // SAFETY: `kernels` found IFMA.
        Self(unsafe { _mm512_srlv_epi64(self.0, Self::splat(bits as u64).0) })
    }

    #[inline(always)]
    fn select(self, if_one: Self, if_zero: Self) -> Self {
        // SAFETY: `kernels` found IFMA.
        Self(unsafe { _mm512_mask_blend_epi64(_mm512_test_epi64_mask(self.0, self.0), if_zero.0, if_one.0) })
    }

    #[inline(always)]
    fn empty_column() -> Self {
        Self::splat(0)
    }

    #[inline(always)]
    fn add_to(self, column: Self) -> Self {
        column.add(self)
    }

    #[inline(always)]
    fn multiply_add(self, other: Self, low: &mut Self, high: &mut Self) {
        // SAFETY: `kernels` found IFMA.
        unsafe {
            low.0 = _mm512_madd52lo_epu64(low.0, self.0, other.0);
            high.0 = _mm512_madd52hi_epu64(high.0, self.0, other.0);
        }
    }

    #[inline(always)]
    fn split(column: Self) -> (Self, Self) {
        (column.and(Self::mask()), column.shift_right(Self::BITS))
    }

    #[inline(always)]
    fn prefetch(address: usize) {
        prefetch(address);
    }
}

#[cfg(test)]
mod tests {
    use crate::lanes::{Emulated, twins};

    #[test]
    fn where_the_processor_has_them_the_instructions_are_as_emulated() {
        if super::kernels().is_some() {
            twins::assert_alike::<super::Ifma, Emulated<8, 52>>();
        }
    }
}
