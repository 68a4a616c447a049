//! ristretto255, and RFC 9380's ways into it with SHA-512.

use std::fmt;

use curve25519_dalek::ristretto::CompressedRistretto;
use curve25519_dalek::{RistrettoPoint, Scalar};
use rand::CryptoRng;
use sha2::{Digest, Sha512};
use zeroize::Zeroizing;

use crate::Error;

/// A ristretto255 element other than the identity: a public key, or a blinded or evaluated input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element {
    pub(crate) point: RistrettoPoint,
    /// Kept, since every element is hashed and compressing costs an inversion.
    bytes: [u8; 32],
}

impl Element {
    /// Decodes the canonical encoding.
    pub fn from_bytes(bytes: &[u8; 32]) -> Result<Self, Error> {
        let point = CompressedRistretto(*bytes).decompress().filter(|_| *bytes != [0; 32]);
        point.map(|point| Self { point, bytes: *bytes }).ok_or(Error::Element)
    }

    /// The canonical encoding.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.bytes
    }

    pub(crate) fn new(point: RistrettoPoint) -> Self {
        Self { point, bytes: point.compress().0 }
    }

    /// Twice each of `halves`. Doubles can be compressed with one inversion for them all, so callers halve
    /// their scalars.
    pub(crate) fn doubles(halves: &[RistrettoPoint]) -> Vec<Self> {
        let compressed = RistrettoPoint::double_and_compress_batch(halves);
        halves
            .iter()
            .zip(compressed)
            .map(|(half, bytes)| Self { point: half + half, bytes: bytes.0 })
            .collect()
    }
}

impl fmt::Debug for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// `expand_message_xmd` (RFC 9380 §5.3.1) to 64 bytes, of a message that is given in parts.
pub(crate) struct Expander(Sha512);

impl Expander {
    pub(crate) fn new() -> Self {
        Self(Sha512::new_with_prefix([0; 128]))
    }

    pub(crate) fn bytes(self, bytes: &[u8]) -> Self {
        Self(self.0.chain_update(bytes))
    }

    /// Adds `bytes` after their length in two bytes, which callers have seen to fit.
    pub(crate) fn framed(self, bytes: &[u8]) -> Self {
        self.bytes(&(bytes.len() as u16).to_be_bytes()).bytes(bytes)
    }

    pub(crate) fn finish(self, domain: &[u8]) -> Zeroizing<[u8; 64]> {
        let tagged = |hash: Sha512| {
            Zeroizing::new(<[u8; 64]>::from(
                hash.chain_update(domain).chain_update([domain.len() as u8]).finalize(),
            ))
        };
        let first = tagged(self.0.chain_update([0, 64, 0]));
        tagged(Sha512::new_with_prefix(first.as_slice()).chain_update([1]))
    }

    pub(crate) fn scalar(self, domain: &[u8]) -> Scalar {
        Scalar::from_bytes_mod_order_wide(&self.finish(domain))
    }

    pub(crate) fn point(self, domain: &[u8]) -> RistrettoPoint {
        RistrettoPoint::from_uniform_bytes(&self.finish(domain))
    }
}

pub(crate) fn random_bytes(rng: &mut dyn CryptoRng) -> Zeroizing<[u8; 64]> {
    let mut bytes = Zeroizing::new([0; 64]);
    rng.fill_bytes(bytes.as_mut_slice());
    bytes
}

/// It is zero with a chance of 2⁻²⁵².
pub(crate) fn random_scalar(rng: &mut dyn CryptoRng) -> Scalar {
    Scalar::from_bytes_mod_order_wide(&random_bytes(rng))
}

/// The scalar with this canonical encoding.
pub(crate) fn scalar(bytes: &[u8]) -> Option<Scalar> {
    Scalar::from_canonical_bytes(bytes.try_into().ok()?).into()
}
