//! BLAKE2b-256, always under a domain tag.

use std::{fmt, io, str::FromStr};

use blake2::{Blake2b256, Digest};
use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

/// A 32-byte digest. As text it is lower-case hex.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(BorshSerialize, BorshDeserialize, Serialize, Deserialize)]
pub struct Hash(#[serde(with = "hex")] pub [u8; 32]);

impl Hash {
    /// Hashes the canonical encoding of `value` under `domain`.
    pub fn of<T: BorshSerialize + ?Sized>(domain: &str, value: &T) -> Self {
        let mut hasher = Hasher::new(domain);
        hasher.value(value);
        Self(hasher.0.finalize().into())
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Hash {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

/// An incremental hash of `domain ‖ 0x00 ‖ input`.
#[derive(Clone)]
pub struct Hasher(Blake2b256);

impl Hasher {
    /// Starts a hash. `domain` names its one use, and has no NUL byte.
    pub fn new(domain: &str) -> Self {
        Self(Blake2b256::new_with_prefix(domain).chain_update([0]))
    }

    /// Adds bytes as they are. Keeping the whole input unambiguous is up to the caller.
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.update(bytes);
        self
    }

    /// Adds the canonical encoding of `value`.
    pub fn value<T: BorshSerialize + ?Sized>(&mut self, value: &T) -> &mut Self {
        value.serialize(&mut Sink(&mut self.0)).expect("hashing cannot fail");
        self
    }

    /// The digest of all that was added so far.
    pub fn finish(&self) -> Hash {
        Hash(self.0.clone().finalize().into())
    }
}

struct Sink<'a>(&'a mut Blake2b256);

impl io::Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
