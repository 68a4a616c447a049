//! Fixed-base multiplication with no doublings: one addition for each signed digit of the scalar.

use subtle::{Choice, ConstantTimeEq};
use zeroize::Zeroizing;

use super::Curve;

/// A constant-time look-up reads a whole row, so rows are short.
const CONSTANT_TIME_WINDOW: usize = 5;
/// A digit is read from two bytes.
const MAX_WINDOW: usize = 9;

/// Whether scalars are secret. A prover's are, since it cannot know which party will stay hidden. All of a
/// verifier's are public.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timing {
    Constant,
    Variable,
}

pub(crate) struct Table<C> {
    timing: Timing,
    window: usize,
    /// Row r holds 1 to 2^(window − 1) times 2^(r · window) times the base.
    rows: Vec<Vec<C>>,
}

impl<C: Curve> Table<C> {
    pub(crate) fn constant_time(base: C) -> Self {
        Self::new(base, Timing::Constant, CONSTANT_TIME_WINDOW)
    }

    /// With the window at which building it and using it this many times cost least together.
    pub(crate) fn variable_time(base: C, uses: usize) -> Self {
        let additions = |window: &usize| (8 * C::SCALAR_LEN / window + 1) * ((1 << (window - 1)) + uses);
        Self::new(base, Timing::Variable, (2..=MAX_WINDOW).min_by_key(additions).unwrap_or(MAX_WINDOW))
    }

    fn new(mut base: C, timing: Timing, window: usize) -> Self {
        // The last row takes the carry out of the top bit.
        let rows = (0..=8 * C::SCALAR_LEN / window).map(|_| {
            let multiples = std::iter::successors(Some(base), |last| Some(*last + base));
            let row: Vec<C> = multiples.take(1 << (window - 1)).collect();
            base = row[row.len() - 1].double();
            row
        });
        Self { timing, window, rows: rows.collect() }
    }

    pub(crate) fn mul(&self, scalar: &C::Scalar) -> C {
        let mut bytes = Zeroizing::new(C::encode_scalar(scalar));
        if C::IS_BIG_ENDIAN {
            bytes.reverse();
        }
        let byte = |index: usize| i32::from(bytes.get(index).copied().unwrap_or(0));
        let (mut sum, mut carry) = (C::identity(), 0);
        for (number, row) in self.rows.iter().enumerate() {
            let (index, shift) = (number * self.window / 8, number * self.window % 8);
            let unsigned =
                (((byte(index) | byte(index + 1) << 8) >> shift) & ((1 << self.window) - 1)) + carry;
            carry = (unsigned + row.len() as i32 - 1) >> self.window;
            let digit = unsigned - (carry << self.window);
            match (self.timing, digit) {
                (Timing::Constant, _) => sum += select(row, digit),
                (Timing::Variable, 0) => {}
                (Timing::Variable, 1..) => sum += &row[digit as usize - 1],
                (Timing::Variable, _) => sum -= &row[-digit as usize - 1],
            }
        }
        sum
    }
}

fn select<C: Curve>(row: &[C], digit: i32) -> C {
    let sign = digit >> 31;
    let (magnitude, mut point) = ((digit ^ sign) - sign, C::identity());
    for (multiple, candidate) in (1..).zip(row) {
        point.conditional_assign(candidate, magnitude.ct_eq(&multiple));
    }
    C::conditional_select(&point, &-point, Choice::from((sign & 1) as u8))
}
