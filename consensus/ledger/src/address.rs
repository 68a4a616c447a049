//! An account's name: its Ed25519 public key, written in bech32m.

use std::{fmt, str::FromStr};

use bech32::primitives::decode::{CheckedHrpstring, CheckedHrpstringError};
use bech32::{Bech32m, Hrp};
use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use tamandua_primitives::PublicKey;

const PREFIX: Hrp = Hrp::parse_unchecked("tam");
const TEXT_LEN: usize = 62;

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

/// Why some text is not an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidAddress {
    /// It is something else altogether.
    #[error("an address starts with tam1")]
    Prefix,
    /// Characters are missing or left over.
    #[error("an address has {TEXT_LEN} characters, and this has {0}")]
    Length(usize),
    /// It has a character that no address has there, or mixes cases.
    #[error("the address has a character that does not belong in it")]
    Character,
    /// It was mistyped.
    #[error("the address is mistyped: its checksum does not match")]
    Checksum,
}

impl FromStr for Address {
    type Err = InvalidAddress;

    fn from_str(text: &str) -> Result<Self, InvalidAddress> {
        if !text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("tam1")) {
            return Err(InvalidAddress::Prefix);
        }
        if text.chars().count() != TEXT_LEN {
            return Err(InvalidAddress::Length(text.chars().count()));
        }
        let checked = CheckedHrpstring::new::<Bech32m>(text).map_err(|error| match error {
            CheckedHrpstringError::Checksum(_) => InvalidAddress::Checksum,
            _ => InvalidAddress::Character,
        })?;
        let bytes =
            checked.byte_iter().collect::<Vec<_>>().try_into().map_err(|_| InvalidAddress::Character)?;
        let address = Self(PublicKey(bytes));
        // Stray padding bits would give one key a second spelling.
        address.to_string().eq_ignore_ascii_case(text).then_some(address).ok_or(InvalidAddress::Character)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        bech32::encode_to_fmt::<Bech32m, _>(f, PREFIX, &self.0.0).map_err(|_| fmt::Error)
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
