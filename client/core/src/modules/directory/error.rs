//! Why a directory gave no verified answer.

use tamandua_ledger::modules::Label;

use crate::ClientError;
use tamandua_error::HttpError;
use tamandua_error::{Code, Coded, Exit, FileError};

/// Why a directory gave no verified answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum DirectoryError {
    #[error("the chain has no directory named `{0}`")]
    NoSuchDirectory(Label),
    #[error("the directory's answer is not to be believed: {0}")]
    Lied(#[from] Lie),
    #[error("epoch {epoch} is not what the validators should have accepted: {reason}")]
    Unaudited { epoch: u64, reason: String },
    #[error("epoch {epoch} cannot be audited, so give a later --since or an archive that holds it: {cause}")]
    Unavailable { epoch: u64, cause: ClientError },
    #[error("the directory's reply is not understood ({0}); it may run a newer Tamandua")]
    Unreadable(String),
    #[error("{0} is neither HTTPS nor this computer, so a token is not sent there")]
    Insecure(String),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("the name has changed hands since, so its account of then cannot be looked up")]
    ChangedHands,
}

impl Coded for DirectoryError {
    fn error_code(&self) -> Code {
        match self {
            Self::Lied(Lie::Stale { .. } | Lie::Rollback { .. }) => Exit::Unproven.code("stale"),
            Self::Http(HttpError::BadUrl(_)) => Code::BAD_INPUT,
            Self::Http(HttpError::Refused { status: 401, .. }) => Exit::Refused.code("unauthorized"),
            Self::Http(HttpError::Refused { status: 429, .. }) => Exit::Refused.code("rate_limited"),
            Self::Http(HttpError::Unreachable(_) | HttpError::NoAnswer(_)) => Code::UNREACHABLE,
            Self::Client(error) => error.error_code(),
            Self::File(error) => error.error_code(),
            Self::NoSuchDirectory(..) => Exit::Refused.code("no_such_directory"),
            Self::Lied(..) | Self::Unaudited { .. } | Self::Unreadable(..) => Code::BAD_PROOF,
            Self::Insecure(..) => Code::BAD_INPUT,
            Self::ChangedHands | Self::Unavailable { .. } | Self::Http(..) => Code::REFUSED,
        }
    }
}

/// What is wrong with an operator's answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum Lie {
    #[error(transparent)]
    Proof(#[from] tamandua_ozks::Error),
    #[error("it does not have the proofs that were asked for")]
    Incomplete,
    #[error("it commits to a value that is no {0}")]
    Malformed(&'static str),
    #[error("the account is open, but its list of devices or one of their keys is gone")]
    Dropped,
    #[error(
        "it is of epoch {epoch}, which was superseded {blocks} or more blocks ago; the chain is at epoch {latest}"
    )]
    Stale { epoch: u64, latest: u64, blocks: u64 },
    #[error("it is of epoch {epoch}, and this client has seen the account in epoch {seen}")]
    Rollback { epoch: u64, seen: u64 },
    #[error("it is of epoch {epoch}, and the chain has only come to epoch {latest}")]
    Unpublished { epoch: u64, latest: u64 },
    #[error("it leaves out whether the name has changed hands, in a directory where names do")]
    Outdated,
    #[error("the operator took the update, and its proof of epoch {epoch} does not show it")]
    NotApplied { epoch: u64 },
}
