//! The loops that take the time, each written once for any type of [`Lanes`].
//!
//! A number is cut into limbs that leave room in their words, so that products are summed without carrying. Numbers
//! are stored as arkworks stores them, and are cut and joined as they pass through registers.
//!
//! | lanes | bits | limbs of Fq | limbs of Fr | a column holds | the fullest column has |
//! |---|---|---|---|---|---|
//! | AVX2 | 29 | 14 | 9 | 64 products | 56 and a carry, in [`combination`] |
//! | IFMA | 52 | 8 | 5 | 4,096 limbs | 2,048 and 20 more, in [`products`] |
//! | a word | 56 | 7 | 5 | 256 products | 32 and a carry, in [`combination`] |
//!
//! Each operation of [`number`] states how large its values may be. Emulated lanes assert that every factor is one
//! limb, that no column overflows, that every number fits its limbs, and that every result is below the modulus. For a
//! word, the overflow checks of the fuzzer's build do the same for the columns.

mod additions;
mod columns;
mod combination;
mod number;
mod power;
mod prime;
mod products;

use std::marker::PhantomData;

use ark_bls12_381::{Fq, Fr, G1Affine};

pub(crate) use self::{additions::Pair, products::ProductSums};
use crate::lanes::Lanes;

/// The kernels on some type of lanes. They run on the calling thread. `Kzg` holds them, and is
/// promised to be unwind-safe.
pub(crate) trait Kernels: Sync + std::panic::RefUnwindSafe {
    /// Does `points[target] += points[source]` for each pair. No point is the identity, and no target occurs in
    /// another pair. The points of a chord differ in x, and those of a tangent are equal.
    fn add_pairs(&self, points: &mut [G1Affine], chords: &[Pair], tangents: &[Pair]);

    /// Raises each element to a power, whose lowest word is first.
    fn raise(&self, elements: &mut [Fq], exponent: &[u64]);

    /// Does `sums += Σ weight · vector`. Vectors are zero past their ends.
    fn add_combination(&self, sums: &mut [Fr], terms: &[(Fr, &[Fr])]);

    /// `len` sums, all zero.
    fn product_sums(&self, len: usize) -> Box<dyn ProductSums>;
}

/// The lanes `L`, with `Q` limbs for a coordinate and `R` for a scalar.
pub(crate) struct On<L, const Q: usize, const R: usize>(PhantomData<fn() -> L>);

impl<L, const Q: usize, const R: usize> On<L, Q, R> {
    pub(crate) const LANES: Self = Self(PhantomData);
}

impl<L: Lanes, const Q: usize, const R: usize> Kernels for On<L, Q, R> {
    fn add_pairs(&self, points: &mut [G1Affine], chords: &[Pair], tangents: &[Pair]) {
        L::apart(
            #[inline(always)]
            || additions::add_pairs::<L, Q>(points, chords, tangents),
        );
    }

    fn raise(&self, elements: &mut [Fq], exponent: &[u64]) {
        L::apart(
            #[inline(always)]
            || power::raise::<L, Q>(elements, exponent),
        );
    }

    fn add_combination(&self, sums: &mut [Fr], terms: &[(Fr, &[Fr])]) {
        L::apart(
            #[inline(always)]
            || combination::add::<L, R>(sums, terms),
        );
    }

    fn product_sums(&self, len: usize) -> Box<dyn ProductSums> {
        Box::new(products::Sums::<L, R>::new(len))
    }
}
