//! `prefix ‖ owner ‖ name` holds the value. Names are not hashed, so they can be listed by prefix.

use std::io::{self, Read};
use std::ops::Deref;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::Key;
use tamandua_primitives::codec;

use crate::Address;
use crate::modules::Prefix;

/// The module's byte.
pub const PREFIX: u8 = Prefix::Kv as u8;
const NAMESPACE_LEN: usize = 33;

/// A key within a namespace, or the start of one.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize)]
pub struct Name(Key);

/// A name that does not fit in a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a key of {0} bytes is over the limit of {max}", max = Name::MAX_LEN)]
pub struct NameTooLong(usize);

impl Name {
    /// The longest name, in bytes.
    pub const MAX_LEN: usize = Key::MAX_LEN - NAMESPACE_LEN;

    /// The name with these bytes.
    pub fn new(bytes: &[u8]) -> Result<Self, NameTooLong> {
        Key::new(bytes)
            .ok()
            .filter(|key| key.len() <= Self::MAX_LEN)
            .map(Self)
            .ok_or(NameTooLong(bytes.len()))
    }
}

impl Deref for Name {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl BorshDeserialize for Name {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        Self::new(&Key::deserialize_reader(reader)?).map_err(|error| codec::invalid(error.to_string()))
    }
}

/// The dictionary's key for a name. It is also the prefix of the keys of all names that start with it.
pub fn entry_key(owner: &Address, name: &Name) -> Key {
    Key::join(&[&[PREFIX], &owner.0.0, name]).expect("a name leaves room for its namespace")
}

/// The name in a key that [`entry_key`] made.
pub fn name_of(key: &Key) -> &[u8] {
    key.get(NAMESPACE_LEN..).unwrap_or_default()
}
