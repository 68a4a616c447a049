//! The secrets that VRF keys, salts and accounts' ids are derived from.
//!
//! Each period's is drawn afresh, so one that leaks says nothing of later periods (§5). They are files, because a
//! database keeps what it has deleted until some later compaction.

use std::{fs, path::PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::modules::directory::{Set, State};
use tamandua_os::files::{self, FileError};
use zeroize::Zeroizing;

use crate::{Folder, ServiceError};

/// Which secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) enum Lifetime {
    Persistent,
    Period(u64),
}

impl Lifetime {
    pub(crate) fn of(set: Set, period: u64) -> Self {
        if set.is_persistent() { Self::Persistent } else { Self::Period(period) }
    }

    /// Those that it takes to answer from `state`.
    pub(crate) fn all_of(state: &State) -> impl Iterator<Item = Self> {
        let previous = state.previous.map(|previous| Self::Period(previous.number));
        [Self::Persistent, Self::Period(state.period)].into_iter().chain(previous)
    }
}

pub(crate) struct Secrets(PathBuf);

impl Secrets {
    pub(crate) fn of(folder: &Folder) -> Self {
        Self(folder.path().join("secrets"))
    }

    pub(crate) fn get(&self, lifetime: Lifetime) -> Result<Zeroizing<[u8; 32]>, ServiceError> {
        let bytes = Zeroizing::new(files::read_limited(self.path(lifetime), 32)?);
        let cut_short = |_| ServiceError::damaged(format!("{} is cut short", self.path(lifetime).display()));
        bytes.as_slice().try_into().map(Zeroizing::new).map_err(cut_short)
    }

    pub(crate) fn set(&self, lifetime: Lifetime, secret: &[u8; 32]) -> Result<(), ServiceError> {
        Ok(files::write_secret(self.path(lifetime), secret)?)
    }

    /// The periods that have one.
    pub(crate) fn periods(&self) -> Result<Vec<u64>, ServiceError> {
        let files = fs::read_dir(&self.0).map_err(|cause| FileError::new("read", &self.0, cause))?;
        Ok(files
            .flatten()
            .filter_map(|file| file.file_name().to_str()?.strip_prefix("period-")?.parse().ok())
            .collect())
    }

    pub(super) fn forget_before(&self, period: u64) -> Result<(), ServiceError> {
        for path in self
            .periods()?
            .into_iter()
            .filter(|&old| old < period)
            .map(|old| self.path(Lifetime::Period(old)))
        {
            fs::remove_file(&path).map_err(|cause| FileError::new("delete", path, cause))?;
        }
        Ok(())
    }

    fn path(&self, lifetime: Lifetime) -> PathBuf {
        match lifetime {
            Lifetime::Persistent => self.0.join("persistent"),
            Lifetime::Period(period) => self.0.join(format!("period-{period}")),
        }
    }
}
