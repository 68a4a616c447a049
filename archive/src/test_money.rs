//! Keys that everybody knows, and the money that a testnet gives away with one.

use tamandua_primitives::{Hash, SigningKey};

use crate::Archive;

/// Every testnet funds it, and no wallet's balance depends on it.
pub(crate) const FAUCET: &str = "validator0";

/// The fixed key of a name. It is the same everywhere, so it must never hold anything of value.
pub fn test_key(name: &str) -> SigningKey {
    SigningKey::from_seed(&Hash::of("tamandua/testnet/key", name).0)
}

impl Archive {
    /// Has its web wallet offer test money. The page pays that itself, with a [`test_key`], so no secret is at stake.
    pub(crate) fn with_test_money(self, has_test_money: bool) -> Self {
        Self { has_test_money, ..self }
    }
}
