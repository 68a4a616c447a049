//! Opening a store, with every write that it has acknowledged or not at all.

use std::{fs, path::Path};

use rocksdb::{ColumnFamilyDescriptor, DBRecoveryMode};

use super::mark::{self, Mark};
use super::tuning::{MIB, Tuning};
use super::{Database, MAIN, RocksStore, failure, log};
use crate::StoreError;

const READ_ONLY_CACHE_BYTES: usize = 16 * MIB;

impl RocksStore {
    /// Opens the store in `path`, or creates it.
    ///
    /// It keeps `cache_bytes` of blocks and indexes in memory, and about half as much of recent writes (from 2 to
    /// 64 MiB).
    pub fn open(path: impl AsRef<Path>, cache_bytes: usize) -> Result<Self, StoreError> {
        let path = path.as_ref();
        let marked = Mark::read(path);
        // Opening for writing deletes the log, so a damaged one must be found first.
        if Self::exists(path) && (marked.is_some() || log::find_trap(path).is_some()) {
            Self::open_read_only(path)?;
        }
        let open = || {
            let tuning = Tuning::new(cache_bytes)?;
            let mut options = recovering(&tuning, marked);
            options.create_if_missing(true);
            Ok((Database::open_cf_descriptors(&options, path, families(&tuning, path)?)?, tuning))
        };
        let (database, tuning) = open().map_err(|error: rocksdb::Error| {
            // RocksDB has no code for this: the first phrase is another process's lock, the second our own.
            let locked =
                ["While lock file", "lock hold by"].iter().any(|words| error.as_ref().contains(words));
            if locked { StoreError::Locked(path.to_owned()) } else { failure(path, error) }
        })?;
        let mark =
            Mark::start(path, database.latest_sequence_number()).map_err(|error| failure(path, error))?;
        Ok(Self { database, tuning, mark: Some(mark) })
    }

    /// Opens an existing store as it is now, without its lock. Writes fail.
    ///
    /// A node may be running on it meanwhile. Its later writes are not seen, and a read fails if the node
    /// has compacted away a file that was not yet open here.
    pub fn open_read_only(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let path = path.as_ref();
        // A node that is running may retire a log between two reads here, which looks like a loss.
        Self::read_whole(path).or_else(|_| Self::read_whole(path))
    }

    fn read_whole(path: &Path) -> Result<Self, StoreError> {
        if let Some((log, place)) = log::find_trap(path) {
            let cut = format!("truncate -s {place} {}", log.display());
            return Err(failure(
                path,
                format!("its log is damaged. Restore a backup, or begin with `{cut}`"),
            ));
        }
        let marked = Mark::read(path);
        let open = || {
            let tuning = Tuning::new(READ_ONLY_CACHE_BYTES)?;
            let (options, families) = (recovering(&tuning, marked), families(&tuning, path)?);
            Ok((Database::open_cf_descriptors_read_only(&options, path, families, false)?, tuning))
        };
        let (database, tuning) = open().map_err(|error: rocksdb::Error| failure(path, error))?;
        match marked.unwrap_or(0).saturating_sub(database.latest_sequence_number()) {
            0 => Ok(Self { database, tuning, mark: None }),
            lost => Err(failure(
                path,
                format!(
                    "its log is damaged, and opening it would drop {lost} rows that were acknowledged. Restore a \
                     backup. To go on without them, as a node can, run `echo 0 > {}`",
                    path.join(mark::FILE).display()
                ),
            )),
        }
    }

    /// Whether `path` has anything of a store. One whose creation was cut short has no data, and counts as none.
    pub fn exists(path: &Path) -> bool {
        let mut files = fs::read_dir(path).into_iter().flatten().flatten().map(|file| file.path());
        files.any(|file| {
            file.ends_with("CURRENT") || file.extension().is_some_and(|kind| kind == "sst" || kind == "log")
        })
    }
}

/// With a mark, the log is read as far as it is sound. With none, only a record that ends early is forgiven.
fn recovering(tuning: &Tuning, marked: Option<u64>) -> rocksdb::Options {
    let mut options = tuning.main();
    options.set_wal_recovery_mode(match marked {
        Some(_) => DBRecoveryMode::PointInTime,
        None => DBRecoveryMode::TolerateCorruptedTailRecords,
    });
    options
}

/// The families of the store in `path`, or of a new one.
fn families(tuning: &Tuning, path: &Path) -> Result<Vec<ColumnFamilyDescriptor>, rocksdb::Error> {
    let names = match path.join("CURRENT").exists() {
        true => Database::list_cf(&tuning.main(), path)?,
        false => vec![MAIN.to_owned()],
    };
    let family = |name: String| {
        let options = if name == MAIN { tuning.main() } else { tuning.apart() };
        ColumnFamilyDescriptor::new(name, options)
    };
    Ok(names.into_iter().map(family).collect())
}
