//! The kinds of key.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};

/// A kind of secret. As text it is a phrase, such as "an Ed25519 key".
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Kind {
    /// It can be backed up, and can receive.
    Ed25519,
    /// It can be backed up, and can receive.
    P256,
    /// It can be backed up, and can receive.
    Secp256k1,
    /// It can be backed up, and can receive.
    Rsa,
    /// It can only receive.
    MlKem512,
    /// It can only receive.
    MlKem768,
    /// It can only receive.
    MlKem1024,
    /// It can only be backed up.
    Aes128,
    /// It can only be backed up.
    RsaPlaintext,
    /// It can only be backed up.
    P384,
    /// It can only be backed up.
    X25519,
    /// It can only be backed up.
    Aes256,
}

impl Kind {
    /// One word for scripts, such as `ed25519`.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Ed25519 => ("ed25519", "an Ed25519 key"),
            Self::P256 => ("p256", "a P-256 key"),
            Self::Secp256k1 => ("secp256k1", "a secp256k1 key"),
            Self::Rsa => ("rsa", "an RSA key"),
            Self::MlKem512 => ("ml-kem-512", "an ML-KEM-512 key"),
            Self::MlKem768 => ("ml-kem-768", "an ML-KEM-768 key"),
            Self::MlKem1024 => ("ml-kem-1024", "an ML-KEM-1024 key"),
            Self::Aes128 => ("aes128", "an AES-128 key"),
            Self::RsaPlaintext => ("rsa-plaintext", "an RSA plaintext"),
            Self::P384 => ("p384", "a P-384 key"),
            Self::X25519 => ("x25519", "an X25519 key"),
            Self::Aes256 => ("aes256", "an AES-256 key"),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.words().1)
    }
}
