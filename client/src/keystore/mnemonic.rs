//! BIP-39 recovery phrases, in English.

use std::fmt;

use tamandua_client_core::keys::{self, MnemonicError};
use tamandua_primitives::SigningKey;
use zeroize::Zeroizing;

/// A recovery phrase. It is wiped when dropped, and `Debug` does not show it.
pub struct Mnemonic(keys::Mnemonic);

impl Mnemonic {
    /// A new phrase of 24 words.
    ///
    /// # Panics
    /// If the operating system has no randomness to give.
    pub fn generate() -> Self {
        let mut entropy = Zeroizing::new([0; 32]);
        getrandom::fill(&mut *entropy).expect("the operating system gives randomness");
        Self(keys::Mnemonic::of_entropy(&entropy))
    }

    /// Reads a phrase as people write it down: in any case, on one line or many, numbered or not.
    pub fn parse(text: &str) -> Result<Self, MnemonicError> {
        keys::Mnemonic::parse(text).map(Self)
    }

    /// The words, with one space between them.
    pub fn phrase(&self) -> Zeroizing<String> {
        self.0.phrase()
    }

    /// The BIP-39 seed under a BIP-39 passphrase, which has nothing to do with the keystore's.
    #[doc(hidden)]
    pub fn seed(&self, passphrase: &str) -> Zeroizing<[u8; 64]> {
        self.0.seed(passphrase)
    }

    /// The wallet's key: SLIP-10 at `m/44'/1'/0'/0'/0'`, with an empty BIP-39 passphrase.
    pub fn signing_key(&self) -> SigningKey {
        self.0.signing_key()
    }
}

impl fmt::Debug for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
