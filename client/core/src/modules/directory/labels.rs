//! The labels and values of the four sets.
//!
//! ```text
//! usernames        username            → account (16), or nothing while the name is released
//! decommissioned   account             → nothing
//! devices          account             → u32 count ‖ (u32 length ‖ name)…, in order
//! keys             account ‖ device    → key
//! ```

use std::collections::BTreeSet;
use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use tamandua_ozks::{Device, MAX_VALUE_BYTES, Username};
use tamandua_primitives::codec;

/// The name that a directory registers when it first releases one. Unless it names [`NOTICE_ACCOUNT`], a name's first
/// version is its only one. So a client can tell an operator of release 1, which proves no other, from one that hides a later version.
pub fn notice() -> Username {
    "tamandua: names change hands".parse().expect("it is a username")
}

/// No user has it, so a user who took that name under release 1 makes no [`notice`].
pub const NOTICE_ACCOUNT: AccountId = AccountId([0; 16]);

/// What an account's usernames have in common. People never see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AccountId(pub [u8; 16]);

impl AccountId {
    /// The account that a username's value names.
    pub fn decode(value: &[u8]) -> Option<Self> {
        value.try_into().ok().map(Self)
    }

    /// The label of a device's key.
    pub fn key_label(&self, device: &Device) -> Vec<u8> {
        [&self.0, device.as_str().as_bytes()].concat()
    }
}

/// An account's devices.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceList(pub BTreeSet<Device>);

impl DeviceList {
    /// The most that an account has at once.
    pub const MAX_LEN: usize = 32;

    /// Its value in the set.
    pub fn encode(&self) -> Vec<u8> {
        codec::encode(&self.0.iter().map(Device::as_str).collect::<Vec<_>>())
    }

    /// The list that `value` is the encoding of.
    pub fn decode(value: &[u8]) -> Option<Self> {
        let names: Vec<String> = codec::decode(value, MAX_VALUE_BYTES).ok()?;
        let list = Self(names.iter().map(|name| name.parse().ok()).collect::<Option<_>>()?);
        (list.0.len() <= Self::MAX_LEN && list.encode() == value).then_some(list)
    }
}

/// A device's public key, of any scheme. As text it is hex.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct DeviceKey(Vec<u8>);

/// What is not a [`DeviceKey`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a key is 1 to {MAX_VALUE_BYTES} bytes, each written as two hex digits")]
#[non_exhaustive]
pub struct InvalidKey;

impl DeviceKey {
    /// The key with these bytes.
    pub fn new(bytes: Vec<u8>) -> Result<Self, InvalidKey> {
        (1..=MAX_VALUE_BYTES).contains(&bytes.len()).then_some(Self(bytes)).ok_or(InvalidKey)
    }

    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl FromStr for DeviceKey {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        let text = text.trim();
        Self::new(hex::decode(text.strip_prefix("0x").unwrap_or(text)).map_err(|_| InvalidKey)?)
    }
}

impl TryFrom<String> for DeviceKey {
    type Error = InvalidKey;

    fn try_from(text: String) -> Result<Self, InvalidKey> {
        text.parse()
    }
}

impl fmt::Display for DeviceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(&self.0))
    }
}

impl Serialize for DeviceKey {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
