//! The store on disk. A batch is one synced record of RocksDB's log, which recovery replays whole or drops.
//!
//! Keys that are set apart have a column family, named after the upper half of their first byte.

use std::{fs, io, ops::Bound, path::Path, sync::Arc};

use rayon::prelude::*;
use rocksdb::{
    BottommostLevelCompaction, BoundColumnFamily, ColumnFamilyDescriptor, CompactOptions, DBRecoveryMode,
    DBWithThreadMode, IngestExternalFileOptions, MultiThreaded, ReadOptions, SnapshotWithThreadMode,
    SstFileWriter, WriteBatch, WriteOptions, checkpoint::Checkpoint,
};

use crate::mark::{self, Mark};
use crate::tuning::{MIB, Tuning};
use crate::{Batch, Direction, Span, Step, Store, StoreError, log};

type Database = DBWithThreadMode<MultiThreaded>;
type Moment<'a> = SnapshotWithThreadMode<'a, Database>;
type Family<'a> = Arc<BoundColumnFamily<'a>>;

const READ_ONLY_CACHE_BYTES: usize = 16 * MIB;
/// Fewer rows are not worth a file of their own.
const MIN_INGESTED_ROWS: usize = 20_000;
const MAIN: &str = "default";
const APART: [&str; 16] =
    ["0x", "1x", "2x", "3x", "4x", "5x", "6x", "7x", "8x", "9x", "ax", "bx", "cx", "dx", "ex", "fx"];

/// A RocksDB database in a folder of its own.
pub struct RocksStore {
    database: Database,
    tuning: Tuning,
    /// None if it is open only for reading.
    mark: Option<Mark>,
}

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

    /// Makes the new folder `path` a store with all that this one holds now. Its tables are hard links.
    pub fn checkpoint(&self, path: &Path) -> Result<(), StoreError> {
        Checkpoint::new(&self.database)
            .and_then(|checkpoint| checkpoint.create_checkpoint(path))
            .map_err(|error| failure(path, error))
    }

    /// Writes out what is in memory, and drops every row that was overwritten or deleted.
    pub fn compact(&self) {
        for family in APART.iter().chain(&[MAIN]).filter_map(|name| self.database.cf_handle(name)) {
            let mut options = CompactOptions::default();
            options.set_bottommost_level_compaction(BottommostLevelCompaction::ForceOptimized);
            self.database.compact_range_cf_opt(&family, None::<&[u8]>, None::<&[u8]>, &options);
        }
    }

    fn apart(&self, half: u8) -> Option<Family<'_>> {
        self.database.cf_handle(APART[usize::from(half)])
    }

    fn family(&self, key: &[u8]) -> Family<'_> {
        let family = self.apart(half_of(key)).or_else(|| self.database.cf_handle(MAIN));
        family.expect("the default family is always open")
    }

    fn failed(&self, error: rocksdb::Error) -> StoreError {
        failure(self.database.path(), error)
    }

    /// Cuts `span` where it passes from one family to another.
    fn parts(&self, mut span: Span) -> Vec<Span> {
        let mut parts = Vec::new();
        for half in half_of(&span.lowest) + 1..16 {
            let border = vec![half << 4];
            if span.beyond.as_ref().is_some_and(|beyond| *beyond <= border) {
                break;
            }
            if self.apart(half - 1).is_some() || self.apart(half).is_some() {
                let lowest = std::mem::replace(&mut span.lowest, border.clone());
                parts.push(Span { lowest, beyond: Some(border) });
            }
        }
        parts.push(span);
        parts
    }

    /// Visits a span of one family, from `target` on if there is one. Gives the last step that it was told to take.
    fn scan_part(
        &self,
        (span, moment): (Span, Option<&Moment<'_>>),
        (direction, mut target): (Direction, Option<Vec<u8>>),
        visit: &mut dyn FnMut(&[u8], &[u8]) -> Step,
    ) -> Result<Step, StoreError> {
        let (family, mut options) = (self.family(&span.lowest), bounds(span));
        moment.into_iter().for_each(|moment| options.set_snapshot(moment));
        let mut cursor = self.database.raw_iterator_cf_opt(&family, options);
        let mut has_begun = false;
        loop {
            match (direction, &target) {
                (Direction::Forward, Some(target)) => cursor.seek(target),
                (Direction::Forward, None) if has_begun => cursor.next(),
                (Direction::Forward, None) => cursor.seek_to_first(),
                (Direction::Backward, Some(target)) => cursor.seek_for_prev(target),
                (Direction::Backward, None) if has_begun => cursor.prev(),
                (Direction::Backward, None) => cursor.seek_to_last(),
            }
            has_begun = true;
            let Some((key, value)) = cursor.item() else { break };
            target = match visit(key, value) {
                Step::Next => None,
                Step::Seek(target) => Some(target).filter(|target| direction.is_ahead(target, key)),
                Step::Stop => return Ok(Step::Stop),
            };
        }
        cursor.status().map_err(|error| self.failed(error))?;
        Ok(target.map_or(Step::Next, Step::Seek))
    }

    fn ingest_table(&self, batch: Batch) -> Result<(), StoreError> {
        if batch.len() < MIN_INGESTED_ROWS {
            return self.write(batch);
        }
        let first = &batch.changes[0].0;
        let path = self.database.path().join(format!("ingesting-{}", hex::encode(&first[..1])));
        // A crash may have left it as a second link to a table that is in use, so it is never written over.
        fs::remove_file(&path).ok();
        let ingest = || {
            let (options, mut moving) = (self.tuning.ingested()?, IngestExternalFileOptions::default());
            let mut table = SstFileWriter::create(&options);
            table.open(&path)?;
            for (key, value) in batch.changes() {
                match value {
                    Some(value) => table.put(key, value)?,
                    None => table.delete(key)?,
                }
            }
            table.finish()?;
            // RocksDB has dropped it from the kernel's cache, and the first look-ups would all wait for the disk.
            fs::File::open(&path).and_then(|mut file| io::copy(&mut file, &mut io::sink())).ok();
            moving.set_move_files(true);
            self.database.ingest_external_file_cf_opts(&self.family(first), &moving, vec![&path])
        };
        ingest().map_err(|error| self.failed(error))
    }

    fn write_synced(&self, changes: WriteBatch) -> Result<(), StoreError> {
        let mut options = WriteOptions::default();
        options.set_sync(true);
        self.database.write_opt(changes, &options).map_err(|error| self.failed(error))?;
        // The write stands even if this fails, and a mark that is behind refuses nothing.
        self.mark.iter().for_each(|mark| _ = mark.advance(|| self.database.latest_sequence_number()));
        Ok(())
    }
}

impl Store for RocksStore {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.database.get_cf(&self.family(key), key).map_err(|error| self.failed(error))
    }

    fn scan(
        &self,
        range: (Bound<&[u8]>, Bound<&[u8]>),
        direction: Direction,
        visit: &mut dyn FnMut(&[u8], &[u8]) -> Step,
    ) -> Result<(), StoreError> {
        let (mut parts, mut target) = (Span::new(range).map_or(Vec::new(), |span| self.parts(span)), None);
        if direction == Direction::Backward {
            parts.reverse();
        }
        let moment = (parts.len() > 1).then(|| self.database.snapshot());
        for part in parts {
            target = match self.scan_part((part, moment.as_ref()), (direction, target), visit)? {
                Step::Next => None,
                Step::Seek(target) => Some(target),
                Step::Stop => break,
            };
        }
        Ok(())
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        let (mut changes, mut families) = (WriteBatch::default(), [const { None }; 16]);
        for (key, value) in batch.changes() {
            let family = families[usize::from(half_of(key))].get_or_insert_with(|| self.family(key));
            match value {
                Some(value) => changes.put_cf(family, key, value),
                None => changes.delete_cf(family, key),
            }
        }
        self.write_synced(changes)
    }

    fn set_apart(&self, table: u8) -> Result<(), StoreError> {
        if self.apart(table >> 4).is_some() {
            return Ok(());
        }
        let name = APART[usize::from(table >> 4)];
        self.database.create_cf(name, &self.tuning.apart()).map_err(|error| self.failed(error))
    }

    fn ingest(&self, tables: Vec<Batch>) -> Result<(), StoreError> {
        tables.into_par_iter().try_for_each(|batch| self.ingest_table(batch))
    }

    fn clear(&self, table: u8) -> Result<(), StoreError> {
        let (family, mut changes) = (self.family(&[table]), WriteBatch::default());
        changes.delete_range_cf(&family, [table], [table + 1]);
        self.write_synced(changes)?;
        self.database.compact_range_cf(&family, Some([table]), Some([table + 1]));
        Ok(())
    }
}

fn half_of(key: &[u8]) -> u8 {
    key.first().map_or(0, |first| first >> 4)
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

/// With bounds of its own, RocksDB does not wade through deleted keys outside the range.
fn bounds(span: Span) -> ReadOptions {
    let mut options = ReadOptions::default();
    options.set_iterate_lower_bound(span.lowest);
    if let Some(beyond) = span.beyond {
        options.set_iterate_upper_bound(beyond);
    }
    options
}

fn failure(path: &Path, error: impl ToString) -> StoreError {
    StoreError::Database { path: path.to_owned(), cause: error.to_string() }
}
