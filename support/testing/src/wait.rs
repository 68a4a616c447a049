//! Waiting for a condition.

use std::thread;
use std::time::{Duration, Instant};

/// Only a test that has already failed waits this long.
pub const DEADLINE: Duration = Duration::from_secs(180);

/// Waits until `probe` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match probe() {
            Some(found) => return found,
            None => assert!(start.elapsed() < DEADLINE, "gave up waiting for {what}"),
        }
        thread::sleep(Duration::from_millis(20));
    }
}
