//! `prefix ‖ address` holds the balance, as eight little-endian bytes.

use tamandua_dictionary::{Key, Value};
use tamandua_primitives::PublicKey;

use crate::modules::Prefix;
use crate::{Address, Amount};

/// The module's byte.
pub const PREFIX: u8 = Prefix::Bank as u8;

/// The key of an account.
pub fn account_key(address: &Address) -> Key {
    Key::join(&[&[PREFIX], &address.0.0]).expect("33 bytes fit in a key")
}

/// An account as an entry of the dictionary.
pub fn account_entry(address: &Address, balance: Amount) -> (Key, Value) {
    (account_key(address), balance.0.into())
}

/// The balance that an account's value stands for: zero if it is absent, `None` if it is not a balance.
pub fn balance(value: Option<&Value>) -> Option<Amount> {
    value.map_or(Some(Amount::ZERO), |value| Some(Amount(u64::from_le_bytes(value[..].try_into().ok()?))))
}

/// The subject of a memo's event. Wallets read any event about an account as a payment, so it is no account's key.
pub(super) fn memo_subject() -> Key {
    Key::new(&[PREFIX]).expect("one byte fits in a key")
}

pub(super) fn account_of(key: &Key) -> Option<Address> {
    Some(Address(PublicKey(key.strip_prefix(&[PREFIX])?.try_into().ok()?)))
}
