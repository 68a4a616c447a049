//! SLIP-10 key derivation for Ed25519.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha512;
use tamandua_primitives::SigningKey;
use zeroize::Zeroizing;

const HARDENED: u32 = 1 << 31;

/// The key at `path` below `seed`. Every index is hardened, since Ed25519 has no other kind of child.
pub fn derive_key(seed: &[u8], path: &[u32]) -> SigningKey {
    let mut node = Node::new(b"ed25519 seed", &[seed]);
    for index in path {
        node = Node::new(&*node.chain_code, &[&[0], &*node.key, &(index | HARDENED).to_be_bytes()]);
    }
    SigningKey::from_seed(&node.key)
}

#[derive(Default)]
struct Node {
    key: Zeroizing<[u8; 32]>,
    chain_code: Zeroizing<[u8; 32]>,
}

impl Node {
    fn new(mac_key: &[u8], parts: &[&[u8]]) -> Self {
        let mut mac = Hmac::<Sha512>::new_from_slice(mac_key).expect("HMAC takes a key of any length");
        parts.iter().for_each(|part| mac.update(part));
        let output = Zeroizing::new(<[u8; 64]>::from(mac.finalize().into_bytes()));
        let mut node = Self::default();
        node.key.copy_from_slice(&output[..32]);
        node.chain_code.copy_from_slice(&output[32..]);
        node
    }
}
