//! The store on disk. A batch is one synced record of RocksDB's log, which recovery replays whole or drops.

use std::{ops::Bound, path::Path};

use rocksdb::{
    BlockBasedIndexType, BlockBasedOptions, Cache, DB, DBCompressionType, LogLevel, LruCacheOptions, Options,
    ReadOptions, WriteBatch, WriteOptions, checkpoint::Checkpoint,
};

use super::{Batch, Direction, Span, Step, Store, StoreError};

const MIB: usize = 1 << 20;
const LARGE_VALUE_BYTES: u64 = 16 << 10;
const READ_ONLY_CACHE_BYTES: usize = 16 * MIB;

/// Leaves room for sockets under the common limit of 256 descriptors.
const MAX_OPEN_FILES: i32 = 128;

/// A RocksDB database in a folder of its own.
pub struct RocksStore(DB);

impl RocksStore {
    /// Opens the store in `path`, or creates it.
    ///
    /// It keeps `cache_bytes` of blocks and indexes in memory, and two write buffers of a quarter of that
    /// each (from 1 to 32 MiB).
    pub fn open(path: impl AsRef<Path>, cache_bytes: usize) -> Result<Self, StoreError> {
        let path = path.as_ref();
        let open = || {
            let mut options = options(cache_bytes)?;
            options.create_if_missing(true);
            DB::open(&options, path)
        };
        open().map(Self).map_err(|error| {
            // RocksDB has no code for this: the first phrase is another process's lock, the second our own.
            let locked =
                ["While lock file", "lock hold by"].iter().any(|words| error.as_ref().contains(words));
            if locked { StoreError::Locked(path.to_owned()) } else { failure(path, error) }
        })
    }

    /// Opens an existing store as it is now, without its lock. Writes fail.
    ///
    /// A node may be running on it meanwhile. Its later writes are not seen, and a read fails if the node
    /// has compacted away a file that was not yet open here.
    pub fn open_read_only(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        options(READ_ONLY_CACHE_BYTES)
            .and_then(|options| DB::open_for_read_only(&options, &path, false))
            .map(Self)
            .map_err(|error| failure(path.as_ref(), error))
    }

    /// Whether `path` has anything of a store. One whose creation was cut short has no data, and counts as none.
    pub fn exists(path: &Path) -> bool {
        let mut files = std::fs::read_dir(path).into_iter().flatten().flatten().map(|file| file.path());
        files.any(|file| {
            file.ends_with("CURRENT") || file.extension().is_some_and(|kind| kind == "sst" || kind == "log")
        })
    }

    /// Makes the new folder `path` a store with all that this one holds now. Its tables are hard links.
    pub fn checkpoint(&self, path: &Path) -> Result<(), StoreError> {
        Checkpoint::new(&self.0)
            .and_then(|checkpoint| checkpoint.create_checkpoint(path))
            .map_err(|error| failure(path, error))
    }
}

impl Store for RocksStore {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.0.get(key).map_err(|error| failure(self.0.path(), error))
    }

    fn scan(
        &self,
        range: (Bound<&[u8]>, Bound<&[u8]>),
        direction: Direction,
        visit: &mut dyn FnMut(&[u8], &[u8]) -> Step,
    ) -> Result<(), StoreError> {
        let Some(span) = Span::new(range) else { return Ok(()) };
        let mut cursor = self.0.raw_iterator_opt(bounds(span));
        match direction {
            Direction::Forward => cursor.seek_to_first(),
            Direction::Backward => cursor.seek_to_last(),
        }
        while let Some((key, value)) = cursor.item() {
            let target = match visit(key, value) {
                Step::Next => None,
                Step::Seek(target) => Some(target).filter(|target| direction.is_ahead(target, key)),
                Step::Stop => break,
            };
            match (direction, target) {
                (Direction::Forward, None) => cursor.next(),
                (Direction::Forward, Some(target)) => cursor.seek(target),
                (Direction::Backward, None) => cursor.prev(),
                (Direction::Backward, Some(target)) => cursor.seek_for_prev(target),
            }
        }
        cursor.status().map_err(|error| failure(self.0.path(), error))
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        let mut changes = WriteBatch::default();
        for (key, value) in batch.changes {
            match value {
                Some(value) => changes.put(key, value),
                None => changes.delete(key),
            }
        }
        let mut options = WriteOptions::default();
        options.set_sync(true);
        self.0.write_opt(changes, &options).map_err(|error| failure(self.0.path(), error))
    }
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

fn options(cache_bytes: usize) -> Result<Options, rocksdb::Error> {
    let mut table = BlockBasedOptions::default();
    // A block that is larger than a shard of the cache is read and checksummed at every use. So there are few
    // shards, indexes and filters come in small parts, and large values are kept out of the blocks.
    let mut cache = LruCacheOptions::default();
    cache.set_capacity(cache_bytes);
    cache.set_num_shard_bits(2);
    table.set_block_cache(&Cache::new_lru_cache_opts(&cache));
    table.set_index_type(BlockBasedIndexType::TwoLevelIndexSearch);
    table.set_partition_filters(true);
    table.set_cache_index_and_filter_blocks(true);
    table.set_pin_l0_filter_and_index_blocks_in_cache(true);
    table.set_bloom_filter(10.0, false);

    // Preallocated logs would be most of a validator's store. The crate has no setter for this option.
    let mut options = Options::default().get_options_from_string("allow_fallocate=false")?;
    let buffer_bytes = (cache_bytes / 4).clamp(MIB, 32 * MIB);
    options.set_block_based_table_factory(&table);
    options.set_enable_blob_files(true);
    options.set_min_blob_size(LARGE_VALUE_BYTES);
    options.set_enable_blob_gc(true);
    options.set_write_buffer_size(buffer_bytes);
    options.set_max_write_buffer_number(2);
    options.set_max_total_wal_size(2 * buffer_bytes as u64);
    options.set_max_bytes_for_level_base(8 * buffer_bytes as u64);
    options.set_max_open_files(MAX_OPEN_FILES);
    // Builds of RocksDB differ in their codecs, and each must be able to read the others' files.
    options.set_compression_type(DBCompressionType::None);
    options.set_max_manifest_file_size(4 * MIB);
    options.set_log_level(LogLevel::Warn);
    options.set_max_log_file_size(MIB);
    options.set_keep_log_file_num(2);
    options.set_stats_dump_period_sec(0);
    Ok(options)
}

fn failure(path: &Path, error: rocksdb::Error) -> StoreError {
    StoreError::Database { path: path.to_owned(), cause: error.into_string() }
}
