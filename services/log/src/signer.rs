//! An origin's key, and the last tree that it signed.
//!
//! ```text
//! logs/<hash of the origin>/key      the Ed25519 seed, as 32 bytes
//! logs/<hash of the origin>/log      the log's name
//! logs/<hash of the origin>/signed   the last checkpoint, with no cosignatures
//! ```
//!
//! The folder is the origin's and no chain's, so a chain that is reset or succeeded cannot make it sign a fork.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tamandua_client::modules::log::{Checkpoint, Note, VerifierKey};
use tamandua_client_core::modules::log::{note::MAX_NOTE_BYTES, plain_lines};
use tamandua_ledger::modules::Label;
use tamandua_os::{files, lock};
use tamandua_primitives::{Hash, PublicKey, SigningKey};
use zeroize::Zeroizing;

use crate::PublishError;

/// The one process that signs for an origin.
pub struct Signer {
    folder: PathBuf,
    log: Label,
    key: SigningKey,
    verifier_key: VerifierKey,
    _lock: File,
}

fn damaged(path: &Path, reason: impl ToString) -> PublishError {
    PublishError::Damaged { path: path.to_owned(), reason: reason.to_string() }
}

/// The checkpoint in a file, unless there is no such file.
pub fn read_note(path: &Path) -> Result<Option<Note>, PublishError> {
    match files::read_text(path, 2 * MAX_NOTE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => plain_lines(&text?).parse().map(Some).map_err(|error| damaged(path, error)),
    }
}

impl Signer {
    /// The signer of `origin` in `home`, for `log`. It makes a key if there is none.
    pub fn open(home: &Path, origin: &str, log: &Label) -> Result<Self, PublishError> {
        VerifierKey::of_log(origin, PublicKey([0; 32]))?;
        let folder =
            home.join("logs").join(format!("{:.16}", Hash::of("tamandua/log/origin", origin).to_string()));
        files::create_secret_folder(&folder)?;
        let (path, lock) =
            (folder.join("key"), lock::attempt(&folder.join("lock"))?.ok_or(PublishError::InUse)?);
        if folder.join("log").exists() {
            let bound = files::read_text(folder.join("log"), 4096)?;
            (bound == log.to_string()).then_some(()).ok_or(PublishError::OtherLog(bound))?;
        }
        if !path.exists() && !folder.join("signed").exists() {
            let mut seed = Zeroizing::new([0; 32]);
            getrandom::fill(&mut *seed).map_err(|error| damaged(&path, error))?;
            files::create_secret(&path, &seed[..])?;
        }
        let seed = Zeroizing::new(files::read_limited(&path, 32)?);
        let key = SigningKey::from_seed(
            seed[..].try_into().map_err(|_| damaged(&path, "it is not 32 bytes long"))?,
        );
        Ok(Self {
            verifier_key: VerifierKey::of_log(origin, key.public_key())?,
            key,
            folder,
            log: log.clone(),
            _lock: lock,
        })
    }

    /// Its folder, which its owner must back up.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its public key.
    pub fn verifier_key(&self) -> &VerifierKey {
        &self.verifier_key
    }

    pub(crate) fn last(&self) -> Result<Option<Note>, PublishError> {
        let path = self.folder.join("signed");
        match read_note(&path)? {
            Some(note) if !note.is_signed_by(&self.verifier_key) => {
                Err(damaged(&path, "its signature is not this key's"))
            }
            found => Ok(found),
        }
    }

    /// `tree` must extend the [`last`](Self::last).
    pub(crate) fn sign(&self, tree: Checkpoint) -> Result<Note, PublishError> {
        let note = Note::sign(self.verifier_key.name(), tree, &self.key)?;
        files::write_atomic(self.folder.join("log"), self.log.to_string())?;
        files::write_atomic(self.folder.join("signed"), note.to_string())?;
        Ok(note)
    }
}
