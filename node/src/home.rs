//! A node's folder.
//!
//! ```text
//! node.toml    its configuration
//! cometbft/    CometBFT's keys, signing state and blocks
//! store/       RocksDB
//! image/       a still copy of both, during a backup
//! evidence/    what it saw of validators that signed twice
//! lock         held while it runs
//! ```
//!
//! The store, `cometbft/data` and each folder in that may be a link to another disk, or have one mounted on it.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use tamandua_ledger::Genesis;
use tamandua_os::files::{self, FileError};

use crate::NodeError;

/// The paths in a node's folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

/// The sole right to a home. The system frees it when the process ends, however it does.
#[derive(Debug)]
pub struct HomeLock {
    _file: File,
}

impl Home {
    /// The home in `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// `node.toml`.
    pub fn config(&self) -> PathBuf {
        self.0.join("node.toml")
    }

    /// CometBFT's own home.
    pub fn cometbft(&self) -> PathBuf {
        self.0.join("cometbft")
    }

    /// The store's folder.
    pub fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    /// The folder of `evidence`.
    pub(crate) fn evidence(&self) -> PathBuf {
        self.0.join("evidence")
    }

    /// Where a restore gathers the store's files. It is there until the store is whole.
    pub fn restoring(&self) -> PathBuf {
        self.store().join(".restoring")
    }

    /// There once a sole founder has joined from a snapshot.
    pub(crate) fn joined(&self) -> PathBuf {
        self.cometbft().join("joined")
    }

    /// Makes a stopped validator forget its blocks, so that `[node.join]` takes effect again. Its keys and its
    /// record of what it has signed stay, and its store stays until a verified snapshot replaces it.
    pub fn forget_blocks(&self, _: &HomeLock) -> Result<(), FileError> {
        std::fs::remove_file(self.joined()).ok();
        let data = self.cometbft().join("data");
        ["blockstore.db", "state.db", "evidence.db", "cs.wal"]
            .iter()
            .try_for_each(|name| files::empty(&data.join(name)))
    }

    /// Takes the home for this process. The folder must exist.
    pub fn lock(&self) -> Result<HomeLock, NodeError> {
        let path = self.0.join("lock");
        let file = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(|e| FileError::new("open", &path, e))?;
        match file.try_lock() {
            Ok(()) => Ok(HomeLock { _file: file }),
            Err(TryLockError::WouldBlock) => Err(NodeError::HomeInUse(self.0.clone())),
            Err(TryLockError::Error(cause)) => Err(FileError::new("lock", &path, cause).into()),
        }
    }
}

/// Reads a `genesis.json`.
pub fn read_genesis(path: &Path) -> Result<Genesis, NodeError> {
    Genesis::from_json(&files::read_text(path, Genesis::MAX_BYTES)?)
        .map_err(|error| NodeError::Genesis { path: path.to_owned(), error })
}
