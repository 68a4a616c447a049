//! What can go wrong with a stored key.

use std::path::PathBuf;

use super::MAX_NAME_LEN;
use tamandua_error::{Code, Coded, Exit};
use tamandua_os::files::FileError;

/// Why a key could not be stored or read. No message holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KeystoreError {
    /// The name breaks the rules. It is not repeated, since it may be a secret pasted in the wrong place.
    #[error(
        "a key's name has 1 to {MAX_NAME_LEN} letters, digits, `-`, `_` or `.`, starts with a letter or \
         digit, and does not start with `tam1`, as addresses do"
    )]
    BadName,
    /// The name is taken.
    #[error("a key named `{0}` already exists; choose another name")]
    Exists(String),
    /// No key has the name.
    #[error("there is no key named `{0}`; `wallet list` shows those there are")]
    NotFound(String),
    /// An empty passphrase would look like protection and give none.
    #[error("the passphrase is empty; give a real one, or store the key without")]
    EmptyPassphrase,
    /// The key is encrypted and no passphrase was given.
    #[error("key `{0}` is encrypted; give its passphrase at the prompt or in TAMANDUA_PASSPHRASE")]
    PassphraseNeeded(String),
    /// The passphrase does not open the key.
    #[error("wrong passphrase for key `{0}`")]
    WrongPassphrase(String),
    /// The file has a version or a kind of secret that this build does not know.
    #[error("{} was written by a newer Tamandua; upgrade to use this key", .0.display())]
    Newer(PathBuf),
    /// The file is not a key file, or contradicts itself.
    #[error("{} is damaged: {reason}; restore it from a backup or its recovery phrase", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The file system failed.
    #[error(transparent)]
    File(#[from] FileError),
}

impl Coded for KeystoreError {
    fn error_code(&self) -> Code {
        match self {
            Self::BadName | Self::EmptyPassphrase | Self::PassphraseNeeded(..) => Code::BAD_INPUT,
            Self::NotFound(..) => Exit::Usage.code("unknown_key"),
            Self::Exists(..) => Exit::Refused.code("key_exists"),
            Self::WrongPassphrase(..) => Code::WRONG_PASSPHRASE,
            Self::Newer(..) | Self::Damaged { .. } | Self::File(..) => Code::FAILED,
        }
    }
}
