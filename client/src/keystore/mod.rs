//! Named signing keys on disk, and the recovery phrases that they come from.

mod error;
mod file;
mod mnemonic;

use std::{fs, io::ErrorKind, path::PathBuf};

use tamandua_primitives::{PublicKey, SigningKey};

use self::file::KeyFile;
pub use self::{error::KeystoreError, mnemonic::Mnemonic};
pub use tamandua_client_core::keys::MnemonicError;
#[doc(hidden)]
pub use tamandua_client_core::keys::derive_key;
use tamandua_os::files::{self, FileError};

const MAX_NAME_LEN: usize = 64;

/// scrypt with N = 2¹⁸ takes 256 MiB and about a second.
const DEFAULT_WORK_FACTOR: u8 = 18;

/// What is known of a key without its passphrase.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyInfo {
    /// The name that it was added under.
    pub name: String,
    /// Its public half.
    pub public_key: PublicKey,
    /// Whether unlocking it takes a passphrase.
    pub encrypted: bool,
}

/// A folder with one file a key, `NAME.json`.
#[derive(Clone, Debug)]
pub struct Keystore {
    dir: PathBuf,
    work_factor: u8,
}

impl Keystore {
    /// The keystore in `dir`, which is created with its first key.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), work_factor: DEFAULT_WORK_FACTOR }
    }

    /// Encrypts new keys with scrypt's N = 2^`log_n`, kept within what [`unlock`](Self::unlock) accepts.
    pub fn with_work_factor(self, log_n: u8) -> Self {
        Self { work_factor: log_n.clamp(1, file::MAX_WORK_FACTOR), ..self }
    }

    /// Stores `key`, encrypted if there is a passphrase. An existing key is never replaced.
    pub fn add(
        &self,
        name: &str,
        key: &SigningKey,
        passphrase: Option<&str>,
    ) -> Result<KeyInfo, KeystoreError> {
        let path = self.path(name)?;
        let file = KeyFile::seal(key, passphrase, self.work_factor)?;
        files::create_secret(path, file.encode()).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => KeystoreError::Exists(name.to_owned()),
            _ => error.into(),
        })?;
        Ok(file.info(name))
    }

    /// Every key, by name. A file that cannot be read is left out, with a warning.
    pub fn list(&self) -> Result<Vec<KeyInfo>, KeystoreError> {
        let failed = |cause| FileError::new("list", &self.dir, cause);
        let entries = match fs::read_dir(&self.dir) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(failed)?,
        };
        let mut keys = Vec::new();
        for entry in entries {
            let file_name = entry.map_err(failed)?.file_name();
            let name = file_name.to_str().and_then(|file_name| file_name.strip_suffix(".json"));
            if let Some(name) = name.filter(|name| is_valid_name(name)) {
                keys.extend(self.info(name).inspect_err(|error| tracing::warn!("{error}")));
            }
        }
        keys.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(keys)
    }

    /// Deletes a key for good.
    #[doc(hidden)]
    pub fn remove(&self, name: &str) -> Result<(), KeystoreError> {
        let path = self.path(name)?;
        Ok(fs::remove_file(&path).map_err(|cause| FileError::new("delete", &path, cause))?)
    }

    /// The public facts of one key.
    pub fn info(&self, name: &str) -> Result<KeyInfo, KeystoreError> {
        Ok(self.read(name)?.info(name))
    }

    /// The secret key. A key that is not encrypted ignores `passphrase`.
    pub fn unlock(&self, name: &str, passphrase: Option<&str>) -> Result<SigningKey, KeystoreError> {
        self.read(name)?.open(name, &self.path(name)?, passphrase)
    }

    fn read(&self, name: &str) -> Result<KeyFile, KeystoreError> {
        KeyFile::read(&self.path(name)?).map_err(|error| match error {
            KeystoreError::File(error) if error.kind() == ErrorKind::NotFound => {
                KeystoreError::NotFound(name.to_owned())
            }
            error => error,
        })
    }

    fn path(&self, name: &str) -> Result<PathBuf, KeystoreError> {
        if !is_valid_name(name) {
            return Err(KeystoreError::BadName);
        }
        Ok(self.dir.join(format!("{name}.json")))
    }
}

/// A name is never a path, a flag or an address.
fn is_valid_name(name: &str) -> bool {
    name.len() <= MAX_NAME_LEN
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && !name.to_ascii_lowercase().starts_with("tam1")
}
