//! The receivers' encryptions, each as a key encapsulation whose randomness the caller fixes.
//!
//! A capsule's secret is hashed into a pad. Added to a scalar, the pad gives hashed ElGamal, or its analogue
//! for the other two; so all three let a verifier add to a plaintext, which compression needs.

pub(crate) mod elgamal;
pub(crate) mod lattice;
mod oaep;

use curve25519_dalek::EdwardsPoint;
use zeroize::Zeroizing;

use self::{elgamal::ElGamal, oaep::Oaep};
use crate::curve::Timing;
use crate::keys::Inner;
use crate::{Error, PublicKey, Secret};

pub(crate) type Coins = Zeroizing<[u8; 32]>;
pub(crate) type Shared = Zeroizing<[u8; 32]>;

/// A receiver's key, ready to encrypt to. For an honestly made key, no choice of coins gives a capsule that
/// decapsulates to another secret: that is what makes a ciphertext a commitment.
pub(crate) trait Kem: Sync {
    /// A capsule and its secret for each of `coins`.
    fn encapsulate(&self, coins: &[Coins]) -> Vec<(Vec<u8>, Shared)>;

    /// Whether bytes of the right length are a canonical capsule.
    fn is_capsule(&self, bytes: &[u8]) -> bool;
}

impl PublicKey {
    /// Checks that secrets can be sealed to this key.
    pub fn check_receiver(&self) -> Result<(), Error> {
        self.kem(Timing::Constant, 0).map(drop)
    }

    /// The length of the part of an entry that is encrypted to this key.
    pub(crate) fn capsule_len(&self) -> usize {
        match self {
            Self::Ed25519(point) | Self::X25519(point) => point.len(),
            Self::P384(point) => point.len(),
            Self::P256(point) | Self::Secp256k1(point) => point.len(),
            Self::Rsa(key) => key.modulus.len(),
            Self::MlKem512(_) => 768,
            Self::MlKem768(_) => 1088,
            Self::MlKem1024(_) => 1568,
        }
    }

    /// `uses` is about how many capsules will be made.
    pub(crate) fn kem(&self, timing: Timing, uses: usize) -> Result<Box<dyn Kem>, Error> {
        Ok(match self {
            Self::Ed25519(point) => Box::new(ElGamal::<EdwardsPoint>::new(point, timing, uses)?),
            Self::P256(point) => Box::new(ElGamal::<p256::ProjectivePoint>::new(point, timing, uses)?),
            Self::Secp256k1(point) => Box::new(ElGamal::<k256::ProjectivePoint>::new(point, timing, uses)?),
            Self::Rsa(key) => Box::new(Oaep::new(key)?),
            Self::MlKem512(key) => lattice::ml_kem_512::kem(&key[..])?,
            Self::MlKem768(key) => lattice::ml_kem_768::kem(&key[..])?,
            Self::MlKem1024(key) => lattice::ml_kem_1024::kem(&key[..])?,
            Self::P384(_) | Self::X25519(_) => {
                return Err(Error::Unable { kind: self.kind(), action: "receive" });
            }
        })
    }
}

impl Secret {
    pub(crate) fn decapsulate(&self, capsule: &[u8]) -> Option<Shared> {
        match &self.0 {
            Inner::Ed25519(scalar, _) => elgamal::decapsulate::<EdwardsPoint>(scalar, capsule),
            Inner::P256(scalar) => elgamal::decapsulate::<p256::ProjectivePoint>(scalar, capsule),
            Inner::Secp256k1(scalar) => elgamal::decapsulate::<k256::ProjectivePoint>(scalar, capsule),
            Inner::Rsa(key) => oaep::decapsulate(key, capsule, &mut self.rng("blinding", capsule)),
            Inner::MlKem512(seed) => lattice::ml_kem_512::decapsulate(seed, capsule),
            Inner::MlKem768(seed) => lattice::ml_kem_768::decapsulate(seed, capsule),
            Inner::MlKem1024(seed) => lattice::ml_kem_1024::decapsulate(seed, capsule),
            Inner::Aes128(_)
            | Inner::Aes256(_)
            | Inner::RsaPlaintext(..)
            | Inner::P384(_)
            | Inner::X25519(_) => None,
        }
    }
}
