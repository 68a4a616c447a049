//! A rate limit for each host.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use ipnet::IpNet;

use crate::{ApiError, Caller, Usage};

/// A leaky bucket for each host, and one twice as large for each IPv6 /48, kept only in memory.
pub struct RateLimit {
    interval: Duration,
    burst: Duration,
    usage: Usage,
}

impl RateLimit {
    /// Admits `burst` requests at once, and `per_second` in the long run.
    pub fn new(per_second: NonZeroU32, burst: NonZeroU32) -> Self {
        let interval = Duration::from_secs(1) / per_second.get();
        Self { interval, burst: interval * burst.get(), usage: Usage::default() }
    }

    /// Notes that an admitted request took a worker this long. A dear one counts as many.
    pub fn charge(&self, caller: Caller, took: Duration) {
        self.usage.charge(caller, took.saturating_sub(self.interval / 2));
    }

    /// Counts a request, or refuses it with 429.
    pub fn admit(&self, caller: Caller) -> Result<(), ApiError> {
        let (mut buckets, now) = (self.usage.empty_at.lock(), Instant::now());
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
