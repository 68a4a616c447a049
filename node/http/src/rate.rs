//! A rate limit for each host.

use std::net::IpAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use lru::LruCache;
use parking_lot::Mutex;

use crate::{ApiError, Caller};

const REMEMBERED_HOSTS: NonZeroUsize = NonZeroUsize::new(1 << 16).unwrap();

/// A leaky bucket for each host, kept only in memory.
pub struct RateLimit {
    interval: Duration,
    burst: Duration,
    /// When each host's bucket will be empty.
    empty_at: Mutex<LruCache<IpAddr, Instant>>,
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
        let (mut hosts, now) = (self.empty_at.lock(), Instant::now());
        let empty_at = hosts.get_or_insert_mut(caller.host(), || now);
        let next = now.max(*empty_at) + self.interval;
        if next > now + self.burst {
            let message = "too many requests from this address; slow down";
            return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message));
        }
        *empty_at = next;
        Ok(())
    }
}
