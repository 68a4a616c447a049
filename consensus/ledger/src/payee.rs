//! Whom to pay. A tagged address is `address (32) ‖ tag`, with the tag in eight big-endian bytes, as bech32m.

use std::{fmt, str::FromStr};

use tamandua_primitives::PublicKey;

use crate::address::{TAGGED_TEXT_LEN, read_bech32m, write_bech32m};
use crate::{Address, InvalidAddress};

/// An address, with a tag or without. With tags, one key gives each customer an address of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Payee {
    /// The account that is paid.
    pub address: Address,
    /// What each payment to it carries.
    pub tag: Option<u64>,
}

impl From<Address> for Payee {
    fn from(address: Address) -> Self {
        Self { address, tag: None }
    }
}

impl FromStr for Payee {
    type Err = InvalidAddress;

    fn from_str(text: &str) -> Result<Self, InvalidAddress> {
        if text.len() != TAGGED_TEXT_LEN {
            return text.parse::<Address>().map(Self::from);
        }
        let bytes: [u8; 40] = read_bech32m(text)?;
        let (key, tag) = (std::array::from_fn(|i| bytes[i]), std::array::from_fn(|i| bytes[32 + i]));
        Ok(Self { address: Address(PublicKey(key)), tag: Some(u64::from_be_bytes(tag)) })
    }
}

impl fmt::Display for Payee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tag {
            None => self.address.fmt(f),
            Some(tag) => write_bech32m(f, &[&self.address.0.0[..], &tag.to_be_bytes()].concat()),
        }
    }
}
