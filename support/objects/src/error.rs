//! Why a backup was not stored or fetched.

use tamandua_error::{Code, Coded, Exit, FileError};

/// Why a backup was not stored or fetched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum Error {
    #[error("{0}")]
    Input(String),
    #[error("the storage failed: {0}. Run the command again to go on from where it was")]
    Storage(String),
    #[error("there is no finished backup at {0}")]
    Empty(String),
    #[error("that is not the passphrase of these backups")]
    WrongPassphrase,
    #[error(
        "{0} is missing or damaged. Try an earlier --backup, and delete it so that the next one sends it again"
    )]
    Damaged(String),
    #[error(transparent)]
    File(#[from] FileError),
}

impl Coded for Error {
    fn error_code(&self) -> Code {
        match self {
            Self::Input(_) | Self::Empty(_) => Code::BAD_INPUT,
            Self::Storage(_) => Code::UNREACHABLE,
            Self::WrongPassphrase => Exit::Refused.code("wrong_passphrase"),
            Self::Damaged(_) | Self::File(_) => Code::FAILED,
        }
    }
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        Self::Storage(error.to_string())
    }
}
