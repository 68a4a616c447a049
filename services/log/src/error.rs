//! Why nothing new was published.

use std::path::PathBuf;

use tamandua_client::modules::log::{InvalidNote, LogError};
use tamandua_error::{Code, Coded, Exit, FileError, HttpError};

/// Why nothing new was published.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum PublishError {
    #[error("another process is publishing under that origin")]
    InUse,
    #[error("{} was not signed by this origin's key in this home; give another --out, or bring back that key", .0.display())]
    Foreign(PathBuf),
    #[error("that origin is the log `{0}`'s; each log needs its own")]
    OtherLog(String),
    #[error("{} cannot be used: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("leaf {0} has 65,536 bytes, which protocol 1 allowed and C2SP's tiles cannot hold")]
    LongLeaf(u64),
    #[error(
        "the witness {witness} has cosigned another tree of this origin, of {size} leaves, and refuses this one"
    )]
    Contradicted { witness: String, size: u64 },
    #[error("{0}")]
    Witness(String),
    #[error("{cosigned} of the {quorum} witnesses needed have cosigned, so the checkpoint is not published\n  {}", faults.join("\n  "))]
    NoQuorum { cosigned: usize, quorum: usize, faults: Vec<String> },
    #[error(transparent)]
    Note(#[from] InvalidNote),
    #[error(transparent)]
    Log(#[from] LogError),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(transparent)]
    File(#[from] FileError),
}

impl Coded for PublishError {
    fn error_code(&self) -> Code {
        match self {
            Self::InUse => Code::HOME_IN_USE,
            Self::Foreign(_) | Self::OtherLog(_) | Self::Note(_) | Self::Http(HttpError::BadUrl(_)) => {
                Code::BAD_INPUT
            }
            Self::Damaged { .. } | Self::File(_) => Code::FAILED,
            Self::LongLeaf(_) => Exit::Refused.code("leaf_too_long"),
            Self::Witness(_) | Self::Http(_) => Code::REFUSED,
            Self::Contradicted { .. } => Exit::Unproven.code("inconsistent"),
            Self::NoQuorum { .. } => Exit::Refused.code("no_quorum"),
            Self::Log(error) => error.error_code(),
        }
    }
}
