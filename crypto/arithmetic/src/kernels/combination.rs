//! Weighted sums of vectors of scalars.
//!
//! A weight serves a whole vector, so its product with each limb's place value is reduced beforehand. A term is then
//! `N` rows in the same columns, and a sum is barely longer than the modulus: two divisions reduce it, and not `N`.

use ark_bls12_381::Fr;
use ark_ff::{AdditiveGroup, BigInt};

use super::columns::Columns;
use super::number::Number;
use super::prime::{Prime, limbs};
use crate::lanes::Lanes;

/// As many terms as leave room in AVX2's columns for the two divisions.
const TERMS_AT_ONCE: usize = 6;
/// In entries. Vectors are seldom in the cache, and a processor's own look-ahead stops at the end of each page.
const LOOK_AHEAD: usize = 96;

#[inline(always)]
pub(super) fn add<L: Lanes, const N: usize>(sums: &mut [Fr], terms: &[(Fr, &[Fr])]) {
    let mut rows = Vec::with_capacity(TERMS_AT_ONCE * N);
    let mut values = [[L::splat(0); N]; TERMS_AT_ONCE];
    for terms in terms.chunks(TERMS_AT_ONCE) {
        rows.clear();
        for row in terms.iter().flat_map(|(weight, _)| rows_of::<N>(weight, L::BITS)) {
            rows.push(Number::splat_limbs(&row));
        }
        for (sums, start) in sums.chunks_mut(L::COUNT).zip((0..).step_by(L::COUNT)) {
            for ((_, vector), values) in terms.iter().zip(&mut values) {
                let coming = vector.as_ptr().addr() + (start + LOOK_AHEAD) * size_of::<Fr>();
                (0..L::COUNT / 2).for_each(|line| L::prefetch(coming + 64 * line));
                *values = entries::<L, N>(vector, start, &Fr::ZERO).0;
            }
            let mut columns = Columns::<L, Fr, N>::new();
            for (row, limb) in rows.iter().zip(values.as_flattened()) {
                columns.add_row(row, *limb);
            }
            // From below 54 · 2^BITS · p to below 2p, and with the old sum below 3p.
            columns.divide();
            columns.divide();
            columns.add(&entries(sums, 0, &Fr::ZERO));
            columns.number().reduced().store(sums, <[Fr]>::get_mut);
        }
    }
}

/// The entries from `start` on, with `padding` past the vector's end.
#[inline(always)]
pub(super) fn entries<L: Lanes, const N: usize>(
    vector: &[Fr],
    start: usize,
    padding: &Fr,
) -> Number<L, Fr, N> {
    match vector.get(start..start + L::COUNT) {
        Some(whole) => Number::load(|lane| &whole[lane]),
        None => Number::load(|lane| vector.get(start + lane).unwrap_or(padding)),
    }
}

/// For each limb, the plain number `weight · 2^(bits · (limb + 2))` modulo p.
fn rows_of<const N: usize>(weight: &Fr, bits: usize) -> [[u64; N]; N] {
    let (place, mut row) = (Fr::from(1u64 << bits), *weight * Fr::new_unchecked(BigInt::from(1u64 << bits)));
    std::array::from_fn(|_| {
        row *= place;
        limbs(row.words(), bits, 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanes::Emulated;

    /// No scalars are this large, so the real sums have room to spare.
    fn fill<L: Lanes, const N: usize>(terms: usize) {
        let mut columns = Columns::<L, Fr, N>::new();
        (0..terms * N + 2).for_each(|_| columns.add_row(&Number::new([L::mask(); N]), L::mask()));
        (0..2).for_each(|_| _ = columns.pop());
    }

    #[test]
    fn the_terms_of_one_pass_fit_the_columns_and_one_more_would_not() {
        fill::<Emulated<8, 52>, 5>(TERMS_AT_ONCE);
        fill::<Emulated<4, 29>, 9>(TERMS_AT_ONCE);
        assert!(std::panic::catch_unwind(|| fill::<Emulated<4, 29>, 9>(TERMS_AT_ONCE + 1)).is_err());
    }
}
