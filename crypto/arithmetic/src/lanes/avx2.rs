//! Four lanes of AVX2, which multiplies 32 bits by 32.
//!
//! Calling these instructions is sound if the processor has them. The type is private, and only [`kernels`] lets it
//! out, once it has asked the processor.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::Lanes;
use crate::kernels::{Kernels, On};

/// The kernels on these lanes, if the processor has them.
pub(crate) fn kernels() -> Option<&'static dyn Kernels> {
    is_x86_feature_detected!("avx2").then_some(&On::<Avx2, 14, 9>::LANES)
}

/// Limbs of 29 bits, so that a word holds a sum of 64 products.
#[derive(Clone, Copy)]
struct Avx2(__m256i);

#[target_feature(enable = "avx2")]
fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// The first words of four pairs, and the second.
#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn transpose(a: &[u64; 2], b: &[u64; 2], c: &[u64; 2], d: &[u64; 2]) -> [__m256i; 2] {
    let pointer = |pair: &[u64; 2]| pair.as_ptr().cast();
    // SAFETY: each pointer is to 16 bytes, and they need no alignment.
    let (even, odd) =
        unsafe { (_mm256_loadu2_m128i(pointer(c), pointer(a)), _mm256_loadu2_m128i(pointer(d), pointer(b))) };
    [_mm256_unpacklo_epi64(even, odd), _mm256_unpackhi_epi64(even, odd)]
}

/// The inverse of [`transpose`].
#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn pairs(first: __m256i, second: __m256i) -> [[u64; 2]; 4] {
    let mut pairs = [[0; 2]; 4];
    let [a, b, c, d] = pairs.each_mut().map(|pair| pair.as_mut_ptr().cast());
    // SAFETY: each pointer is to 16 bytes of its own, and they need no alignment.
    unsafe {
        _mm256_storeu2_m128i(c, a, _mm256_unpacklo_epi64(first, second));
        _mm256_storeu2_m128i(d, b, _mm256_unpackhi_epi64(first, second));
    }
    pairs
}

#[inline(always)]
pub(super) fn prefetch(address: usize) {
    // SAFETY: every x86-64 has this hint, which reads nothing and faults on no address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)) }
}

impl Lanes for Avx2 {
    const COUNT: usize = 4;
    const BITS: usize = 29;

    type Column = Self;

    #[inline(never)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        // SAFETY: `kernels` found AVX2.
        unsafe { with_avx2(work) }
    }

    #[inline(always)]
    fn splat(word: u64) -> Self {
        // SAFETY: `kernels` found AVX2.
        Self(unsafe { _mm256_set1_epi64x(word as i64) })
    }

    #[inline(always)]
    fn gather<'a>(pair_of: impl Fn(usize) -> &'a [u64; 2]) -> [Self; 2] {
        let (a, b, c, d) = (pair_of(0), pair_of(1), pair_of(2), pair_of(3));
        // SAFETY: `kernels` found AVX2.
        let [first, second] = unsafe { transpose(a, b, c, d) };
        [Self(first), Self(second)]
    }

    #[inline(always)]
    fn scatter([first, second]: [Self; 2], mut put: impl FnMut(usize, [u64; 2])) {
        // SAFETY: `kernels` found AVX2.
        let [a, b, c, d] = unsafe { pairs(first.0, second.0) };
        put(0, a);
        put(1, b);
        put(2, c);
        put(3, d);
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        // SAFETY: `kernels` found AVX2.
        Self(unsafe { _mm256_add_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        // SAFETY: `kernels` found AVX2.
        Self(unsafe { _mm256_sub_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: `kernels` found AVX2.
        Self(unsafe { _mm256_and_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        // SAFETY: `kernels` found AVX2.
        Self(unsafe { _mm256_or_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn shift_left(self, bits: usize) -> Self {
        // SAFETY: `kernels` found AVX2.
        Self(unsafe { _mm256_sllv_epi64(self.0, Self::splat(bits as u64).0) })
    }

    #[inline(always)]
    fn shift_right(self, bits: usize) -> Self {
        // SAFETY: `kernels` found AVX2.
        Self(unsafe { _mm256_srlv_epi64(self.0, Self::splat(bits as u64).0) })
    }

    #[inline(always)]
    fn select(self, if_one: Self, if_zero: Self) -> Self {
        // SAFETY: `kernels` found AVX2.
        Self(unsafe { _mm256_blendv_epi8(if_one.0, if_zero.0, _mm256_cmpeq_epi64(self.0, Self::splat(0).0)) })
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
    fn multiply_add(self, other: Self, low: &mut Self, _: &mut Self) {
        // SAFETY: `kernels` found AVX2.
        *low = low.add(Self(unsafe { _mm256_mul_epu32(self.0, other.0) }));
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
            twins::assert_alike::<super::Avx2, Emulated<4, 29>>();
        }
    }
}
