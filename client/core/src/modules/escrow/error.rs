//! What can go wrong with escrow.

use std::path::PathBuf;

use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::escrow::{DepositId, OfflineOnly};
use tamandua_verenc::KeyFileError;

use crate::ClientError;
use tamandua_error::{Code, Coded, Exit, FileError};

/// Why a key could not be kept, deposited or recovered. No message holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum EscrowError {
    #[error("no receiver is registered as `{0}`; `escrow list` shows those there are")]
    NoSuchReceiver(Label),
    #[error("there is no deposit {0}; `escrow list` shows those there are")]
    NoSuchDeposit(DepositId),
    #[error(
        "this home has no receiver's key named `{0}`; `escrow keygen` makes one, and `escrow import` takes one"
    )]
    NoSuchKey(Label),
    #[error("this home already has a receiver's key named `{0}`; choose another name")]
    KeyExists(Label),
    #[error("the passphrase is empty; give a real one, or store the key without")]
    EmptyPassphrase,
    #[error("cannot use {}: {cause}", path.display())]
    KeyFile { path: PathBuf, cause: KeyFileError },
    #[error("{0}. `escrow seal` writes it to a file")]
    OfflineOnly(OfflineOnly),
    #[error("the system has no randomness to give: {0}")]
    Randomness(std::io::Error),
    #[error(transparent)]
    Encryption(#[from] tamandua_verenc::Error),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    File(#[from] FileError),
}

impl Coded for EscrowError {
    fn error_code(&self) -> Code {
        match self {
            Self::KeyFile { cause: KeyFileError::WrongPassphrase, .. } => Code::WRONG_PASSPHRASE,
            Self::Encryption(error) => error.error_code(),
            Self::Client(error) => error.error_code(),
            Self::File(error) => error.error_code(),
            Self::NoSuchReceiver(..) => Exit::Refused.code("no_such_receiver"),
            Self::NoSuchDeposit(..) => Exit::Refused.code("no_such_deposit"),
            Self::NoSuchKey(..) => Exit::Usage.code("unknown_key"),
            Self::KeyExists(..) => Exit::Refused.code("key_exists"),
            Self::OfflineOnly(..) => Exit::Refused.code("offline_only"),
            Self::Randomness(..) => Code::FAILED,
            Self::EmptyPassphrase | Self::KeyFile { .. } => Code::BAD_INPUT,
        }
    }
}
