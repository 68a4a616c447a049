//! The VRF cache (§6). A proof depends on no tree, so it is good for as long as its key.

use lru::LruCache;
use parking_lot::Mutex;
use tamandua_primitives::Hash;

use crate::{Position, VrfProof};

/// So that threads seldom wait for each other.
const SHARDS: usize = 16;

pub(crate) struct Cache {
    shards: [Mutex<LruCache<Hash, (Position, VrfProof)>>; SHARDS],
    shard_capacity: usize,
}

impl Cache {
    pub(crate) fn new(capacity: usize) -> Self {
        // Unbounded ones take memory only as they fill.
        let shards = std::array::from_fn(|_| Mutex::new(LruCache::unbounded()));
        Self { shards, shard_capacity: capacity.div_ceil(SHARDS) }
    }

    /// What is kept for `input`, or else what `prove` gives. No lock is held while that runs.
    pub(crate) fn get(
        &self,
        input: Hash,
        prove: impl FnOnce() -> (Position, VrfProof),
    ) -> (Position, VrfProof) {
        let shard = &self.shards[usize::from(input.0[0]) % SHARDS];
        if let Some(&found) = shard.lock().get(&input) {
            return found;
        }
        let proved = prove();
        let mut shard = shard.lock();
        shard.put(input, proved);
        if shard.len() > self.shard_capacity {
            shard.pop_lru();
        }
        proved
    }

    pub(crate) fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.lock().len()).sum()
    }
}
