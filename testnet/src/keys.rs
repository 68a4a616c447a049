//! A testnet's keys. They are the same everywhere, so they must never hold anything of value.

use std::path::Path;

pub use tamandua_archive::test_key;
use tamandua_client::{Wallet, keystore::KeystoreError};
use tamandua_primitives::{Hash, SigningKey};

/// The keys that a testnet's wallet starts with.
pub(crate) const TEST_KEYS: [&str; 3] = ["alice", "bob", "carol"];

/// The key of one of the `--accounts` other accounts.
pub fn account_key(number: u64) -> SigningKey {
    SigningKey::from_seed(&account_seed(number))
}

pub(crate) fn account_seed(number: u64) -> [u8; 32] {
    Hash::of("tamandua/testnet/account", &number).0
}

/// Puts `key` into the wallet in `dir`, unless that has a key of this name.
pub(crate) fn keep_key(dir: &Path, name: &str, key: &SigningKey) -> Result<(), KeystoreError> {
    match Wallet::keystore(dir).add(name, key, None) {
        Ok(_) | Err(KeystoreError::Exists(_)) => Ok(()),
        Err(error) => Err(error),
    }
}
