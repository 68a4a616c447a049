//! Sums of products whose carries are put off, and Montgomery's reduction of them.

use std::marker::PhantomData;

use super::number::Number;
use super::prime::Prime;
use crate::lanes::Lanes;

/// The number `Σ column · 2^(BITS · place)`.
#[derive(Clone, Copy)]
pub(super) struct Columns<L: Lanes, F, const N: usize> {
    columns: [L::Column; N],
    /// The column at place `N`.
    top: L::Column,
    field: PhantomData<F>,
}

impl<L: Lanes, F: Prime, const N: usize> Columns<L, F, N> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { columns: [L::empty_column(); N], top: L::empty_column(), field: PhantomData }
    }

    /// Puts one more limb in each column.
    #[inline(always)]
    pub(super) fn add(&mut self, number: &Number<L, F, N>) {
        unrolled!(for place in 0..N {
            self.columns[place] = number.0[place].add_to(self.columns[place]);
        });
    }

    /// Adds `number · limb`, which puts one more product in each column.
    #[inline(always)]
    pub(super) fn add_row(&mut self, number: &Number<L, F, N>, limb: L) {
        unrolled!(for place in 0..N {
            let (up_to, above) = self.columns.split_at_mut(place + 1);
            number.0[place].multiply_add(limb, &mut up_to[place], above.first_mut().unwrap_or(&mut self.top));
        });
    }

    /// Takes off the lowest limb, and moves the rest down.
    #[inline(always)]
    pub(super) fn pop(&mut self) -> L {
        let (limb, carry) = L::split(self.columns[0]);
        unrolled!(for place in 0..N {
            self.columns[place] = *self.columns.get(place + 1).unwrap_or(&self.top);
        });
        (self.columns[0], self.top) = (carry.add_to(self.columns[0]), L::empty_column());
        limb
    }

    /// Divides by `2^BITS` in the field, by adding the multiple of p that clears the lowest limb. After any number of
    /// these, what was added comes to less than p.
    #[inline(always)]
    pub(super) fn divide(&mut self) {
        self.divide_with(&Number::modulus::<1>());
    }

    /// The same, for a caller that has p at hand.
    #[inline(always)]
    pub(super) fn divide_with(&mut self, modulus: &Number<L, F, N>) {
        let (mut multiple, inverse) = (L::empty_column(), L::splat(F::INVERSE).and(L::mask()));
        L::split(self.columns[0]).0.multiply_add(inverse, &mut multiple, &mut L::empty_column());
        self.add_row(modulus, L::split(multiple).0);
        self.pop().expect_zero("the division is exact");
    }

    /// The same value with its carries done. It must fit `N` limbs.
    #[inline(always)]
    pub(super) fn number(&self) -> Number<L, F, N> {
        let (mut limbs, mut carry) = ([L::splat(0); N], L::splat(0));
        unrolled!(for place in 0..N {
            (limbs[place], carry) = L::split(carry.add_to(self.columns[place]));
        });
        let (limb, rest) = L::split(carry.add_to(self.top));
        limb.or(rest).expect_zero("a sum of products fits its limbs");
        Number::new(limbs)
    }
}
