//! Locks between processes.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::files::{self, FileError};

fn open(path: &Path) -> Result<File, FileError> {
    path.parent().map_or(Ok(()), files::create_secret_folder)?;
    File::options().create(true).append(true).open(path).map_err(|cause| FileError::new("lock", path, cause))
}

/// Waits for a lock, which ends with the returned file or with the process.
pub fn wait(path: &Path) -> Result<File, FileError> {
    let file = open(path)?;
    file.lock().map(|()| file).map_err(|cause| FileError::new("lock", path, cause))
}

/// [`wait`] with no waiting, or `None` if another has it.
pub fn attempt(path: &Path) -> Result<Option<File>, FileError> {
    let file = open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(FileError::new("lock", path, cause)),
    }
}
