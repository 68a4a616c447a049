//! A bundler's signature around an item. The engine tells a mempool no sender, so this is how an archive shows that
//! an item is from someone whose earlier ones were good.
//!
//! ```text
//! sealed = 0xff ‖ bundler (32) ‖ height u64 ‖ count u64 ‖ signature (64) ‖ item
//! ```
//!
//! It exists only between mempools: a proposer takes it off. It vouches for nothing, and the item is checked in full.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::Height;
use tamandua_ledger::limits::MAX_ITEM_BYTES;
use tamandua_primitives::{Hash, PublicKey, Signature, SigningKey, codec};

/// No item starts with this.
const TAG: u8 = 0xff;

/// Rises with each of a bundler's seals, also across restarts.
pub(super) type Serial = (Height, u64);

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct Seal {
    pub(super) bundler: PublicKey,
    pub(super) serial: Serial,
    signature: Signature,
}

impl Seal {
    /// Whether its bundler made it, on `chain`, for the item whose hash is `item`.
    pub(super) fn is_true(&self, chain: Hash, item: Hash) -> bool {
        self.bundler.verify(&digest(chain, self.serial, item).0, &self.signature)
    }
}

fn digest(chain: Hash, serial: Serial, item: Hash) -> Hash {
    Hash::of("tamandua/seal", &(chain, serial, item))
}

/// The seal of any bytes, if they have one, and what is inside.
pub(super) fn open(bytes: &[u8]) -> (Option<Seal>, &[u8]) {
    let [TAG, rest @ ..] = bytes else { return (None, bytes) };
    let mut rest = rest;
    Seal::deserialize(&mut rest).map_or((None, bytes), |seal| (Some(seal), rest))
}

pub(in crate::replica) struct Sealer {
    key: SigningKey,
    count: u64,
}

impl Sealer {
    pub(super) fn new(key: SigningKey) -> Self {
        Self { key, count: 0 }
    }

    /// Seals `item`, whose hash is `hash`, unless that would make it too long for the engine.
    pub(super) fn seal(&mut self, (chain, height): (Hash, Height), item: Vec<u8>, hash: Hash) -> Vec<u8> {
        self.count += 1;
        let (bundler, serial) = (self.key.public_key(), (height, self.count));
        let signature = self.key.sign(&digest(chain, serial, hash).0);
        let seal = codec::encode(&(TAG, Seal { bundler, serial, signature }));
        if seal.len() + item.len() > MAX_ITEM_BYTES { item } else { [seal, item].concat() }
    }
}
