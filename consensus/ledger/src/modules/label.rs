//! The names of logs, directories, tenants and receivers.

use std::io::{self, Read, Write};
use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use tamandua_dictionary::Key;
use tamandua_primitives::codec;

/// A name that is safe in a path, a URL and a terminal. Within a module it goes to whoever asks first.
///
/// Its encoding starts with its length, so no label's encoding is a prefix of another's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Label(String);

/// Text that is not a [`Label`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a name has 1 to 32 lower-case letters, digits, '-', '_' or '.', and starts with a letter or a digit"
)]
#[non_exhaustive]
pub struct InvalidLabel;

impl Label {
    /// The longest label, in bytes.
    pub const MAX_LEN: usize = 32;

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The key `prefix ‖ table ‖ label ‖ rest`, for a `rest` of at most 61 bytes.
    pub(super) fn key(&self, prefix: super::Prefix, table: u8, rest: &[u8]) -> Key {
        Key::join(&[&[prefix as u8, table, self.0.len() as u8], self.0.as_bytes(), rest])
            .expect("a module's keys are within the limit")
    }
}

impl TryFrom<String> for Label {
    type Error = InvalidLabel;

    fn try_from(text: String) -> Result<Self, InvalidLabel> {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let is_valid = text.len() <= Self::MAX_LEN
            && text.starts_with(is_plain)
            && text.chars().all(|c| is_plain(c) || "-_.".contains(c));
        is_valid.then_some(Self(text)).ok_or(InvalidLabel)
    }
}

impl FromStr for Label {
    type Err = InvalidLabel;

    fn from_str(text: &str) -> Result<Self, InvalidLabel> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl BorshSerialize for Label {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        writer.write_all(&[self.0.len() as u8])?;
        writer.write_all(self.0.as_bytes())
    }
}

impl BorshDeserialize for Label {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let mut bytes = vec![0; u8::deserialize_reader(reader)?.into()];
        reader.read_exact(&mut bytes)?;
        let label = String::from_utf8(bytes).map_err(|_| InvalidLabel).and_then(Self::try_from);
        label.map_err(|error| codec::invalid(error.to_string()))
    }
}
