//! How far a long task has come. It travels as a `tracing` event, which the binary draws as a bar.

/// The events' target. They have the fields `task`, `done` and `total`.
pub const TARGET: &str = "progress";

/// Reports that `done` of `total` steps of `task` are behind.
pub fn report(task: &str, done: u64, total: u64) {
    tracing::trace!(target: TARGET, task, done, total);
}
