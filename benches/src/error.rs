//! Why a benchmark gave no figure.

use tamandua_primitives::codec::DecodeError;

use crate::dictionary::{MAX_KEYS, MAX_THREADS, MIN_KEYS};

/// Why a benchmark gave no figure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The number of keys is out of range.
    #[error("the number of keys must be from {MIN_KEYS} to {MAX_KEYS}, not {0}")]
    Keys(usize),
    /// The number of threads is out of range.
    #[error("the number of threads must be from 1 to {MAX_THREADS}, not {0}")]
    Threads(usize),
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

pub(crate) fn node(error: impl std::fmt::Display) -> Error {
    Error::Node(error.to_string())
}

/// Fails with `otherwise` unless a check of a result `holds`.
pub(crate) fn ensure(holds: bool, otherwise: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::Wrong(otherwise))
}
