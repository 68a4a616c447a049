//! An account's name: its Ed25519 public key, written in bech32m.

use std::{fmt, str::FromStr};

use bech32::primitives::decode::{CheckedHrpstring, CheckedHrpstringError};
use bech32::{Bech32m, Hrp};
use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use tamandua_primitives::PublicKey;

const PREFIX: Hrp = Hrp::parse_unchecked("tam");
const TEXT_LEN: usize = 62;
pub(crate) const TAGGED_TEXT_LEN: usize = 74;

/// The y of every point of small order, little-endian: 0, 1 and −1, the first two again plus the modulus, and the
/// two of order 8.
const WEAK_YS: [[u8; 32]; 7] = [
    y(0, 0),
    y(1, 0),
    y(u128::MAX - 19, u128::MAX >> 1),
    y(u128::MAX - 18, u128::MAX >> 1),
    y(u128::MAX - 17, u128::MAX >> 1),
    y(0xf098eff289f4c345b027b2c28f95e826, 0x05fc536d880238b13933c6d305acdfd5),
    y(0x0f67100d760b3cba4fd84d3d706a17c7, 0x7a03ac9277fdc74ec6cc392cfa53202a),
];

const fn y(low: u128, high: u128) -> [u8; 32] {
    let mut bytes = [0; 32];
    let (first, second) = bytes.split_at_mut(16);
    first.copy_from_slice(&low.to_le_bytes());
    second.copy_from_slice(&high.to_le_bytes());
    bytes
}

/// Who signs, pays or owns. As text it starts with `tam1`.
#[derive(
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    BorshSerialize,
    BorshDeserialize,
    Serialize,
    Deserialize
)]
#[serde(try_from = "String", into = "String")]
pub struct Address(pub PublicKey);

impl Address {
    /// Whether anyone can sign for it, as for the address of all zeros. Such a key is a point of small order.
    pub fn is_weak(&self) -> bool {
        let mut y = self.0.0;
        y[31] &= 0x7f;
        WEAK_YS.contains(&y)
    }
}

/// Why some text is not an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidAddress {
    /// It is something else altogether.
    #[error("an address starts with tam1")]
    Prefix,
    /// Characters are missing or left over.
    #[error("an address has {TEXT_LEN} characters, or {TAGGED_TEXT_LEN} with a tag, and this has {0}")]
    Length(usize),
    /// It has a character that no address has there, or mixes cases.
    #[error("the address has a character that does not belong in it")]
    Character,
    /// It was mistyped.
    #[error("the address is mistyped: its checksum does not match")]
    Checksum,
    /// It has a tag, where only an account can be named.
    #[error("a tagged address can only be paid; `wallet address` gives its account")]
    Tagged,
}

impl FromStr for Address {
    type Err = InvalidAddress;

    fn from_str(text: &str) -> Result<Self, InvalidAddress> {
        if !text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("tam1")) {
            return Err(InvalidAddress::Prefix);
        }
        match text.chars().count() {
            TEXT_LEN => read_bech32m(text).map(|bytes| Self(PublicKey(bytes))),
            TAGGED_TEXT_LEN if read_bech32m::<40>(text).is_ok() => Err(InvalidAddress::Tagged),
            other => Err(InvalidAddress::Length(other)),
        }
    }
}

pub(crate) fn read_bech32m<const N: usize>(text: &str) -> Result<[u8; N], InvalidAddress> {
    let checked = CheckedHrpstring::new::<Bech32m>(text).map_err(|error| match error {
        CheckedHrpstringError::Checksum(_) => InvalidAddress::Checksum,
        _ => InvalidAddress::Character,
    })?;
    let bytes = Vec::from_iter(checked.byte_iter());
    // Another prefix, or stray padding bits, would give one key a second spelling.
    let is_canonical =
        bech32::encode::<Bech32m>(PREFIX, &bytes).is_ok_and(|own| own.eq_ignore_ascii_case(text));
    bytes.try_into().ok().filter(|_| is_canonical).ok_or(InvalidAddress::Character)
}

pub(crate) fn write_bech32m(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    bech32::encode_to_fmt::<Bech32m, _>(f, PREFIX, bytes).map_err(|_| fmt::Error)
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_bech32m(f, &self.0.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl TryFrom<String> for Address {
    type Error = InvalidAddress;

    fn try_from(text: String) -> Result<Self, InvalidAddress> {
        text.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use tamandua_primitives::Signature;

    use super::*;

    #[test]
    fn weak_addresses_are_all_fourteen_that_take_a_signature_with_no_secret() {
        let trivial = Signature(std::array::from_fn(|place| u8::from(place == 0)));
        let mut weak = BTreeSet::new();
        for (y, place, bit) in WEAK_YS.iter().flat_map(|y| (0..256).map(move |bit| (y, bit / 8, bit % 8))) {
            let mut near = *y;
            near[place] ^= 1 << bit;
            for key in [*y, near].map(PublicKey) {
                assert_eq!(Address(key).is_weak(), key.verify(b"any", &trivial), "{key}");
                weak.extend(Address(key).is_weak().then_some(key));
            }
        }
        assert_eq!(weak.len(), 14);
    }
}
