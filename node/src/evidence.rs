//! Validators that this node has seen sign twice. Each has a file, `evidence/KEY.log`, with CometBFT's reports.
//!
//! Evidence goes into no block, and CometBFT forgets it within two, so these files are all that is left of it.

use std::{fs, path::PathBuf};

use tamandua_os::files::{self, FileError};
use tamandua_primitives::{Hash, PublicKey};

use crate::Home;

/// Whoever goes on signing twice cannot fill the disk.
const MAX_FILE_BYTES: usize = 64 << 10;

pub(crate) fn save(home: &Home, key: PublicKey, report: &str) -> Result<(), FileError> {
    let path = home.evidence().join(format!("{key}.log"));
    let reports = format!("{}{report}\n", fs::read_to_string(&path).unwrap_or_default());
    if reports.len() > MAX_FILE_BYTES && path.exists() {
        return Ok(());
    }
    tracing::error!("the validator {key} has signed twice in one round: see {}", path.display());
    files::write_atomic(path, reports)
}

/// The keys that have a file.
pub(crate) fn accused(home: &Home) -> Vec<PublicKey> {
    let key =
        |path: PathBuf| path.file_stem()?.to_str()?.parse::<Hash>().ok().map(|bytes| PublicKey(bytes.0));
    files::entries(&home.evidence()).into_iter().flatten().filter_map(key).collect()
}
