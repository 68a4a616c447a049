//! How far a long task has come. It travels as a `tracing` event, which the binary draws as a bar.

/// The events' target. They have the fields `task`, `done` and `total`.
pub const TARGET: &str = "progress";

/// [`report`] for each of very many small steps, of which it passes on a few.
pub fn report_row(task: &str, done: u64, total: u64) {
    if done.is_multiple_of(1 << 16) || done == total {
        report(task, done, total);
    }
}

/// Reports that `done` of `total` steps of `task` are behind.
pub fn report(task: &str, done: u64, total: u64) {
    tracing::trace!(target: TARGET, task, done, total);
}
