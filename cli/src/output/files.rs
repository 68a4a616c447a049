//! A file that is in the way of a command's own may be the only copy of a key. These say so before any work is done.

use std::{fs::File, io::Read, path::Path};

use crate::failure::{Exit, Failure, Result};

/// Enough of a file to tell its kind by.
const START_BYTES: u64 = 16 << 10;

fn in_the_way(path: &Path, what: &str) -> Failure {
    Failure::new(
        Exit::Refused,
        "file_exists",
        format!("{} exists, and {what}; give another path", path.display()),
    )
}

/// For a command that replaces no file.
pub(crate) fn check_free(path: &Path) -> Result<()> {
    path.symlink_metadata().map_or(Ok(()), |_| Err(in_the_way(path, "is never replaced")))
}

/// For one that replaces only an empty file, or an earlier one of its own. `is_own` is shown the file's start.
pub(crate) fn check_own(path: &Path, is_own: impl FnOnce(&str) -> bool) -> Result<()> {
    let Ok(found) = path.metadata() else { return Ok(()) };
    let mut start = Vec::new();
    let is_read = found.is_file()
        && File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start)).is_ok();
    match is_read && (start.is_empty() || is_own(&encoding_rs::UTF_8.decode(&start).0)) {
        true => Ok(()),
        false => Err(in_the_way(path, "is not one that this command wrote")),
    }
}

/// Whether a CSV file's first columns are these, also after a spreadsheet has saved it again.
pub(crate) fn has_columns(start: &str, columns: &[&str]) -> bool {
    let names = start.split([',', ';', '\t', '\r', '\n']).map(|name| name.trim_matches('"'));
    names.take(columns.len()).eq(columns.iter().copied())
}
