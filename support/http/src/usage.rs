//! The workers' time that each host has taken of late.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use ipnet::IpNet;
use lru::LruCache;
use parking_lot::Mutex;

use crate::Caller;

const REMEMBERED_HOSTS: NonZeroUsize = NonZeroUsize::new(1 << 16).unwrap();
/// A host that stops is forgiven within this time.
const MAX_OWED: Duration = Duration::from_secs(60);

/// A leaky bucket of time for each host, and one that fills half as fast for each IPv6 /48, kept only in memory.
pub struct Usage {
    /// When each bucket will be empty.
    pub(crate) empty_at: Mutex<LruCache<IpNet, Instant>>,
}

impl Default for Usage {
    fn default() -> Self {
        Self { empty_at: Mutex::new(LruCache::new(REMEMBERED_HOSTS)) }
    }
}

impl Usage {
    /// Notes that a worker spent `took` on `caller`. A host owes nothing while it takes under half of one worker.
    pub fn charge(&self, caller: Caller, took: Duration) {
        self.fill(caller, 2 * took);
    }

    /// Adds `time` to the caller's buckets, and gives the level of the fullest.
    pub(crate) fn fill(&self, caller: Caller, time: Duration) -> Duration {
        let (mut buckets, now) = (self.empty_at.lock(), Instant::now());
        let levels = caller.networks().map(|(network, shares)| {
            let empty_at = buckets.get_or_insert_mut(network, || now);
            *empty_at = (now.max(*empty_at) + time / shares).min(now + MAX_OWED).max(*empty_at);
            *empty_at - now
        });
        levels.max().unwrap_or_default()
    }

    /// The first of `callers` that owes least.
    pub fn lightest(&self, callers: impl Iterator<Item = Caller>) -> Option<usize> {
        let (buckets, now) = (self.empty_at.lock(), Instant::now());
        let clear_at = |caller: Caller| {
            caller
                .networks()
                .filter_map(|(network, _)| buckets.peek(&network).copied())
                .fold(now, Instant::max)
        };
        callers.enumerate().min_by_key(|(_, caller)| clear_at(*caller)).map(|(place, _)| place)
    }
}
