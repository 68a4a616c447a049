//! A copy of a store that another process may be writing to, which shares its tables.

use std::ffi::OsString;
use std::{fs, io, path::Path};

use super::{RocksStore, mark};
use crate::StoreError;

const ATTEMPTS: usize = 10;

impl RocksStore {
    /// Makes `target`, on the same disk, what a crash would have left of the store in `source`.
    pub fn link(source: &Path, target: &Path) -> Result<(), StoreError> {
        let linked =
            (1..ATTEMPTS).fold(attempt(source, target), |last, _| last.or_else(|_| attempt(source, target)));
        linked.map_err(|error| StoreError::Database { path: source.to_owned(), cause: error.to_string() })
    }
}

/// Files go only after the manifest has grown, so if it stood still the copy has all that it names.
fn attempt(source: &Path, target: &Path) -> io::Result<()> {
    let manifest = || {
        let name = fs::read_to_string(source.join("CURRENT"))?;
        io::Result::Ok((source.join(name.trim()).metadata()?.len(), name))
    };
    fs::remove_dir_all(target).ok();
    fs::create_dir_all(target)?;
    let before = manifest()?;
    // First, so that it is not ahead of the log.
    fs::copy(source.join(mark::FILE), target.join(mark::FILE)).ok();
    let names: Vec<OsString> =
        fs::read_dir(source)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<_>>()?;
    for name in names.iter().filter_map(|name| name.to_str()) {
        let (from, to) = (source.join(name), target.join(name));
        if name.ends_with(".sst") || name.ends_with(".blob") {
            fs::hard_link(&from, &to).or_else(|_| fs::copy(from, to).map(drop))?;
        } else if name.ends_with(".log") || ["CURRENT", before.1.trim()].contains(&name) {
            fs::copy(from, to)?;
        }
    }
    (manifest()? == before).then_some(()).ok_or_else(|| io::Error::other("it changes too fast to be copied"))
}
