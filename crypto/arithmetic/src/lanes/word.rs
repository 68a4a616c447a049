//! One lane in an ordinary register, for any processor.

use super::Lanes;

/// Limbs of 56 bits, whose whole products are summed in 128.
#[derive(Clone, Copy)]
pub(crate) struct Word(u64);

impl Lanes for Word {
    const COUNT: usize = 1;
    const BITS: usize = 56;

    type Column = u128;

    #[inline(never)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    fn splat(word: u64) -> Self {
        Self(word)
    }

    #[inline(always)]
    fn gather<'a>(pair_of: impl Fn(usize) -> &'a [u64; 2]) -> [Self; 2] {
        pair_of(0).map(Self)
    }

    fn scatter([first, second]: [Self; 2], mut put: impl FnMut(usize, [u64; 2])) {
        put(0, [first.0, second.0]);
    }

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }

    fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn shift_left(self, bits: usize) -> Self {
        Self(self.0 << bits)
    }

    fn shift_right(self, bits: usize) -> Self {
        Self(self.0 >> bits)
    }

    fn select(self, if_one: Self, if_zero: Self) -> Self {
        std::hint::select_unpredictable(self.0 == 1, if_one, if_zero)
    }

    fn empty_column() -> u128 {
        0
    }

    fn add_to(self, column: u128) -> u128 {
        column + u128::from(self.0)
    }

    fn multiply_add(self, other: Self, low: &mut u128, _: &mut u128) {
        *low += u128::from(self.0) * u128::from(other.0);
    }

    fn split(column: u128) -> (Self, Self) {
        debug_assert_eq!(column >> (Self::BITS + 64), 0, "a column's carry fits a word");
        (Self(column as u64).and(Self::mask()), Self((column >> Self::BITS) as u64))
    }
}
