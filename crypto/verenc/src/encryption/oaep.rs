//! RSA-OAEP (RFC 8017 §7.1, SHA-256, no label) of a 32-byte secret.
//!
//! Validators must agree on every capsule, so the encoding is written out here and does not depend on how a
//! library reads its generator. Decryption is the library's.

use rand_chacha::ChaCha20Rng;
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::{Coins, Kem, Shared};
use crate::keys::Ring;
use crate::xof::{Xof, xor_into};
use crate::{Error, RsaPublicKey};

const MIN_BITS: u32 = 2048;
const HASH_LEN: usize = 32;

pub(super) struct Oaep(Ring);

impl Oaep {
    pub(super) fn new(key: &RsaPublicKey) -> Result<Self, Error> {
        let ring = key.ring()?;
        if ring.bits() < MIN_BITS {
            return Err(Error::InvalidKey("a receiver's RSA key has at least 2,048 bits"));
        }
        Ok(Self(ring))
    }

    fn encrypt(&self, message: &[u8; 32], seed: &[u8; HASH_LEN]) -> Vec<u8> {
        let mut encoded = Zeroizing::new(vec![0; self.0.len()]);
        let (masked_seed, block) = encoded[1..].split_at_mut(HASH_LEN);
        let start = block.len() - message.len();
        block[..HASH_LEN].copy_from_slice(&Sha256::digest([]));
        block[start - 1] = 1;
        block[start..].copy_from_slice(message);
        masked_seed.copy_from_slice(seed);
        mask(block, masked_seed);
        mask(masked_seed, block);
        let element = Zeroizing::new(self.0.decode(&encoded).expect("its first byte is zero"));
        self.0.encode(&self.0.raise(&element))
    }
}

/// MGF1.
fn mask(target: &mut [u8], seed: &[u8]) {
    for (counter, chunk) in (0u32..).zip(target.chunks_mut(HASH_LEN)) {
        xor_into(chunk, &Sha256::new_with_prefix(seed).chain_update(counter.to_be_bytes()).finalize());
    }
}

impl Kem for Oaep {
    fn encapsulate(&self, coins: &[Coins]) -> Vec<(Vec<u8>, Shared)> {
        let encapsulate = |coins| {
            let mut stream = Xof::new("oaep").put(coins).stream();
            let shared = Shared::new(stream.array());
            (self.encrypt(&shared, &Zeroizing::new(stream.array())), shared)
        };
        coins.iter().map(encapsulate).collect()
    }

    fn is_capsule(&self, bytes: &[u8]) -> bool {
        self.0.decode(bytes).is_some()
    }
}

pub(super) fn decapsulate(key: &rsa::PrivateKey, capsule: &[u8], rng: &mut ChaCha20Rng) -> Option<Shared> {
    let message = Zeroizing::new(key.oaep_decrypt_with_rng::<Sha256, _>(rng, capsule).ok()?);
    Some(Shared::new(message.as_slice().try_into().ok()?))
}
