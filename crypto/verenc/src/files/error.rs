//! What can be wrong with a file.

/// Why a file could not be read. No message holds any of its bytes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyFileError {
    /// It is in no known format.
    #[error("it is not {0}")]
    Unrecognised(&'static str),
    /// It starts as a known format, and then breaks its rules.
    #[error("it is damaged: {0}")]
    Damaged(&'static str),
    /// It is sound, but holds something that cannot be used.
    #[error("{0}")]
    Unsupported(&'static str),
    /// It holds more than one key.
    #[error("it holds several keys; give a file with one")]
    Several,
    /// A private key was wanted.
    #[error("it is a public key, and the private one is needed")]
    Public,
    /// It is encrypted, and no passphrase was given.
    #[error("it is encrypted; give its passphrase")]
    PassphraseNeeded,
    /// The passphrase does not open it.
    #[error("the passphrase is wrong")]
    WrongPassphrase,
    /// What it holds breaks a rule.
    #[error(transparent)]
    Invalid(#[from] crate::Error),
}

pub(super) const OTHER_ALGORITHM: KeyFileError = KeyFileError::Unsupported(
    "its algorithm is none of Ed25519, X25519, P-256, P-384, secp256k1, RSA and ML-KEM; DSA and DH keys cannot be backed up",
);
pub(super) const OTHER_CURVE: KeyFileError =
    KeyFileError::Unsupported("its curve is none of P-256 (prime256v1), P-384 and secp256k1");
pub(super) const MALFORMED: KeyFileError = KeyFileError::Damaged("the key in it is malformed");

pub(super) fn malformed<E>(_: E) -> KeyFileError {
    MALFORMED
}
