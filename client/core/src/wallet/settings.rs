//! `connection.json` and `trust.json`. What a connection holds is the shell's affair.

use std::{io::ErrorKind, path::Path};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tamandua_primitives::Hash;
use tamandua_protocol::light::Trust;

use super::{WalletError, stored};
use crate::Files;

const FORMAT: u32 = 1;
const CONNECTION: &str = "connection.json";
const TRUST: &str = "trust.json";
const LOCK: &str = "connection.lock";
const MAX_FILE_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
struct SavedTrust {
    chain: Hash,
    trust: Trust,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// Reads the connection of the wallet in `dir`, and what it trusts.
pub async fn load<C: DeserializeOwned>(
    files: &impl Files,
    dir: &Path,
    chain_of: impl FnOnce(&C) -> Hash,
) -> Result<(C, Trust), WalletError> {
    let connection = read(files, dir, CONNECTION).await?;
    let SavedTrust { chain, trust } = read(files, dir, TRUST).await?;
    // `save` was cut short between its two files.
    if chain != chain_of(&connection) {
        return Err(WalletError::NotConnected(dir.to_owned()));
    }
    Ok((connection, trust))
}

/// Connects the wallet in `dir` to the chain with this genesis hash.
pub async fn save(
    files: &impl Files,
    dir: &Path,
    connection: &impl Serialize,
    chain: Hash,
    trust: &Trust,
) -> Result<(), WalletError> {
    let _lock = files.lock(&dir.join(LOCK)).await?;
    write(files, &dir.join(TRUST), &SavedTrust { chain, trust: trust.clone() }).await?;
    write(files, &dir.join(CONNECTION), connection).await
}

/// Saves `trust`, unless another process has saved a newer one or has gone to another chain.
pub(super) async fn advance_trust(
    files: &impl Files,
    dir: &Path,
    chain: Hash,
    trust: &Trust,
) -> Result<(), WalletError> {
    let _lock = files.lock(&dir.join(LOCK)).await?;
    match read::<SavedTrust>(files, dir, TRUST).await {
        Ok(saved) if saved.chain != chain || saved.trust.height() >= trust.height() => Ok(()),
        _ => write(files, &dir.join(TRUST), &SavedTrust { chain, trust: trust.clone() }).await,
    }
}

pub(super) async fn write(
    files: &impl Files,
    path: &Path,
    content: &impl Serialize,
) -> Result<(), WalletError> {
    let text =
        serde_json::to_string_pretty(&Versioned { format: FORMAT, content }).expect("it has a JSON form");
    Ok(files.write(path, (text + "\n").as_bytes()).await?)
}

async fn read<T: DeserializeOwned>(files: &impl Files, dir: &Path, name: &str) -> Result<T, WalletError> {
    let path = dir.join(name);
    let text = match files.read_text(&path, MAX_FILE_BYTES).await {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(WalletError::NotConnected(dir.to_owned()));
        }
        text => text?,
    };
    let invalid = |error| stored::damaged(&path, format!("{error}; run `wallet connect` again"));
    match serde_json::from_str::<Versioned<serde_json::Value>>(&text).map_err(invalid)? {
        Versioned { format: FORMAT, content } => serde_json::from_value(content).map_err(invalid),
        Versioned { format, .. } => {
            Err(stored::damaged(&path, format!("it has format {format}; upgrade Tamandua")))
        }
    }
}
