//! Keys and backups as the contents of files.

mod encrypted;
mod error;
mod openssh;
mod pem;
mod private;
mod public;
mod write;

use pkcs8::ObjectIdentifier;
use tamandua_primitives::codec;

pub use self::error::KeyFileError;
use crate::{Backup, Sealed};

const ED25519: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.112");
const ELLIPTIC: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
const P256: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7");
const SECP256K1: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.132.0.10");
const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");
const ML_KEM_512: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.4.1");
const ML_KEM_768: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.4.2");
const ML_KEM_1024: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.4.3");

/// Its bytes are the version, the scalar and the public key.
const SCALAR: &str = "TAMANDUA ED25519 SCALAR";
const SCALAR_VERSION: u8 = 1;
const SEALED: &str = "TAMANDUA SEALED KEY";
const BACKUP: &str = "TAMANDUA KEY BACKUP";

/// What sealing or verifying writes: PEM around the canonical encoding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EscrowFile {
    /// With its proof.
    Sealed(Sealed),
    /// Compressed, with no proof.
    Backup(Backup),
}

impl EscrowFile {
    /// No such file is longer.
    pub const MAX_BYTES: usize = 2 * Sealed::MAX_PROOF_BYTES;

    /// The file's text.
    pub fn to_pem(&self) -> String {
        match self {
            Self::Sealed(sealed) => pem::encode(SEALED, &codec::encode(sealed)).to_string(),
            Self::Backup(backup) => pem::encode(BACKUP, &codec::encode(backup)).to_string(),
        }
    }

    /// Reads what [`to_pem`](Self::to_pem) wrote.
    pub fn from_pem(file: &[u8]) -> Result<Self, KeyFileError> {
        let block = pem::find(file, |label| [SEALED, BACKUP].contains(&label))?;
        let block = block.ok_or(KeyFileError::Unrecognised("a sealed key or a key backup"))?;
        let file = match block.label {
            SEALED => codec::decode(&block.bytes, Self::MAX_BYTES).map(Self::Sealed),
            _ => codec::decode(&block.bytes, Self::MAX_BYTES).map(Self::Backup),
        };
        Ok(file.map_err(crate::Error::from)?)
    }
}
