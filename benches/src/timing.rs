//! Clocks, medians and thread pools.

use std::time::Instant;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;

/// The rounds of each measurement. It is odd, so that the median is one of them.
pub(crate) const ROUNDS: usize = 7;

pub(crate) fn pool(threads: usize) -> Result<ThreadPool, Error> {
    Ok(ThreadPoolBuilder::new().num_threads(threads).build()?)
}

/// The result of `work`, and the seconds that it took.
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

/// The median of each of a round's figures. Whatever is to be compared shares a round, so that a busy
/// spell of the machine slows all of it.
pub(crate) fn medians<const N: usize>(
    mut round: impl FnMut() -> Result<[f64; N], Error>,
) -> Result<[f64; N], Error> {
    let mut rounds = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>, _>>()?;
    Ok(std::array::from_fn(|figure| {
        rounds.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        rounds[ROUNDS / 2][figure]
    }))
}
