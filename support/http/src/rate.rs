//! A rate limit for each host.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use ipnet::IpNet;
use lru::LruCache;
use parking_lot::Mutex;

use crate::{ApiError, Caller};

const REMEMBERED_HOSTS: NonZeroUsize = NonZeroUsize::new(1 << 16).unwrap();

/// A leaky bucket for each host, and one twice as large for each IPv6 /48, kept only in memory.
pub struct RateLimit {
    interval: Duration,
    burst: Duration,
    /// When each bucket will be empty.
    empty_at: Mutex<LruCache<IpNet, Instant>>,
}

impl RateLimit {
    /// Admits `burst` requests at once, and `per_second` in the long run.
    pub fn new(per_second: NonZeroU32, burst: NonZeroU32) -> Self {
        let interval = Duration::from_secs(1) / per_second.get();
        Self {
            interval,
            burst: interval * burst.get(),
            empty_at: Mutex::new(LruCache::new(REMEMBERED_HOSTS)),
        }
    }

    /// Counts a request, or refuses it with 429.
    pub fn admit(&self, caller: Caller) -> Result<(), ApiError> {
        let (mut buckets, now) = (self.empty_at.lock(), Instant::now());
        let fill = |(network, shares): (IpNet, u32)| {
            let empty_at = buckets.get(&network).map_or(now, |&empty_at| empty_at.max(now));
            Some((network, empty_at + self.interval / shares)).filter(|(_, next)| *next <= now + self.burst)
        };
        // A refused request fills none, or one host could use up its neighbours' share.
        let Some(filled) = caller.networks().map(fill).collect::<Option<Vec<_>>>() else {
            let message = "too many requests from this address; slow down";
            return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message));
        };
        for (network, empty_at) in filled {
            buckets.put(network, empty_at);
        }
        Ok(())
    }
}
