//! Why a service did not start, or a store or a backup could not be used.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use tamandua_client::modules::telemetry::TelemetryError;
use tamandua_client::{ClientError, WalletError};
use tamandua_error::{Code, Coded};
use tamandua_http::HttpError;
use tamandua_ledger::modules::Label;
use tamandua_ledger::{Address, Failure};
use tamandua_os::files::FileError;
use tamandua_store::StoreError;

/// What went wrong on the tenant's side.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum Error {
    #[error("{} cannot be used: {reason}", path.display())]
    Unusable { path: PathBuf, reason: String },
    #[error(
        "the secrets here are not those of the tenant `{0}` on chain; restore its backup, or remove them if the name is another's"
    )]
    WrongSecret(Label),
    #[error(
        "the tenant `{name}` does not list {account} as one of its {role}s; add it with `telemetry update`"
    )]
    NotListed { name: Label, account: Address, role: &'static str },
    #[error("the relay cannot start: {0}")]
    Relay(String),
    #[error("the passphrase does not open the backup")]
    WrongPassphrase,
    #[error("the passphrase is empty")]
    EmptyPassphrase,
    #[error("the transaction failed: {0}")]
    Failed(Failure),
    #[error("the transaction expired before it reached a block")]
    Expired,
    #[error("the system has no randomness to give: {0}")]
    Randomness(#[from] getrandom::Error),
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(transparent)]
    Wallet(#[from] WalletError),
    #[error(transparent)]
    Telemetry(#[from] TelemetryError),
}

impl Coded for Error {
    fn error_code(&self) -> Code {
        match self {
            Self::Store(StoreError::Locked(_)) => Code::HOME_IN_USE,
            Self::Http(HttpError::Listen { .. }) => Code::PORT_TAKEN,
            Self::Telemetry(error) => error.error_code(),
            Self::Wallet(error) => error.error_code(),
            Self::File(error) => error.error_code(),
            Self::Unusable { .. } | Self::Relay(..) | Self::EmptyPassphrase => Code::BAD_INPUT,
            Self::WrongPassphrase => Code::WRONG_PASSPHRASE,
            Self::WrongSecret(..)
            | Self::NotListed { .. }
            | Self::Failed(..)
            | Self::Expired
            | Self::Randomness(..)
            | Self::Thread(..)
            | Self::Store(..)
            | Self::Http(..) => Code::FAILED,
        }
    }
}

impl Error {
    pub(crate) fn unusable(path: impl AsRef<Path>, reason: impl fmt::Display) -> Self {
        Self::Unusable { path: path.as_ref().to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn other_format(path: &Path, format: impl fmt::Display) -> Self {
        Self::unusable(path, format!("it has format {format}; upgrade Tamandua"))
    }

    pub(crate) fn bad_row(what: &str) -> Self {
        Self::unusable("the store", format!("{what} in it cannot be read; it may need a newer Tamandua"))
    }
}

impl From<ClientError> for Error {
    fn from(error: ClientError) -> Self {
        Self::Wallet(error.into())
    }
}
