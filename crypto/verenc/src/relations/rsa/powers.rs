//! Fixed-base exponentiation in constant time: one multiplication for each four bits, and no squarings.

use crypto_bigint::modular::{BoxedMontyForm, BoxedMontyParams};
use crypto_bigint::{BoxedUint, Choice, CtAssign};
use zeroize::Zeroizing;

const DIGITS: u8 = 16;

pub(super) struct Powers {
    params: BoxedMontyParams,
    /// Row r holds the base to 0 … 15 times 16ʳ, in Montgomery form.
    rows: Vec<Vec<BoxedUint>>,
}

impl Powers {
    /// For exponents of `len` bytes.
    pub(super) fn new(base: &BoxedMontyForm, len: usize) -> Self {
        let (params, mut base) = (base.params().clone(), base.clone());
        let rows = (0..2 * len).map(|_| {
            let (mut row, mut power) = (Vec::new(), BoxedMontyForm::one(&params));
            for _ in 0..DIGITS {
                row.push(power.to_montgomery());
                power *= &base;
            }
            base = power;
            row
        });
        Self { rows: rows.collect(), params }
    }

    pub(super) fn raise(&self, exponent: &BoxedUint) -> BoxedMontyForm {
        let bytes = Zeroizing::new(exponent.to_le_bytes());
        let digits = bytes.iter().flat_map(|byte| [byte % DIGITS, byte / DIGITS]);
        let mut product = BoxedMontyForm::one(&self.params);
        let mut factor = Zeroizing::new(product.clone());
        for (row, digit) in self.rows.iter().zip(digits) {
            for (candidate, power) in (0..).zip(row) {
                factor.as_montgomery_mut().ct_assign(power, Choice::from_u8_eq(digit, candidate));
            }
            product *= &*factor;
        }
        product
    }
}
