//! RocksDB's options.

use rocksdb::{
    BlockBasedIndexType, BlockBasedOptions, Cache, DBCompressionType, LogLevel, LruCacheOptions, Options,
};
use rustix::process::{Resource, getrlimit};

pub(crate) const MIB: usize = 1 << 20;
const LARGE_VALUE_BYTES: u64 = 16 << 10;

/// The options of one database, whose column families share a cache.
pub(crate) struct Tuning {
    base: Options,
    cache: Cache,
}

impl Tuning {
    pub(crate) fn new(cache_bytes: usize) -> Result<Self, rocksdb::Error> {
        // A block that is larger than a shard of the cache is read and checksummed at every use. So there are few
        // shards, indexes and filters come in small parts, and large values are kept out of the blocks.
        let mut cache = LruCacheOptions::default();
        cache.set_capacity(cache_bytes);
        cache.set_num_shard_bits(2);

        // Preallocated logs would be most of a validator's store. The crate has no setter for this option.
        let mut base = Options::default().get_options_from_string("allow_fallocate=false")?;
        let buffer_bytes = (cache_bytes / 4).clamp(MIB, 32 * MIB);
        base.set_write_buffer_size(buffer_bytes);
        base.set_max_write_buffer_number(2);
        base.set_max_total_wal_size(2 * buffer_bytes as u64);
        base.set_max_bytes_for_level_base(8 * buffer_bytes as u64);
        base.set_max_open_files(open_files());
        // Builds of RocksDB differ in their codecs, and each must be able to read the others' files.
        base.set_compression_type(DBCompressionType::None);
        base.set_max_manifest_file_size(4 * MIB);
        base.set_log_level(LogLevel::Warn);
        base.set_max_log_file_size(MIB);
        base.set_keep_log_file_num(2);
        base.set_stats_dump_period_sec(0);
        Ok(Self { base, cache: Cache::new_lru_cache_opts(&cache) })
    }

    /// For the database, and its default family.
    pub(crate) fn main(&self) -> Options {
        let mut options = self.with_table(true);
        options.set_enable_blob_files(true);
        options.set_min_blob_size(LARGE_VALUE_BYTES);
        options.set_enable_blob_gc(true);
        options
    }

    /// For keys that are set apart. Their large values are written once, so blob files would save no copying.
    pub(crate) fn apart(&self) -> Options {
        let mut options = self.with_table(true);
        options.set_memtable_prefix_bloom_ratio(0.02);
        options.set_memtable_whole_key_filtering(true);
        options
    }

    /// For an ingested table. It lies at the bottom, where most look-ups that get so far find their key, and a
    /// filter would only be one more block to read. Its blocks are aligned, so that each is one page of the disk.
    pub(crate) fn ingested(&self) -> Result<Options, rocksdb::Error> {
        self.with_table(false).get_options_from_string("block_based_table_factory={block_align=true}")
    }

    fn with_table(&self, has_filter: bool) -> Options {
        let mut table = BlockBasedOptions::default();
        table.set_block_cache(&self.cache);
        table.set_index_type(BlockBasedIndexType::TwoLevelIndexSearch);
        table.set_cache_index_and_filter_blocks(true);
        table.set_pin_l0_filter_and_index_blocks_in_cache(true);
        if has_filter {
            table.set_partition_filters(true);
            table.set_bloom_filter(10.0, false);
        }
        let mut options = self.base.clone();
        options.set_block_based_table_factory(&table);
        options
    }
}

/// A large store must not open a table for each look-up, and sockets need descriptors too.
fn open_files() -> i32 {
    getrlimit(Resource::Nofile).current.map_or(2048, |limit| (limit / 4).clamp(128, 2048) as i32)
}
