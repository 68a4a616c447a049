//! Ed25519 under ZIP-215's rules, so that a batch accepts exactly what single checks accept.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::{EdwardsPoint, Scalar, scalar::clamp_integer};
use ed25519_zebra::{VerificationKey, VerificationKeyBytes, batch};
use rand_chacha::{ChaCha20Rng, rand_core::SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha512};
use zeroize::Zeroizing;

use crate::{Hash, Hasher};

/// Below this a batch's fixed costs outweigh another core.
const MIN_BATCH: usize = 64;

/// A public key's bytes. Whether they are a point is found out when a signature is checked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(BorshSerialize, BorshDeserialize, Serialize, Deserialize)]
pub struct PublicKey(#[serde(with = "hex")] pub [u8; 32]);

impl PublicKey {
    /// Whether this key signed `message`.
    pub fn verify(&self, message: &[u8], signature: &Signature) -> bool {
        VerificationKey::try_from(self.0).is_ok_and(|key| key.verify(&signature.0.into(), message).is_ok())
    }

    /// [`verify`](Self::verify), for a signature that verifiers with stricter rules must accept too.
    #[doc(hidden)]
    pub fn verify_for_all(&self, message: &[u8], signature: &Signature) -> bool {
        let is_plain = |bytes: &[u8; 32]| {
            let point = CompressedEdwardsY(*bytes).decompress();
            point.is_some_and(|point| {
                point.is_torsion_free() && !point.is_small_order() && point.compress().0 == *bytes
            })
        };
        is_plain(&self.0) && is_plain(&signature.0.as_chunks().0[0]) && self.verify(message, signature)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A signature's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Signature(pub [u8; 64]);

/// A secret key. It is wiped when dropped, and `Debug` shows only its public half.
#[derive(Clone)]
pub struct SigningKey {
    /// Hashing a seed gives the scalar, so a key that was made from its scalar has none.
    seed: Option<Zeroizing<[u8; 32]>>,
    scalar: Zeroizing<Scalar>,
    /// What nonces are derived from.
    prefix: Zeroizing<[u8; 32]>,
    public_key: PublicKey,
}

impl SigningKey {
    /// The key with this RFC 8032 seed.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let expanded = Zeroizing::new(<[u8; 64]>::from(Sha512::digest(seed)));
        let half = |start: usize| Zeroizing::new(std::array::from_fn(|i| expanded[start + i]));
        let scalar = Scalar::from_bytes_mod_order(clamp_integer(*half(0)));
        Self::new(Some(Zeroizing::new(*seed)), scalar, half(32))
    }

    /// The key with this signing scalar, which must be reduced and not zero. It is what escrow recovers.
    /// Its signatures differ from those that the seed gave, and verify under the same public key.
    pub fn from_scalar(bytes: &[u8; 32]) -> Option<Self> {
        let scalar = Scalar::from_canonical_bytes(*bytes).into_option().filter(|s| *s != Scalar::ZERO)?;
        Some(Self::new(None, scalar, Zeroizing::new(Hash::of("tamandua/signature/prefix", bytes).0)))
    }

    fn new(seed: Option<Zeroizing<[u8; 32]>>, scalar: Scalar, prefix: Zeroizing<[u8; 32]>) -> Self {
        let public_key = PublicKey(times_base(&scalar).compress().0);
        Self { seed, scalar: Zeroizing::new(scalar), prefix, public_key }
    }

    /// The RFC 8032 seed, unless the key was made from its scalar.
    pub fn seed(&self) -> Option<Zeroizing<[u8; 32]>> {
        self.seed.clone()
    }

    /// The signing scalar, reduced and little-endian.
    pub fn scalar(&self) -> Zeroizing<[u8; 32]> {
        Zeroizing::new(self.scalar.to_bytes())
    }

    /// The public half.
    pub fn public_key(&self) -> PublicKey {
        self.public_key
    }

    /// Signs `message` (RFC 8032 §5.1.6).
    pub fn sign(&self, message: &[u8]) -> Signature {
        let nonce = Scalar::from_hash(Sha512::new_with_prefix(self.prefix.as_slice()).chain_update(message));
        let nonce = Zeroizing::new(nonce);
        let commitment = times_base(&nonce).compress().0;
        let hashed =
            Sha512::new_with_prefix(commitment).chain_update(self.public_key.0).chain_update(message);
        let response = *nonce + Scalar::from_hash(hashed) * *self.scalar;
        Signature(ed25519_zebra::Signature::from_components(commitment, response.to_bytes()).to_bytes())
    }
}

/// In constant time either way. A page signs too seldom to be worth a table of 30 KB.
fn times_base(scalar: &Scalar) -> EdwardsPoint {
    if cfg!(target_family = "wasm") {
        ED25519_BASEPOINT_POINT * scalar
    } else {
        EdwardsPoint::mul_base(scalar)
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SigningKey({})", self.public_key())
    }
}

/// Whether every key signed its digest, checked in one batch for each core.
pub fn verify_signatures(signed: &[(PublicKey, Hash, Signature)]) -> bool {
    let batch_len = signed.len().div_ceil(rayon::current_num_threads()).max(MIN_BATCH);
    signed.par_chunks(batch_len).all(|signed| {
        let mut batch = batch::Verifier::new();
        for (key, digest, signature) in signed {
            batch.queue((VerificationKeyBytes::from(key.0), signature.0.into(), &digest.0));
        }
        // The batch's coefficients come from a hash of all of it, so a forger cannot know them in advance.
        let seed = Hasher::new("tamandua/signature/batch").value(signed).finish();
        batch.verify(ChaCha20Rng::from_seed(seed.0)).is_ok()
    })
}
