//! Sums of entrywise products of vectors. They stay in the lanes' form, at twice a scalar's length, and are reduced
//! once at the end.

use ark_bls12_381::Fr;
use ark_ff::{AdditiveGroup, Field};

use super::columns::Columns;
use super::combination::entries;
use super::number::Number;
use crate::lanes::Lanes;

/// The most limbs that one column is given, and so the most entries and the most additions.
const MAX_SUMMANDS: usize = 2048;

/// A vector of sums.
pub(crate) trait ProductSums: Send {
    /// Adds `(values[j] − offset) · factors[j]` to each sum j. Gives the total of those differences and products.
    ///
    /// # Panics
    ///
    /// Unless the vectors are as long as the sums, and after 2,048 calls.
    fn add(&mut self, values: &[Fr], offset: &Fr, factors: &[Fr]) -> Fr;

    fn finish(&self) -> Vec<Fr>;
}

pub(super) struct Sums<L: Lanes, const N: usize> {
    len: usize,
    additions: usize,
    /// The lower and upper halves of each lane's sum.
    halves: Vec<[Columns<L, Fr, N>; 2]>,
    /// What puts a sum of products right once it is divided, and the same for a sum of scalars.
    corrections: [Fr; 2],
}

impl<L: Lanes, const N: usize> Sums<L, N> {
    pub(super) fn new(len: usize) -> Self {
        assert!(len <= MAX_SUMMANDS, "{len} sums are too many");
        // A product has R twice and is divided by K, and `settled` divides by K and one limb more.
        let power = |bits: usize| Fr::from(2).pow([bits as u64]);
        let spare = Number::<L, Fr, N>::SPARE_BITS;
        let corrections = [power(2 * spare + L::BITS), power(spare + L::BITS)];
        Self { len, additions: 0, halves: vec![[Columns::new(); 2]; len.div_ceil(L::COUNT)], corrections }
    }

    /// Takes a sum of a few thousand numbers, each below 2p, to below p.
    #[inline(always)]
    fn settled(mut sum: Columns<L, Fr, N>, correction: &Fr) -> Number<L, Fr, N> {
        sum.divide();
        sum.number().over_radix(&Number::splat(correction)).reduced()
    }

    #[inline(always)]
    fn settled_products(&self, [mut lower, mut upper]: [Columns<L, Fr, N>; 2]) -> Number<L, Fr, N> {
        for _ in 0..N {
            lower.divide();
        }
        upper.add(&lower.number());
        Self::settled(upper, &self.corrections[0])
    }

    #[inline(always)]
    fn add_in_lanes(&mut self, values: &[Fr], offset: &Fr, factors: &[Fr]) -> Fr {
        let negated = Number::splat(&-*offset);
        let (mut differences, mut products) = (Columns::new(), [Columns::new(); 2]);
        for (sums, start) in self.halves.iter_mut().zip((0..).step_by(L::COUNT)) {
            // Below 2p. A spare lane gets a multiple of p, which adds nothing.
            let difference = entries::<L, N>(values, start, offset).plus(&negated);
            let factor = entries::<L, N>(factors, start, offset);
            let (mut product, mut lower) = (Columns::new(), difference);
            unrolled!(for limb in 0..N {
                product.add_row(&factor, difference.0[limb]);
                lower.0[limb] = product.pop();
            });
            let upper = product.number();
            for halves in [sums, &mut products] {
                halves[0].add(&lower);
                halves[1].add(&upper);
            }
            differences.add(&difference);
        }
        let totals = self.settled_products(products).plus(&Self::settled(differences, &self.corrections[1]));
        totals.reduced().elements()[..L::COUNT].iter().sum()
    }
}

impl<L: Lanes, const N: usize> ProductSums for Sums<L, N> {
    fn add(&mut self, values: &[Fr], offset: &Fr, factors: &[Fr]) -> Fr {
        assert_eq!([values.len(), factors.len()], [self.len; 2], "the vectors differ in length");
        self.additions += 1;
        assert!(self.additions <= MAX_SUMMANDS, "the sums are full");
        L::apart(
            #[inline(always)]
            || self.add_in_lanes(values, offset, factors),
        )
    }

    fn finish(&self) -> Vec<Fr> {
        let mut sums = vec![Fr::ZERO; self.len];
        L::apart(
            #[inline(always)]
            || {
                for (halves, sums) in self.halves.iter().zip(sums.chunks_mut(L::COUNT)) {
                    self.settled_products(*halves).store(sums, <[Fr]>::get_mut);
                }
            },
        );
        sums
    }
}
