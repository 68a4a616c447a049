//! Stopping before a block that this build cannot execute.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tamandua_ledger::UpgradeNeeded;

use super::{Node, NodeError, POLL, STOP_GRACE};
use crate::ReplicaError;

/// All old nodes stop at once, and one that is a moment behind needs a peer to hand it the last block.
const LINGER: Duration = Duration::from_secs(5);

impl Node {
    /// Ends CometBFT once its peers have had time to catch up, and gives the reason.
    pub(super) fn stop_for(&mut self, upgrade: UpgradeNeeded, stop: &AtomicBool) -> NodeError {
        tracing::warn!(height = %upgrade.0.height, "stopping before an upgrade that this build lacks");
        let start = Instant::now();
        while start.elapsed() < LINGER && !stop.load(Ordering::Relaxed) && self.comet.exited().is_none() {
            // Raised if upgraded validators decide the next block.
            if self.replica.halt().wait_timeout(POLL).is_some() {
                break;
            }
        }
        if let Err(error) = self.comet.stop(STOP_GRACE) {
            tracing::warn!("{error}");
        }
        ReplicaError::from(upgrade).into()
    }
}
