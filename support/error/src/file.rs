//! The failure of a file.

use std::io;
use std::path::{Path, PathBuf};

use crate::{Code, Coded};

/// A file that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct FileError {
    action: &'static str,
    path: PathBuf,
    cause: io::Error,
}

impl Coded for FileError {
    fn error_code(&self) -> Code {
        Code::BAD_INPUT
    }
}

impl FileError {
    /// The failure to `action` (a verb) the file at `path`.
    #[doc(hidden)]
    pub fn new(action: &'static str, path: impl AsRef<Path>, cause: io::Error) -> Self {
        Self { action, path: path.as_ref().to_owned(), cause }
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The kind of cause, such as `NotFound`, `AlreadyExists` or `FileTooLarge`.
    pub fn kind(&self) -> io::ErrorKind {
        self.cause.kind()
    }
}
