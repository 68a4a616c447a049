//! The wallet's own files, the files that it exchanges, and the locks between its processes.
//!
//! ```text
//! own file      = format u32 ‖ checksum (32) ‖ Borsh
//! exchange file = a JSON object with `kind` and `format`
//! ```

use std::fs::{self, File, TryLockError};
use std::{io, io::ErrorKind, path::Path};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tamandua_ledger::Chain;
use tamandua_primitives::{Hash, Hasher, codec};

use super::WalletError;
use crate::files::{self, FileError};

const FORMAT: u32 = 1;
const HEADER_BYTES: usize = 36;

/// Keeps apart the files of different chains, since a wallet can be connected to another and back.
pub(super) fn tag(chain: &Chain) -> String {
    hex::encode(&chain.hash.0[..8])
}

pub(super) fn damaged(path: &Path, reason: impl ToString) -> WalletError {
    WalletError::Damaged { path: path.to_owned(), reason: reason.to_string() }
}

fn checksum(content: &[u8]) -> Hash {
    Hasher::new("tamandua/wallet/file").bytes(content).finish()
}

pub(super) fn write(path: &Path, content: &impl BorshSerialize) -> Result<(), WalletError> {
    let content = codec::encode(content);
    Ok(files::write_atomic(path, [codec::encode(&(FORMAT, checksum(&content))), content].concat())?)
}

/// The content of one of the wallet's own files, unless there is no such file.
pub(super) fn read<T: BorshDeserialize>(path: &Path, limit: usize) -> Result<Option<T>, WalletError> {
    let bytes = match files::read_limited(path, limit + HEADER_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes?,
    };
    let (header, content) = bytes.split_at(HEADER_BYTES.min(bytes.len()));
    match codec::decode::<(u32, Hash)>(header, HEADER_BYTES).map_err(|error| damaged(path, error))? {
        (FORMAT, sum) if sum == checksum(content) => {
            codec::decode(content, limit).map(Some).map_err(|error| damaged(path, error))
        }
        (FORMAT, _) => Err(damaged(path, "its checksum does not match")),
        (format, _) => Err(damaged(path, format!("it has format {format}; upgrade Tamandua"))),
    }
}

pub(super) fn export(path: &Path, kind: &str, content: &impl Serialize) -> Result<(), WalletError> {
    let mut fields = json!(content);
    (fields["kind"], fields["format"]) = (json!(kind), json!(FORMAT));
    Ok(files::write_atomic(path, format!("{fields:#}\n"))?)
}

pub(super) fn import<T: DeserializeOwned>(path: &Path, kind: &str, limit: usize) -> Result<T, WalletError> {
    let other = |cause: String| damaged(path, format!("it is not a {kind}{cause}"));
    let malformed = |error: serde_json::Error| other(format!(": {error}"));
    let fields: Value = serde_json::from_str(&files::read_text(path, limit)?).map_err(malformed)?;
    if fields["kind"] != kind {
        return Err(other(String::new()));
    }
    if fields["format"] != FORMAT {
        return Err(damaged(path, format!("its format is not {FORMAT}; upgrade Tamandua")));
    }
    serde_json::from_value(fields).map_err(malformed)
}

fn lock_file(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::options().create(true).append(true).open(path)
}

/// Waits for a lock, which ends with the returned file or with the process.
pub(super) fn lock(path: &Path) -> Result<File, FileError> {
    let locked = lock_file(path).and_then(|file| file.lock().map(|()| file));
    locked.map_err(|cause| FileError::new("lock", path, cause))
}

/// [`lock`], or `None` if another has it.
pub(super) fn try_lock(path: &Path) -> Result<Option<File>, FileError> {
    let locked = lock_file(path).and_then(|file| match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(cause),
    });
    locked.map_err(|cause| FileError::new("lock", path, cause))
}
