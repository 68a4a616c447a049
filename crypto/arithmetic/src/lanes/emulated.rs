//! The vector lanes in plain Rust, so that any machine can test what runs on them. They panic wherever a real
//! instruction would silently lose a bit, and at every [`Lanes::expect_zero`] that fails.

use std::array::from_fn;

use super::Lanes;

/// IFMA's lanes if a product of two limbs needs more than a word, and otherwise AVX2's.
#[derive(Clone, Copy)]
pub(crate) struct Emulated<const COUNT: usize, const BITS: usize>([u64; COUNT]);

impl<const COUNT: usize, const BITS: usize> Emulated<COUNT, BITS> {
    /// Inlining these into the kernels would take minutes to compile.
    #[inline(never)]
    fn with(&self, other: &Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(from_fn(|lane| operation(self.0[lane], other.0[lane])))
    }
}

impl<const COUNT: usize, const BITS: usize> Lanes for Emulated<COUNT, BITS> {
    const COUNT: usize = COUNT;
    const BITS: usize = BITS;

    type Column = Self;

    #[inline(never)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    fn splat(word: u64) -> Self {
        Self([word; COUNT])
    }

    fn gather<'a>(pair_of: impl Fn(usize) -> &'a [u64; 2]) -> [Self; 2] {
        from_fn(|word| Self(from_fn(|lane| pair_of(lane)[word])))
    }

    fn scatter([first, second]: [Self; 2], mut put: impl FnMut(usize, [u64; 2])) {
        (0..COUNT).for_each(|lane| put(lane, [first.0[lane], second.0[lane]]));
    }

    fn add(self, other: Self) -> Self {
        self.with(&other, |a, b| a.checked_add(b).expect("a sum fits a word"))
    }

    fn sub(self, other: Self) -> Self {
        self.with(&other, |a, b| a.checked_sub(b).expect("a difference is not negative"))
    }

    fn and(self, other: Self) -> Self {
        self.with(&other, |a, b| a & b)
    }

    fn or(self, other: Self) -> Self {
        self.with(&other, |a, b| a | b)
    }

    fn shift_left(self, bits: usize) -> Self {
        self.with(&self, |a, _| a.checked_shl(bits as u32).expect("a shift is less than a word"))
    }

    fn shift_right(self, bits: usize) -> Self {
        self.with(&self, |a, _| a.checked_shr(bits as u32).expect("a shift is less than a word"))
    }

    #[inline(never)]
    fn select(self, if_one: Self, if_zero: Self) -> Self {
        Self(from_fn(|lane| [if_zero, if_one][self.0[lane] as usize].0[lane]))
    }

    fn empty_column() -> Self {
        Self::splat(0)
    }

    fn add_to(self, column: Self) -> Self {
        column.add(self)
    }

    #[inline(never)]
    fn multiply_add(self, other: Self, low: &mut Self, high: &mut Self) {
        for lane in 0..COUNT {
            let (a, b) = (self.0[lane], other.0[lane]);
            assert_eq!((a | b) >> BITS, 0, "a factor is one limb");
            let product = u128::from(a) * u128::from(b);
            let upper = if 2 * BITS > 64 { product >> BITS } else { 0 };
            for (column, part) in [(&mut *low, product - (upper << BITS)), (&mut *high, upper)] {
                column.0[lane] = column.0[lane].checked_add(part as u64).expect("a column fits a word");
            }
        }
    }

    fn split(column: Self) -> (Self, Self) {
        (column.and(Self::mask()), column.shift_right(BITS))
    }

    #[inline(never)]
    fn expect_zero(self, bound: &str) {
        assert_eq!(self.0, [0; COUNT], "{bound}");
    }
}
