//! A least-recently-used cache that is bounded in bytes.

use std::hash::Hash;

use lru::LruCache;
use parking_lot::Mutex;

/// Charged for each entry, so that empty ones are bounded too.
const OVERHEAD_BYTES: usize = 256;

pub(super) struct Cache<K, V> {
    capacity_bytes: usize,
    inner: Mutex<Inner<K, V>>,
}

struct Inner<K, V> {
    entries: LruCache<K, (V, usize)>,
    bytes: usize,
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub(super) fn new(capacity_bytes: usize) -> Self {
        Self { capacity_bytes, inner: Mutex::new(Inner { entries: LruCache::unbounded(), bytes: 0 }) }
    }

    pub(super) fn get(&self, key: &K) -> Option<V> {
        self.inner.lock().entries.get(key).map(|(value, _)| value.clone())
    }

    pub(super) fn put(&self, key: K, value: V, bytes: usize) {
        let Inner { entries, bytes: total } = &mut *self.inner.lock();
        *total += bytes + OVERHEAD_BYTES;
        *total -= entries.put(key, (value, bytes + OVERHEAD_BYTES)).map_or(0, |(_, bytes)| bytes);
        while *total > self.capacity_bytes {
            let Some((_, (_, bytes))) = entries.pop_lru() else { break };
            *total -= bytes;
        }
    }
}
