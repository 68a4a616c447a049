//! Ed25519 under ZIP-215's rules, so that a batch accepts exactly what single checks accept.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use ed25519_zebra::{VerificationKey, VerificationKeyBytes, batch};
use rand_chacha::{ChaCha20Rng, rand_core::SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use zeroize::{Zeroize, Zeroizing};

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
pub struct SigningKey(ed25519_zebra::SigningKey);

impl SigningKey {
    /// The key with this RFC 8032 seed.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(ed25519_zebra::SigningKey::from_bytes(seed))
    }

    /// The RFC 8032 seed.
    pub fn seed(&self) -> Zeroizing<[u8; 32]> {
        Zeroizing::new(self.0.to_bytes())
    }

    /// The public half.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(VerificationKeyBytes::from(&self.0).into())
    }

    /// Signs `message`.
    pub fn sign(&self, message: &[u8]) -> Signature {
        Signature(self.0.sign(message).to_bytes())
    }
}

impl Drop for SigningKey {
    fn drop(&mut self) {
        self.0.zeroize();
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
