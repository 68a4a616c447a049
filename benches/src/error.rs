//! Why a benchmark gave no figure.

use tamandua_error::{Code, Coded};
use tamandua_primitives::codec::DecodeError;

/// Why a benchmark gave no figure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is out of range.
    #[error("the number of {what} must be from {} to {}, not {given}", range.start(), range.end())]
    OutOfRange {
        /// What it counts.
        what: &'static str,
        /// What it may be.
        range: std::ops::RangeInclusive<usize>,
        /// What it is.
        given: usize,
    },
    /// The table has no such rows.
    #[error("there is no group of rows named {0:?}")]
    UnknownGroup(String),
    /// The threads did not start.
    #[error("cannot start the threads: {0}")]
    Pool(#[from] rayon::ThreadPoolBuildError),
    /// What was timed gave a wrong result.
    #[error("the benchmark's result is wrong: {0}")]
    Wrong(&'static str),
    /// The dictionary refused the workload.
    #[error("the dictionary refused the workload: {0}")]
    Dictionary(#[from] tamandua_dictionary::Error),
    /// A witness or a refill did not decode.
    #[error("the workload does not decode: {0}")]
    Decode(#[from] DecodeError),
    /// A file could not be used.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A node, or a network of them, failed.
    #[error("{0}")]
    Node(String),
    /// Another program failed, or printed no figures.
    #[error("{program}: {reason}")]
    Program {
        /// Its path.
        program: String,
        /// What went wrong.
        reason: String,
    },
}

impl Coded for Error {
    fn error_code(&self) -> Code {
        match self {
            Self::OutOfRange { .. } | Self::UnknownGroup(..) => Code::BAD_INPUT,
            Self::Pool(..)
            | Self::Wrong(..)
            | Self::Dictionary(..)
            | Self::Decode(..)
            | Self::Io(..)
            | Self::Node(..)
            | Self::Program { .. } => Code::FAILED,
        }
    }
}

pub(crate) fn node(error: impl std::fmt::Display) -> Error {
    Error::Node(error.to_string())
}

/// Fails with `otherwise` unless a check of a result `holds`.
pub(crate) fn ensure(holds: bool, otherwise: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::Wrong(otherwise))
}
