//! One field element in each lane.
//!
//! Below, p is the modulus and R is arkworks' factor, `2^(64 · words)`. The radix K is `2^(N · BITS)`.

use std::{hint::black_box, marker::PhantomData};

use ark_bls12_381::Fq;

use super::columns::Columns;
use super::prime::{MAX_WORDS, Prime, limbs};
use crate::lanes::{Lanes, MAX_COUNT};

/// `N` limbs, lowest first, each below `2^BITS`. The value may exceed p: callers keep track of how far.
#[derive(Clone, Copy)]
pub(super) struct Number<L, F, const N: usize>(pub(super) [L; N], PhantomData<F>);

impl<L: Lanes, F: Prime, const N: usize> Number<L, F, N> {
    const WORDS: usize = F::MODULUS.len();
    /// K is R times two to this power.
    pub(super) const SPARE_BITS: usize = N * L::BITS - 64 * Self::WORDS;

    #[inline(always)]
    pub(super) fn new(limbs: [L; N]) -> Self {
        const { assert!(Self::SPARE_BITS >= 4 && Self::SPARE_BITS < L::BITS) };
        Self(limbs, PhantomData)
    }

    /// The same limbs in every lane.
    #[inline(always)]
    pub(super) fn splat_limbs(limbs: &[u64; N]) -> Self {
        let mut number = Self::new([L::splat(0); N]);
        unrolled!(for limb in 0..N {
            number.0[limb] = L::splat(limbs[limb]);
        });
        number
    }

    /// `MULTIPLE · p`, modulo K.
    #[inline(always)]
    pub(super) fn modulus<const MULTIPLE: i8>() -> Self {
        Self::splat_limbs(const { &limbs(F::MODULUS, L::BITS, MULTIPLE) })
    }

    #[inline(always)]
    pub(super) fn splat(element: &F) -> Self {
        Self::load(|_| element)
    }

    /// Below p.
    #[inline(always)]
    pub(super) fn load<'a>(element_of: impl Fn(usize) -> &'a F) -> Self {
        let mut words = [L::splat(0); MAX_WORDS + 2];
        unrolled!(for pair in 0..(Self::WORDS / 2) {
            [words[2 * pair], words[2 * pair + 1]] = L::gather(
                #[inline(always)]
                |lane| &element_of(lane).words().as_chunks().0[pair],
            );
        });
        let mut number = Self::new([L::splat(0); N]);
        unrolled!(for limb in 0..N {
            let (word, shift) = (limb * L::BITS / 64, limb * L::BITS % 64);
            let mut bits = words[word].shift_right(shift);
            if shift + L::BITS > 64 {
                bits = bits.or(words[word + 1].shift_left(64 - shift));
            }
            number.0[limb] = bits.and(L::mask());
        });
        number
    }

    /// Each lane's element, and then zeros. The number is below p.
    #[inline(always)]
    pub(super) fn elements(&self) -> [F; MAX_COUNT] {
        let mut elements = [F::ZERO; MAX_COUNT];
        self.store(&mut elements, |elements, lane| elements.get_mut(lane));
        elements
    }

    /// Writes each lane's element to its place in `target`, if it has one. The number is below p.
    #[inline(always)]
    pub(super) fn store<T: ?Sized>(&self, target: &mut T, place: impl Fn(&mut T, usize) -> Option<&mut F>) {
        self.carried_sum(&Self::modulus::<-1>()).1.expect_zero("a stored number is below the modulus");
        let mut words = [L::splat(0); MAX_WORDS + 2];
        unrolled!(for limb in 0..N {
            let (word, shift) = (limb * L::BITS / 64, limb * L::BITS % 64);
            words[word] = words[word].or(self.0[limb].shift_left(shift));
            if shift + L::BITS > 64 {
                words[word + 1] = self.0[limb].shift_right(64 - shift);
            }
        });
        unrolled!(for pair in 0..(Self::WORDS / 2) {
            L::scatter(
                [words[2 * pair], words[2 * pair + 1]],
                #[inline(always)]
                |lane, words| {
                    if let Some(element) = place(target, lane) {
                        element.words_mut().as_chunks_mut().0[pair] = words;
                    }
                },
            );
        });
    }

    /// The number with these limbs, which may be too wide, and what it has beyond K.
    #[inline(always)]
    fn carried(mut limbs: [L; N], mut carry: L) -> (Self, L) {
        unrolled!(for limb in 0..N {
            let total = limbs[limb].add(carry);
            (limbs[limb], carry) = (total.and(L::mask()), total.shift_right(L::BITS));
        });
        (Self::new(limbs), carry)
    }

    #[inline(always)]
    fn carried_sum(&self, other: &Self) -> (Self, L) {
        let mut limbs = self.0;
        unrolled!(for limb in 0..N {
            limbs[limb] = limbs[limb].add(other.0[limb]);
        });
        Self::carried(limbs, L::splat(0))
    }

    /// The sum, which must be below K.
    #[inline(always)]
    pub(super) fn plus(&self, other: &Self) -> Self {
        let (sum, beyond) = self.carried_sum(other);
        beyond.expect_zero("a sum fits its limbs");
        sum
    }

    /// Adds `p − other` for each of `others`, which are at most p.
    #[inline(always)]
    pub(super) fn minus<const COUNT: usize>(&self, others: [&Self; COUNT]) -> Self {
        // With its limbs complemented, a number is K − 1 − other. So no limb goes negative, and each K is carried out.
        let (mut limbs, modulus) = (self.0, Self::modulus::<1>());
        unrolled!(for limb in 0..N {
            for other in others {
                limbs[limb] = limbs[limb].add(modulus.0[limb].add(L::mask()).sub(other.0[limb]));
            }
        });
        let count = L::splat(COUNT as u64);
        let (difference, beyond) = Self::carried(limbs, count);
        beyond.sub(count).expect_zero("a difference fits its limbs");
        difference
    }

    /// Takes a number below 4p to below p.
    #[inline(always)]
    pub(super) fn reduced(&self) -> Self {
        self.less_if_it_fits(&Self::modulus::<-2>()).less_if_it_fits(&Self::modulus::<-1>())
    }

    #[inline(always)]
    fn less_if_it_fits(&self, complement: &Self) -> Self {
        let (mut less, fits) = self.carried_sum(complement);
        unrolled!(for limb in 0..N {
            less.0[limb] = fits.select(less.0[limb], self.0[limb]);
        });
        less
    }

    /// Montgomery's product `self · other / K`. It is below `p + self · other / K`.
    #[inline(always)]
    pub(super) fn over_radix(&self, other: &Self) -> Self {
        // One copy of this fits the processor's cache of decoded instructions, and one for each use would not.
        L::apart(
            #[inline(always)]
            || {
                let (mut columns, modulus) = (Columns::new(), Self::modulus::<1>());
                for limb in &other.0 {
                    // The columns fill AVX2's registers. Hidden from the compiler, the factors stay in memory.
                    columns.add_row(black_box(self), *limb);
                    columns.divide_with(black_box(&modulus));
                }
                columns.number()
            },
        )
    }
}

impl<L: Lanes, const N: usize> Number<L, Fq, N> {
    /// arkworks' product `self · other / R`. R is over 9p, so for factors below 3p it is below 2p.
    #[inline(always)]
    pub(super) fn times(&self, other: &Self) -> Self {
        let (mut scaled, mut below) = (*self, L::splat(0));
        unrolled!(for limb in 0..N {
            scaled.0[limb] = self.0[limb].shift_left(Self::SPARE_BITS).and(L::mask()).or(below);
            below = self.0[limb].shift_right(L::BITS - Self::SPARE_BITS);
        });
        below.expect_zero("a factor is below R");
        scaled.over_radix(other)
    }
}
