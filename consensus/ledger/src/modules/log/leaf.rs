//! The leaves that bind a key to a device.

use std::fmt;
use std::io::{self, Read};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

use super::{MAX_KEY_BYTES, MAX_LEAF_BYTES};

/// No text starts so, and no plain leaf may. So whoever reads a log can tell the owner's bindings from the rest.
pub(super) const RESERVED: &[u8] = b"\xfftamandua/";
const BINDING: &[u8] = b"\xfftamandua/binding/1\0";
const MAX_NAME_BYTES: usize = 128;

/// One user's device. Both names are exact bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize)]
pub struct Device {
    user: String,
    name: String,
}

/// Names that are not those of a [`Device`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the names of a user and of a device each have 1 to {MAX_NAME_BYTES} bytes")]
#[non_exhaustive]
pub struct InvalidDevice;

impl Device {
    /// The device `name` of `user`.
    pub fn new(user: &str, name: &str) -> Result<Self, InvalidDevice> {
        let is_valid = [user, name].iter().all(|text| (1..=MAX_NAME_BYTES).contains(&text.len()));
        is_valid.then(|| Self { user: user.into(), name: name.into() }).ok_or(InvalidDevice)
    }

    /// Its user.
    pub fn user(&self) -> &str {
        &self.user
    }

    /// Its name among that user's devices.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.user, self.name)
    }
}

impl BorshDeserialize for Device {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let mut text = || {
            String::from_utf8(codec::bounded_bytes::<_, MAX_NAME_BYTES>(reader)?)
                .map_err(|_| codec::invalid("a name is not UTF-8"))
        };
        Self::new(&text()?, &text()?).map_err(|error| codec::invalid(error.to_string()))
    }
}

/// A leaf that gives a device its key: `0xff ‖ "tamandua/binding/1" ‖ 0x00`, and then this in Borsh.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Binding {
    /// The device.
    pub device: Device,
    /// Its public key, in any format.
    #[borsh(deserialize_with = "codec::bounded_bytes::<_, MAX_KEY_BYTES>")]
    pub key: Vec<u8>,
    /// The index of the device's leaf in the rotation before this one. Its first two leaves have none.
    pub previous: Option<u64>,
}

impl Binding {
    pub(super) fn to_leaf(&self) -> Vec<u8> {
        [BINDING, &codec::encode(self)].concat()
    }

    /// What `leaf` binds, unless it is a plain leaf.
    pub fn of_leaf(leaf: &[u8]) -> Option<Self> {
        codec::decode(leaf.strip_prefix(BINDING)?, MAX_LEAF_BYTES).ok()
    }
}
