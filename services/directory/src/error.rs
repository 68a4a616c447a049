//! Why a service did not start, or stopped.

use std::path::PathBuf;

use tamandua_client::modules::directory::DirectoryError;
use tamandua_client::{ClientError, WalletError};
use tamandua_error::{Code, Coded, Exit};
use tamandua_ledger::{Address, Failure};
use tamandua_os::files::FileError;
use tamandua_store::StoreError;

/// Why a service did not start, or stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum ServiceError {
    #[error("{} holds no directory: run `directory create` or `directory restore`", .0.display())]
    Missing(PathBuf),
    #[error("{}: {reason}", path.display())]
    Config { path: PathBuf, reason: String },
    #[error("{0}")]
    Input(String),
    #[error("the directory's store is damaged: {0}; restore a backup")]
    Damaged(String),
    #[error(
        "the chain is at epoch {chain}, and this store ends at epoch {written}: restore from the mirror, or from a \
         replica's backup. If a thief published those epochs, see `directory adopt`"
    )]
    Behind { written: u64, chain: u64 },
    #[error(
        "epoch {0} does not match this store: a second operator has run, or one was restored. A replica must delete \
         its store, and copy afresh; for an operator, see `directory adopt`"
    )]
    Diverged(u64),
    #[error("the directory's operator is {0}, and this key is another")]
    NotTheOperator(Address),
    #[error("the validators refused epoch {epoch}: {failure}")]
    Refused { epoch: u64, failure: Failure },
    #[error("the operator no longer has what follows this replica's store: delete {} to copy it afresh", .0.display())]
    LeftBehind(PathBuf),
    #[error(
        "losing one disk would end this directory. Give --mirror with a folder on another disk or s3://BUCKET/PREFIX, or \
         accept that with --one-disk"
    )]
    OneDisk,
    #[error("the mirror: {0}")]
    Mirror(#[from] tamandua_objects::Error),
    #[error("the system failed: {0}")]
    System(String),
    #[error(transparent)]
    Set(#[from] tamandua_ozks::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Http(#[from] tamandua_http::HttpError),
    #[error(transparent)]
    Directory(#[from] DirectoryError),
    #[error(transparent)]
    Wallet(#[from] WalletError),
}

impl Coded for ServiceError {
    fn error_code(&self) -> Code {
        match self {
            Self::Store(StoreError::Locked(_)) => Code::HOME_IN_USE,
            Self::Directory(error) => error.error_code(),
            Self::Wallet(error) => error.error_code(),
            Self::File(error) => error.error_code(),
            Self::Mirror(error) => error.error_code(),
            Self::OneDisk => Exit::Usage.code("one_disk"),
            Self::Missing(..) | Self::Config { .. } | Self::Input(..) => Code::BAD_INPUT,
            Self::Behind { .. } | Self::LeftBehind(..) => Exit::Refused.code("behind"),
            Self::Damaged(..)
            | Self::Diverged(..)
            | Self::NotTheOperator(..)
            | Self::Refused { .. }
            | Self::System(..)
            | Self::Set(..)
            | Self::Store(..)
            | Self::Http(..) => Code::FAILED,
        }
    }
}

impl ServiceError {
    /// Whether it is the network's, the chain's or the mirror's, so that trying again may help.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(self, Self::Directory(_) | Self::Wallet(_) | Self::Mirror(_))
    }

    pub(crate) fn damaged(reason: impl std::fmt::Display) -> Self {
        Self::Damaged(reason.to_string())
    }
}

impl From<ClientError> for ServiceError {
    fn from(error: ClientError) -> Self {
        Self::Wallet(error.into())
    }
}
