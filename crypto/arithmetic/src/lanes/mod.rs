//! The instructions that the kernels are written in, for each kind of processor.

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(not(target_family = "wasm"))]
mod emulated;
#[cfg(target_arch = "x86_64")]
pub(crate) mod ifma;
#[cfg(all(test, target_arch = "x86_64"))]
mod twins;
mod word;

#[cfg(not(target_family = "wasm"))]
pub(crate) use self::emulated::Emulated;
pub(crate) use self::word::Word;

/// The most lanes of any type.
pub(crate) const MAX_COUNT: usize = 8;

/// Some unsigned words of 64 bits, which each instruction treats alike and apart.
pub(crate) trait Lanes: Copy + Send + 'static {
    /// How many words.
    const COUNT: usize;
    /// The width of a limb, which is what a multiplication takes.
    const BITS: usize;

    /// For each lane, a sum of products of limbs. It must not overflow.
    type Column: Copy + Send;

    /// Runs `work` as a function of its own, compiled for these lanes' instructions. Whatever uses the lanes must be
    /// inlined into such a function, or every instruction becomes a call.
    fn apart<T>(work: impl FnOnce() -> T) -> T;

    fn splat(word: u64) -> Self;

    /// Two words for each lane.
    fn gather<'a>(pair_of: impl Fn(usize) -> &'a [u64; 2]) -> [Self; 2];

    /// The inverse of [`gather`](Self::gather).
    fn scatter(pair: [Self; 2], put: impl FnMut(usize, [u64; 2]));

    /// The sum, which must not overflow.
    fn add(self, other: Self) -> Self;

    /// The difference, which must not be negative.
    fn sub(self, other: Self) -> Self;

    fn and(self, other: Self) -> Self;

    fn or(self, other: Self) -> Self;

    /// Shifts by less than 64 bits, and drops what leaves the word.
    fn shift_left(self, bits: usize) -> Self;

    /// Shifts by less than 64 bits.
    fn shift_right(self, bits: usize) -> Self;

    /// `if_one` where `self` is one, and `if_zero` where it is zero.
    fn select(self, if_one: Self, if_zero: Self) -> Self;

    fn empty_column() -> Self::Column;

    fn add_to(self, column: Self::Column) -> Self::Column;

    /// Adds the product of two limbs to `low + high · 2^BITS`. How it is shared between them is up to the lanes.
    fn multiply_add(self, other: Self, low: &mut Self::Column, high: &mut Self::Column);

    /// A column's lowest limb, and the rest, which must fit a word.
    fn split(column: Self::Column) -> (Self, Self);

    /// Hints that the memory at `address` will soon be read.
    #[inline(always)]
    fn prefetch(_address: usize) {}

    /// States a bound. Only emulated lanes check it.
    #[inline(always)]
    fn expect_zero(self, _bound: &str) {}

    /// The largest limb.
    #[inline(always)]
    fn mask() -> Self {
        Self::splat((1 << Self::BITS) - 1)
    }
}
