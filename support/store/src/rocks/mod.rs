//! The store on disk. A batch is one synced record of RocksDB's log, which recovery replays whole or drops.
//!
//! Keys that are set apart have a column family, named after the upper half of their first byte.

mod link;
mod log;
mod mark;
mod open;
mod tuning;

use std::{fs, io, ops::Bound, path::Path, sync::Arc};

use rayon::prelude::*;
use rocksdb::{
    BottommostLevelCompaction, BoundColumnFamily, CompactOptions, DBWithThreadMode,
    IngestExternalFileOptions, MultiThreaded, ReadOptions, SnapshotWithThreadMode, SstFileWriter, WriteBatch,
    WriteOptions, checkpoint::Checkpoint,
};

use self::{mark::Mark, tuning::Tuning};
use crate::{Batch, Direction, Span, Step, Store, StoreError};

type Database = DBWithThreadMode<MultiThreaded>;
type Moment<'a> = SnapshotWithThreadMode<'a, Database>;
type Family<'a> = Arc<BoundColumnFamily<'a>>;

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

    fn clear_range(&self, lowest: &[u8], beyond: &[u8]) -> Result<(), StoreError> {
        let (range, mut changes, mut parts) =
            ((Bound::Included(lowest), Bound::Excluded(beyond)), WriteBatch::default(), Vec::new());
        // A range's tombstone slows reads until it is compacted away, so none is written for nothing.
        self.scan(range, Direction::Forward, &mut |_, _| {
            parts = Span::new(range).map_or(Vec::new(), |span| self.parts(span));
            Step::Stop
        })?;
        let ends = || {
            parts.iter().map(|part| {
                (self.family(&part.lowest), &part.lowest[..], part.beyond.as_deref().unwrap_or(beyond))
            })
        };
        ends().for_each(|(family, lowest, beyond)| changes.delete_range_cf(&family, lowest, beyond));
        if !changes.is_empty() {
            self.write_synced(changes)?;
        }
        // Frees the files that lie wholly inside. This call includes its upper bound, so it is given one that is below.
        for (family, lowest, beyond) in ends() {
            let Some(place) = beyond.iter().rposition(|&byte| byte > 0) else { continue };
            let below = [&beyond[..place], &[beyond[place] - 1], &[u8::MAX; 8]].concat();
            self.database
                .delete_file_in_range_cf(&family, lowest, &below[..])
                .map_err(|error| self.failed(error))?;
        }
        Ok(())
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
