//! What one backup consists of.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tamandua_primitives::Hash;

use crate::{Error, PIECE_BYTES, Repository};

pub(crate) const BACKUPS: &str = "backups";
pub(crate) const PIECES: &str = "pieces";
/// Room for the pieces of 30 TB.
const MAX_BYTES: usize = 256 << 20;

/// One backup in a repository.
#[derive(Serialize, Deserialize)]
pub struct Backup {
    pub(crate) kind: String,
    pub(crate) label: serde_json::Value,
    pub(crate) files: BTreeMap<PathBuf, Pieces>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Pieces {
    pub(crate) bytes: u64,
    pub(crate) hashes: Vec<Hash>,
}

/// The offset and the length of each piece of a file of `bytes`.
pub(crate) fn spans(bytes: u64) -> impl Iterator<Item = (u64, usize)> {
    (0..bytes)
        .step_by(PIECE_BYTES)
        .map(move |offset| (offset, (bytes - offset).min(PIECE_BYTES as u64) as usize))
}

impl Backup {
    /// What it is a backup of.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// What it was saved with, if it is of `kind`.
    pub fn label<T: DeserializeOwned>(&self, kind: &str) -> Result<T, Error> {
        let label = T::deserialize(&self.label).ok().filter(|_| self.kind == kind);
        label.ok_or_else(|| {
            Error::Input(format!("the backup there is of the kind `{:.40}`, not `{kind}`", self.kind))
        })
    }

    /// Its files' names, none of which leads out of a folder.
    pub fn names(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    fn is_sound(&self) -> bool {
        let is_plain =
            |part| matches!(part, Component::Normal(part) if !part.as_encoded_bytes().starts_with(b"."));
        self.files.iter().all(|(name, Pieces { bytes, hashes })| {
            name.file_name().is_some()
                && name.components().all(is_plain)
                && bytes.div_ceil(PIECE_BYTES as u64) == hashes.len() as u64
        })
    }
}

impl Repository {
    /// The names of its backups, which are their times, oldest first.
    pub fn backups(&self) -> Result<Vec<String>, Error> {
        Ok(self.bucket.list(BACKUPS)?.into_keys().collect())
    }

    /// The last backup whose name begins with `name`, such as a date, or the last of all.
    pub fn find(&self, name: Option<&str>) -> Result<Backup, Error> {
        let (names, wanted) = (self.backups()?, name.unwrap_or_default().trim());
        match names.iter().rfind(|name| name.starts_with(wanted)) {
            Some(name) => self.manifest(name),
            None if names.is_empty() => Err(Error::Empty(self.bucket.url.clone())),
            None => Err(Error::Input(format!("there is no backup `{wanted}`, only {}", names.join(", ")))),
        }
    }

    pub(crate) fn manifest(&self, name: &str) -> Result<Backup, Error> {
        let name = format!("{BACKUPS}/{name}");
        let backup = serde_json::from_slice(&self.read(&name, MAX_BYTES)?).ok();
        backup.filter(Backup::is_sound).ok_or_else(|| self.damaged(&name))
    }
}
