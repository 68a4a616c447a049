//! What was last used, by its hash: VRF proofs (§6), which are good for as long as their key, and pages of trees.

use lru::LruCache;
use parking_lot::Mutex;
use tamandua_primitives::Hash;

/// So that threads seldom wait for each other.
const SHARDS: usize = 16;

pub(crate) struct Cache<T> {
    shards: [Mutex<LruCache<Hash, T>>; SHARDS],
    shard_capacity: usize,
}

impl<T: Clone> Cache<T> {
    pub(crate) fn new(capacity: usize) -> Self {
        // Unbounded ones take memory only as they fill.
        let shards = std::array::from_fn(|_| Mutex::new(LruCache::unbounded()));
        Self { shards, shard_capacity: capacity.div_ceil(SHARDS) }
    }

    /// What is kept for `hash`, or else what `make` gives. No lock is held while that runs.
    pub(crate) fn get<E>(&self, hash: Hash, make: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let shard = &self.shards[usize::from(hash.0[0]) % SHARDS];
        if let Some(found) = shard.lock().get(&hash) {
            return Ok(found.clone());
        }
        let made = make()?;
        let mut shard = shard.lock();
        shard.put(hash, made.clone());
        if shard.len() > self.shard_capacity {
            shard.pop_lru();
        }
        Ok(made)
    }

    pub(crate) fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.lock().len()).sum()
    }
}
