//! The genesis accounts, in the file that only archives load.
//!
//! ```text
//! file    = "tamandua accounts 1\n" ‖ account…    ascending by address
//! account = address (32) ‖ balance u64
//! ```

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::{iter, path::Path};

use borsh::BorshDeserialize;
use tamandua_client::files::{self, FileError};
use tamandua_ledger::{Address, Amount};
use tamandua_primitives::codec;

const HEADER: &[u8; 20] = b"tamandua accounts 1\n";

/// Writes `accounts`, which ascend by address.
pub fn write(path: &Path, accounts: impl IntoIterator<Item = (Address, Amount)>) -> Result<(), FileError> {
    let mut bytes = HEADER.to_vec();
    accounts.into_iter().for_each(|account| bytes.extend(codec::encode(&account)));
    files::write_atomic(path, bytes)
}

/// Reads the accounts one at a time.
pub fn read(
    path: &Path,
) -> Result<impl Iterator<Item = Result<(Address, Amount), FileError>> + use<>, FileError> {
    let open = || {
        let (mut reader, mut header) = (BufReader::new(File::open(path)?), Vec::new());
        reader.by_ref().take(HEADER.len() as u64).read_to_end(&mut header)?;
        if header == HEADER {
            Ok(reader)
        } else {
            Err(io::Error::other("it is not an accounts file of format 1; it may need a newer Tamandua"))
        }
    };
    let (mut reader, path) = (open().map_err(|cause| FileError::new("read", path, cause))?, path.to_owned());
    Ok(iter::from_fn(move || {
        let is_done = reader.fill_buf().is_ok_and(<[u8]>::is_empty);
        let account = (!is_done).then(|| BorshDeserialize::deserialize_reader(&mut reader))?;
        Some(account.map_err(|cause| FileError::new("read", &path, cause)))
    }))
}
