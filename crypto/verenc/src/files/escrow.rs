//! Sealed keys and backups, as PEM.

use tamandua_primitives::codec;

use super::{KeyFileError, pem};
use crate::{Backup, Sealed};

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
