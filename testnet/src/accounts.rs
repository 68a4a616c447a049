//! A new testnet's accounts.

use std::collections::BTreeMap;
use std::{path::Path, sync::LazyLock};

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
use curve25519_dalek::{EdwardsPoint, scalar::clamp_integer};
use rayon::prelude::*;
use sha2::{Digest, Sha512};
use tamandua_archive::accounts;
use tamandua_ledger::{Address, Amount};
use tamandua_os::files::FileError;
use tamandua_os::{progress, sort::Sorter};
use tamandua_primitives::PublicKey;

use crate::keys::account_seed;

const BALANCE: Amount = Amount(1_000 * Amount::TAM.0);
const MADE_AT_ONCE: u64 = 1 << 18;
/// The addresses that share one inversion.
const BATCH: usize = 256;
const DIGIT_BITS: usize = 12;

/// For each digit of a scalar, the base point times every value that the digit can stand for.
static MULTIPLES: LazyLock<Vec<Vec<EdwardsPoint>>> = LazyLock::new(|| {
    let mut unit = ED25519_BASEPOINT_POINT;
    let row = |_| {
        let multiples = std::iter::successors(Some(EdwardsPoint::default()), |last| Some(last + unit));
        let row = Vec::from_iter(multiples.take(1 << DIGIT_BITS));
        unit += row[row.len() - 1];
        row
    };
    (0..255usize.div_ceil(DIGIT_BITS)).map(row).collect()
});

/// The addresses of [`account_key`](crate::account_key), several times faster. Its time depends on the keys, which
/// is harmless only because these are no secret.
pub(crate) fn addresses(numbers: &[u64]) -> impl Iterator<Item = Address> + use<> {
    let point = |&number: &u64| {
        let mut scalar = [0; 33];
        scalar[..32].copy_from_slice(&clamp_integer(Sha512::digest(account_seed(number)).as_chunks().0[0]));
        let digit = |bit: usize| {
            usize::from(u16::from_le_bytes([scalar[bit / 8], scalar[bit / 8 + 1]]) >> (bit % 8))
                % (1 << DIGIT_BITS)
        };
        MULTIPLES.iter().enumerate().map(|(place, row)| &row[digit(place * DIGIT_BITS)]).sum()
    };
    let points: Vec<EdwardsPoint> = numbers.iter().map(point).collect();
    EdwardsPoint::compress_batch_alloc(&points).into_iter().map(|point| Address(PublicKey(point.0)))
}

/// Writes to `path` the first `count` numbered accounts and the `named` ones, whose balances come first.
pub(crate) fn write(path: &Path, count: u64, named: &BTreeMap<Address, Amount>) -> Result<(), FileError> {
    let mut sorter = Sorter::new(path.parent().unwrap_or(path));
    named.iter().try_for_each(|(address, balance)| sorter.push((*address, *balance)))?;
    for first in (0..count).step_by(MADE_AT_ONCE as usize) {
        let numbers = Vec::from_iter(first..count.min(first + MADE_AT_ONCE));
        let mut made: Vec<_> = numbers.par_chunks(BATCH).flat_map_iter(addresses).collect();
        made.retain(|address| !named.contains_key(address));
        made.into_iter().try_for_each(|address| sorter.push((address, BALANCE)))?;
        progress::report("making the accounts' keys", first + numbers.len() as u64, count);
    }
    let rows = sorter.sorted();
    let total = rows.len() as u64;
    accounts::write(
        path,
        rows.zip(1..)
            .map(|(row, done)| row.inspect(|_| progress::report_row("sorting the accounts", done, total))),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::account_key;

    #[test]
    fn quick_addresses_are_those_of_the_keys() {
        let numbers = Vec::from_iter((0..300).chain([99_999_999]));
        assert!(
            addresses(&numbers).eq(numbers.iter().map(|&number| Address(account_key(number).public_key())))
        );
    }
}
