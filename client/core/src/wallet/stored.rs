//! The wallet's own files, and those that it exchanges, each of which is a JSON object with `kind` and `format`.

use std::{io::ErrorKind, path::Path};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::WalletError;
use crate::Files;
use crate::stored::{HEADER_BYTES, decode, encode};

const DOMAIN: &str = "tamandua/wallet/file";
/// Of the files that it exchanges.
const FORMAT: u32 = 1;

pub(super) fn damaged(path: &Path, reason: impl ToString) -> WalletError {
    WalletError::Damaged { path: path.to_owned(), reason: reason.to_string() }
}

pub(super) async fn write(
    files: &impl Files,
    path: &Path,
    content: &impl BorshSerialize,
) -> Result<(), WalletError> {
    Ok(files.write(path, &encode(DOMAIN, content)).await?)
}

/// The content of one of the wallet's own files, unless there is no such file.
pub(super) async fn read<T: BorshDeserialize>(
    files: &impl Files,
    path: &Path,
    limit: usize,
) -> Result<Option<T>, WalletError> {
    match files.read(path, limit + HEADER_BYTES).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => decode(DOMAIN, &bytes?, "").map(Some).map_err(|reason| damaged(path, reason)),
    }
}

pub(super) async fn export(
    files: &impl Files,
    path: &Path,
    kind: &str,
    content: &impl Serialize,
) -> Result<(), WalletError> {
    Ok(files.write(path, to_text(kind, content).as_bytes()).await?)
}

pub(super) fn to_text(kind: &str, content: &impl Serialize) -> String {
    let mut fields = json!(content);
    (fields["kind"], fields["format"]) = (json!(kind), json!(FORMAT));
    format!("{fields:#}\n")
}

pub(super) async fn import<T: DeserializeOwned>(
    files: &impl Files,
    path: &Path,
    kind: &str,
    limit: usize,
) -> Result<T, WalletError> {
    from_text(&files.read_text(path, limit).await?, path, kind)
}

/// `path` is only for messages.
pub(super) fn from_text<T: DeserializeOwned>(text: &str, path: &Path, kind: &str) -> Result<T, WalletError> {
    let other = |cause: String| damaged(path, format!("it is not a {kind}{cause}"));
    let malformed = |error: serde_json::Error| other(format!(": {error}"));
    let fields: Value = serde_json::from_str(text).map_err(malformed)?;
    if fields["kind"] != kind {
        return Err(other(String::new()));
    }
    if fields["format"] != FORMAT {
        return Err(damaged(path, format!("its format is not {FORMAT}; upgrade Tamandua")));
    }
    serde_json::from_value(fields).map_err(malformed)
}
