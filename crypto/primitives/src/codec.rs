//! The canonical encoding: Borsh, with a limit on every decoder.

use std::io::{self, Read, Write};

use borsh::{BorshDeserialize, BorshSerialize};

/// Why some bytes are not the encoding of a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The input is over its limit.
    #[error("{size} bytes is over the limit of {limit}")]
    TooLarge {
        /// The input's length.
        size: usize,
        /// The most that is accepted.
        limit: usize,
    },
    /// The input is cut short, has bytes left over, or breaks a rule of its type.
    #[error("malformed encoding: {0}")]
    Malformed(String),
}

impl From<io::Error> for DecodeError {
    fn from(error: io::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

/// The canonical encoding of `value`.
pub fn encode<T: BorshSerialize + ?Sized>(value: &T) -> Vec<u8> {
    borsh::to_vec(value).expect("writing to memory cannot fail")
}

/// The length of [`encode`]'s result, without building it.
#[doc(hidden)]
pub fn encoded_len<T: BorshSerialize + ?Sized>(value: &T) -> usize {
    borsh::object_length(value).expect("counting cannot fail")
}

/// Decodes exactly one value from at most `limit` bytes.
pub fn decode<T: BorshDeserialize>(bytes: &[u8], limit: usize) -> Result<T, DecodeError> {
    if bytes.len() > limit {
        return Err(DecodeError::TooLarge { size: bytes.len(), limit });
    }
    Ok(borsh::from_slice(bytes)?)
}

/// Reads a list of at most `MAX` items, refusing a longer one before it allocates.
///
/// Use it as `#[borsh(deserialize_with = "codec::bounded::<_, _, MAX>")]`.
#[doc(hidden)]
pub fn bounded<R: Read, T: BorshDeserialize, const MAX: usize>(reader: &mut R) -> io::Result<Vec<T>> {
    (0..read_len(reader, MAX)?).map(|_| T::deserialize_reader(reader)).collect()
}

/// [`bounded`] for a byte string, in one read.
#[doc(hidden)]
pub fn bounded_bytes<R: Read, const MAX: usize>(reader: &mut R) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; read_len(reader, MAX)?];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn read_len<R: Read>(reader: &mut R, limit: usize) -> io::Result<usize> {
    match u32::deserialize_reader(reader)? as usize {
        len if len <= limit => Ok(len),
        len => Err(invalid(format!("a length of {len} is over the limit of {limit}"))),
    }
}

/// The error for a decoder to return when its input breaks a rule.
#[doc(hidden)]
pub fn invalid(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.into())
}

/// An integer in as few bytes as it needs (LEB128). Only the shortest form decodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Varint(pub u64);

impl BorshSerialize for Varint {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        let mut rest = self.0;
        while rest >= 0x80 {
            writer.write_all(&[rest as u8 | 0x80])?;
            rest >>= 7;
        }
        writer.write_all(&[rest as u8])
    }
}

impl BorshDeserialize for Varint {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = u8::deserialize_reader(reader)?;
            if (shift > 0 && byte == 0) || (shift == 63 && byte > 1) {
                break;
            }
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(Self(value));
            }
        }
        Err(invalid("an integer is padded or over 64 bits"))
    }
}
