//! Backups of files in S3-compatible storage, or in a folder.
//!
//! ```text
//! PREFIX/repository.json   the format, and the key under its passphrase
//! PREFIX/pieces/HASH       up to 8 MiB of a file, named by its content
//! PREFIX/backups/TIME      a backup's manifest: its label, and the pieces of each file
//! PREFIX/records/NUMBER    a change that came after a backup
//! ```
//!
//! A piece that is there is never sent again, so a backup sends only what has changed, and one that was cut short goes
//! on where it was. The manifest comes last. A prefix has one writer at a time.

mod bucket;
mod error;
mod fetch;
mod manifest;
mod records;
mod save;
mod seal;

use object_store::ObjectStore;
use std::sync::Arc;

use self::bucket::Bucket;
pub use self::error::Error;
pub use self::manifest::Backup;
pub use self::save::Saved;
use self::seal::{Header, Seal};

const HEADER: &str = "repository.json";
const PIECE_BYTES: usize = 8 << 20;

/// Whether `place` is meant for [`Place::of_url`], and is no path.
pub fn is_url(place: &str) -> bool {
    place.trim().get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("s3://"))
}

/// Storage that may hold a repository.
pub struct Place(Bucket);

impl Place {
    /// `s3://BUCKET/PREFIX`, at the endpoint and with the credentials in the `AWS_` variables.
    pub fn of_url(url: &str) -> Result<Self, Error> {
        Bucket::of_url(url).map(Self)
    }

    /// A folder that exists. Each write to it is synced.
    pub fn of_folder(folder: &std::path::Path) -> Result<Self, Error> {
        Bucket::of_folder(folder).map(Self)
    }

    /// Whether a repository is there.
    pub fn has_repository(&self) -> Result<bool, Error> {
        Ok(self.0.get(HEADER, Header::MAX_BYTES)?.is_some())
    }

    /// A prefix in any store.
    pub fn new(store: Arc<dyn ObjectStore>, prefix: &str) -> Result<Self, Error> {
        Bucket::new(store, prefix, prefix).map(Self)
    }

    /// The repository there, or a new one. It is encrypted if and only if there is a `passphrase`.
    pub fn open_or_create(self, passphrase: Option<&str>) -> Result<Repository, Error> {
        let seal = match self.0.get(HEADER, Header::MAX_BYTES)? {
            Some(header) => Header::read(&header)?.unlock(passphrase)?,
            // A new key would leave them unreadable for good.
            None if !self.0.list(manifest::BACKUPS)?.is_empty() => {
                return Err(Error::Input(format!(
                    "{} has backups, and has lost its {HEADER}: put that back, or give another prefix",
                    self.0.url
                )));
            }
            None => {
                let (seal, header) = Seal::generate(passphrase)?;
                self.0.put(HEADER, header.to_bytes())?;
                seal
            }
        };
        Ok(Repository { bucket: self.0, seal })
    }

    /// The repository there. With a `passphrase` it must be encrypted, or the storage could swap in one of its own.
    pub fn open(self, passphrase: Option<&str>) -> Result<Repository, Error> {
        let header =
            self.0.get(HEADER, Header::MAX_BYTES)?.ok_or_else(|| Error::Empty(self.0.url.clone()))?;
        Ok(Repository { seal: Header::read(&header)?.unlock(passphrase)?, bucket: self.0 })
    }
}

/// The backups of one thing.
pub struct Repository {
    bucket: Bucket,
    seal: Seal,
}

impl Repository {
    /// Whether the storage sees only sizes and times.
    pub fn is_encrypted(&self) -> bool {
        self.seal.is_secret()
    }

    /// What was stored as `name`, unless it is missing or has been altered.
    fn read(&self, name: &str, limit: usize) -> Result<zeroize::Zeroizing<Vec<u8>>, Error> {
        let sealed = self.bucket.get(name, limit + self.seal.overhead())?;
        sealed.and_then(|sealed| self.seal.open(name, sealed)).ok_or_else(|| self.damaged(name))
    }

    fn damaged(&self, name: &str) -> Error {
        Error::Damaged(format!("{}/{name}", self.bucket.url))
    }
}
