//! When a chain in one process makes its blocks, and what time it gives them.

use std::time::Duration;

/// A chain's time never goes back, so a leap of the clock is believed only once it has lasted this long.
const LEAP_LASTS: Duration = Duration::from_secs(30);
/// A smaller one does no harm, since wallets allow for more.
const LEAP_MS: u64 = 10_000;
const IDLE_AFTER: Duration = Duration::from_secs(60);
/// Within the age at which a node counts as stuck.
const IDLE_BLOCK_TIME: Duration = Duration::from_secs(5);

/// Each `at` is a time since its start, on a clock that does not step.
pub(crate) struct Pace {
    /// The last time that was believed, and when.
    believed: (u64, Duration),
    block_at: Duration,
    /// How many requests there have been, and since when.
    requests: (u64, Duration),
}

impl Pace {
    pub(crate) fn new(clock_ms: u64) -> Self {
        Self { believed: (clock_ms, Duration::ZERO), block_at: Duration::ZERO, requests: (0, Duration::ZERO) }
    }

    /// The time of the next block, unless nobody has asked anything for long and it is too soon for one.
    pub(crate) fn next_ms(&mut self, at: Duration, clock_ms: u64, requests: u64) -> Option<u64> {
        if requests != self.requests.0 {
            self.requests = (requests, at);
        }
        let passed = at - self.believed.1;
        let steady_ms = self.believed.0 + passed.as_millis() as u64;
        let is_believed = clock_ms <= steady_ms + LEAP_MS || passed >= LEAP_LASTS;
        if is_believed {
            self.believed = (clock_ms, at);
        }
        if at - self.requests.1 >= IDLE_AFTER && at - self.block_at < IDLE_BLOCK_TIME {
            return None;
        }
        self.block_at = at;
        Some(if is_believed { clock_ms } else { steady_ms })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOURS_MS: u64 = 8 * 3_600_000;

    #[test]
    fn leap_of_the_clock_counts_only_once_it_has_lasted() {
        let mut pace = Pace::new(0);
        let mut block =
            |second, lead_ms| pace.next_ms(Duration::from_secs(second), 1000 * second + lead_ms, second);
        assert_eq!([block(1, HOURS_MS), block(2, HOURS_MS), block(3, 0)], [1000, 2000, 3000].map(Some));
        assert_eq!([block(32, HOURS_MS), block(33, HOURS_MS)], [32_000, 33_000 + HOURS_MS].map(Some));
    }

    #[test]
    fn chain_that_is_left_alone_slows_down_until_the_next_request() {
        let mut pace = Pace::new(0);
        let mut blocks = |tenths: std::ops::Range<u64>, requests| {
            tenths
                .filter_map(|tenth| pace.next_ms(Duration::from_millis(100 * tenth), 100 * tenth, requests))
                .count()
        };
        assert_eq!([blocks(0..600, 0), blocks(600..1200, 0), blocks(1200..1210, 1)], [600, 12, 10]);
    }
}
