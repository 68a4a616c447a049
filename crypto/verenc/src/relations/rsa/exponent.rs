//! An RSA private key: (uᵉ)ᵈ = u, for bases u that are hashed from the public key.
//!
//! The group's order is secret, so d is shared over the integers, with shares 128 bits longer than the modulus.
//! The offset is their sum less d. Each party broadcasts every uᵉ to its share.

use std::sync::OnceLock;

use crypto_bigint::{BoxedUint, ConcatenatingMul, Resize, modular::BoxedMontyForm};
use rsa::traits::PrivateKeyParts;
use zeroize::Zeroizing;

use super::{factor, powers::Powers};
use crate::frame::{Inferred, Lengths, Opened, Relation};
use crate::keys::{Inner, Ring};
use crate::protocol::{Candidate, Run};
use crate::xof::Stream;
use crate::{Error, RsaPublicKey, Secret};

/// The proof pins d only modulo the bases' orders. A prime ℓ of the group's exponent is missing from them all
/// with probability ℓ⁻⁴, and [`factor`] makes up for the small ones.
const BASES: usize = 4;
const HIDING_BYTES: usize = 16;

pub(crate) struct Exponent {
    ring: Ring,
    bases: Vec<BoxedMontyForm>,
    /// Of each base to the e. Recovery has no use for them.
    powers: OnceLock<Vec<Powers>>,
}

impl Exponent {
    pub(crate) fn new(key: &RsaPublicKey) -> Result<Self, Error> {
        let ring = key.ring()?;
        Ok(Self { bases: ring.bases().take(BASES).collect(), ring, powers: OnceLock::new() })
    }

    fn share_len(&self) -> usize {
        self.ring.len() + HIDING_BYTES
    }

    /// One more byte holds the sum of 256 shares.
    fn sum_len(&self) -> usize {
        self.share_len() + 1
    }

    fn integer(&self, bytes: &[u8]) -> BoxedUint {
        BoxedUint::from_be_slice_truncated(bytes, 8 * self.sum_len() as u32)
    }

    fn encode(&self, integer: &BoxedUint) -> Vec<u8> {
        let bytes = Zeroizing::new(integer.to_be_bytes());
        bytes[bytes.len() - self.sum_len()..].to_vec()
    }

    fn sum(&self, shares: &[BoxedUint]) -> Zeroizing<BoxedUint> {
        let mut sum = Zeroizing::new(self.integer(&[]));
        shares.iter().for_each(|share| sum.wrapping_add_assign(share));
        sum
    }

    fn raise(&self, exponent: &BoxedUint) -> impl Iterator<Item = BoxedMontyForm> {
        let table = |base| Powers::new(&self.ring.raise(base), self.sum_len());
        let powers = self.powers.get_or_init(|| self.bases.iter().map(table).collect());
        powers.iter().map(|powers| powers.raise(exponent))
    }
}

/// `None` if it is negative.
fn difference(a: &BoxedUint, b: &BoxedUint) -> Option<BoxedUint> {
    let (difference, is_negative) = a.underflowing_sub(b);
    (!bool::from(is_negative)).then_some(difference)
}

impl Relation for Exponent {
    type Witness = Zeroizing<BoxedUint>;
    type Share = BoxedUint;

    fn lengths(&self) -> Lengths {
        Lengths::seeded(self.sum_len(), self.sum_len())
    }

    fn witness(&self, secret: &Secret) -> Option<Self::Witness> {
        let Inner::Rsa(key) = &secret.0 else { return None };
        key.d().try_resize(8 * self.sum_len() as u32).map(Zeroizing::new)
    }

    fn share(&self, mut tape: Stream) -> BoxedUint {
        self.integer(&tape.bytes(self.share_len()))
    }

    fn offsets(&self, witness: &Self::Witness, shares: &[BoxedUint]) -> Option<Vec<u8>> {
        Some(self.encode(&difference(&self.sum(shares), witness)?))
    }

    fn broadcasts(&self, shares: &[BoxedUint]) -> Vec<u8> {
        shares.iter().flat_map(|share| self.raise(share)).flat_map(|power| self.ring.encode(&power)).collect()
    }

    /// The remainder is the hidden share less d. An honest one is negative with probability 2⁻¹²⁸.
    fn infer(&self, opened: &Opened<'_, BoxedUint>) -> Option<Inferred> {
        let remainder = difference(&self.integer(opened.offsets), &self.sum(&opened.shares))?;
        let hidden = self.raise(&remainder).zip(&self.bases).map(|(power, base)| power.mul(base));
        let broadcast = hidden.flat_map(|power| self.ring.encode(&power)).collect();
        Some(Inferred { broadcast, remainder: self.encode(&remainder) })
    }

    fn open(&self, run: &Run, body: &[u8], pad: Stream) -> Candidate {
        let (share, remainder) = self.unmask(run, body, pad)?;
        let (remainder, e) = (self.integer(remainder), BoxedUint::from(self.ring.key().exponent));
        let times_e = |d: BoxedUint| Zeroizing::new(Zeroizing::new(d).concatenating_mul(&e));
        // |ed − 1|. A prover may pass with a negative d, and it serves as well.
        let multiple = Zeroizing::new(match difference(&remainder, &share) {
            Some(negated) => times_e(negated).wrapping_add(BoxedUint::one()),
            None => times_e(share.wrapping_sub(&remainder)).wrapping_sub(BoxedUint::one()),
        });
        let is_sound = self.bases.iter().all(|base| base.pow(&multiple) == self.ring.one());
        is_sound.then(|| factor(&self.ring, &multiple).ok_or(Error::NotTwoPrimes))
    }
}
