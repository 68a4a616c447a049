//! From an attribute to its bits.

use crate::Error;
use crate::group::Expander;

/// NR-plain or NR-hashed, with the paper's n.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scheme {
    is_hashed: bool,
    bytes: u8,
}

impl Scheme {
    pub(super) const MAX_BITS: usize = 256;

    /// NR-plain: an attribute is exactly `bits` bits, from 8 to 64.
    pub fn plain(bits: usize) -> Result<Self, Error> {
        Self::new(false, bits)
    }

    /// NR-hashed: an attribute is any bytes, hashed to `bits` bits, from 128 to 256. Someone who chooses
    /// attributes finds two with one key in 2^(bits/2) tries.
    pub fn hashed(bits: usize) -> Result<Self, Error> {
        Self::new(true, bits)
    }

    pub(super) fn new(is_hashed: bool, bits: usize) -> Result<Self, Error> {
        let allowed = if is_hashed { 128..=Self::MAX_BITS } else { 8..=64 };
        let is_valid = allowed.contains(&bits) && bits.is_multiple_of(8);
        is_valid.then_some(Self { is_hashed, bytes: (bits / 8) as u8 }).ok_or(Error::Scheme)
    }

    /// Whether attributes are hashed.
    pub fn is_hashed(self) -> bool {
        self.is_hashed
    }

    /// The paper's n.
    pub fn bits(self) -> usize {
        8 * usize::from(self.bytes)
    }

    pub(super) fn header(self) -> [u8; 3] {
        [1, self.is_hashed.into(), self.bytes]
    }

    /// The places of the set bits, most significant first.
    pub(super) fn set_bits(self, attribute: &[u8]) -> Result<Vec<usize>, Error> {
        let (expected, found) = (usize::from(self.bytes), attribute.len());
        let hash;
        let bytes = if self.is_hashed {
            hash = Expander::new().bytes(attribute).finish(b"tamandua/credentials/key/attribute");
            &hash[..expected]
        } else if found == expected {
            attribute
        } else {
            return Err(Error::AttributeLength { expected, found });
        };
        Ok((0..self.bits()).filter(|place| bytes[place / 8] & (0x80 >> (place % 8)) != 0).collect())
    }
}
