//! Load on a running testnet, drawn evenly from all of its numbered accounts, and what it costs each node.

mod kind;
mod reads;
mod transfers;
mod usage;

use std::time::Duration;

pub use self::kind::{Kind, issue};
pub use self::reads::{ReadReport, read};
pub use self::transfers::{Report, run, run_of};
pub use self::usage::{NodeCost, processor_time};
use crate::{Testnet, TestnetError};

const MAX_DURATION: Duration = Duration::from_secs(3600);

fn check(testnet: &Testnet, duration: Duration) -> Result<(), TestnetError> {
    if testnet.manifest.accounts < 2 || duration > MAX_DURATION {
        return Err(TestnetError::Options(
            "load needs a testnet with --accounts 2 or more, and lasts at most 1h".into(),
        ));
    }
    Ok(())
}

/// The median and the 99th percentile.
fn percentiles(mut latencies_ms: Vec<u32>) -> [u64; 2] {
    latencies_ms.sort_unstable();
    [50, 99].map(|percent| latencies_ms.get(latencies_ms.len() * percent / 100).map_or(0, |&ms| ms.into()))
}

fn per_second(count: usize, elapsed: Duration) -> f64 {
    tenths(count as f64 / elapsed.as_secs_f64().max(0.001))
}

fn tenths(number: f64) -> f64 {
    (number * 10.0).round() / 10.0
}
