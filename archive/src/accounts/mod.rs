//! The genesis accounts, in the file that only archives load.
//!
//! ```text
//! file    = "tamandua accounts 1\n" ‖ account…    ascending by address
//! account = address (32) ‖ balance u64
//! ```

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::{iter, path::Path};

use borsh::BorshDeserialize;
use tamandua_ledger::{Address, Amount, Genesis, GenesisSpec};
use tamandua_os::files::{self, FileError};
use tamandua_os::progress;

use crate::ArchiveError;

const HEADER: &[u8; 20] = b"tamandua accounts 1\n";
const ACCOUNT_BYTES: u64 = 40;
const ACCOUNTS_PER_REPORT: u64 = 1 << 16;

/// Writes `accounts`, which ascend by address, as they come. At an error among them it leaves no file.
pub fn write<E: From<FileError>>(
    path: &Path,
    accounts: impl IntoIterator<Item = Result<(Address, Amount), E>>,
) -> Result<(), E> {
    let failed = |cause| E::from(FileError::new("write", path, cause));
    files::write_atomic_with(path, |file| {
        let mut file = BufWriter::new(file);
        file.write_all(HEADER).map_err(failed)?;
        for account in accounts {
            borsh::to_writer(&mut file, &account?).map_err(failed)?;
        }
        file.flush().map_err(failed)
    })
}

/// The genesis of the accounts in `path`.
pub fn commit(path: &Path, spec: GenesisSpec) -> Result<Genesis, ArchiveError> {
    let bytes = path.metadata().map_err(|cause| FileError::new("read", path, cause))?.len();
    let (total, mut unreadable) = (bytes / ACCOUNT_BYTES, None);
    let accounts = read(path)?.zip(1..).map_while(|(account, done)| {
        report("committing to the accounts", done, total);
        account.map_err(|error| unreadable = Some(error)).ok()
    });
    let genesis = Genesis::new(spec, accounts);
    unreadable.map_or(Ok(genesis?), |error| Err(error.into()))
}

fn report(task: &str, done: u64, total: u64) {
    if done.is_multiple_of(ACCOUNTS_PER_REPORT) || done == total {
        progress::report(task, done, total);
    }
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
