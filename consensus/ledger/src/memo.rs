//! What a payment says of its purpose. It is in the receipt, so it is proved, and public.

use std::io::{self, Read, Write};
use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

/// A payment's tag and reference. Either may be missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Memo {
    /// The payee's own number for the customer or the invoice.
    pub tag: Option<u64>,
    /// The payer's text.
    pub reference: Reference,
}

impl Memo {
    /// Whether it has neither.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Text of up to 64 bytes. Its encoding is its length in one byte, and then UTF-8.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reference {
    len: u8,
    /// Zeros follow the text.
    bytes: [u8; Self::MAX_LEN],
}

/// Text that does not fit in a [`Reference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a reference on the chain has at most {max} bytes, and this has {0}", max = Reference::MAX_LEN)]
pub struct ReferenceTooLong(usize);

impl Reference {
    /// The longest, in bytes.
    pub const MAX_LEN: usize = 64;

    /// Its text, unless it is empty.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes[..self.len.into()]).ok().filter(|text| !text.is_empty())
    }
}

impl Default for Reference {
    fn default() -> Self {
        Self { len: 0, bytes: [0; Self::MAX_LEN] }
    }
}

impl FromStr for Reference {
    type Err = ReferenceTooLong;

    fn from_str(text: &str) -> Result<Self, ReferenceTooLong> {
        let mut bytes = [0; Self::MAX_LEN];
        bytes.get_mut(..text.len()).ok_or(ReferenceTooLong(text.len()))?.copy_from_slice(text.as_bytes());
        Ok(Self { len: text.len() as u8, bytes })
    }
}

impl fmt::Debug for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().unwrap_or_default().fmt(f)
    }
}

impl BorshSerialize for Reference {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        writer.write_all(&[self.len])?;
        writer.write_all(&self.bytes[..self.len.into()])
    }
}

impl BorshDeserialize for Reference {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let mut bytes = vec![0; u8::deserialize_reader(reader)?.into()];
        reader.read_exact(&mut bytes)?;
        let text = str::from_utf8(&bytes).map_err(|_| codec::invalid("a reference is not UTF-8"))?;
        text.parse().map_err(|error: ReferenceTooLong| codec::invalid(error.to_string()))
    }
}
