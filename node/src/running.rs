//! A node from its start to its end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tamandua_http::Gate;
use tamandua_ledger::UpgradeNeeded;

use crate::monitor::Monitor;
use crate::pruning::Pruning;
use crate::{Home, HomeLock, NodeError, image};
use tamandua_os::process::Child;
use tamandua_replica::abci::server::Server;
use tamandua_replica::engine::CometEngine;
use tamandua_replica::{Replica, ReplicaError};
use tamandua_store::RocksStore;

const STOP_GRACE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(50);
/// At an upgrade all old nodes stop at once, and one that is a moment behind needs a peer for the last block.
const LINGER: Duration = Duration::from_secs(5);

/// A running node. Dropping it ends CometBFT first, and frees the home last.
pub struct Node {
    pub(crate) comet: Child,
    pub(crate) _servers: (Gate, Server, Monitor, Pruning),
    pub(crate) engine: Arc<CometEngine>,
    pub(crate) replica: Replica,
    pub(crate) store: Arc<RocksStore>,
    pub(crate) home: Home,
    pub(crate) _lock: HomeLock,
}

impl Node {
    /// Its consensus engine.
    pub fn engine(&self) -> Arc<CometEngine> {
        self.engine.clone()
    }

    /// Runs until `stop` is set, which is a clean end, or until the replica or CometBFT cannot go on.
    pub fn run(&mut self, stop: &AtomicBool) -> Result<(), NodeError> {
        while !stop.load(Ordering::Relaxed) {
            let halted = self.replica.halt().wait_timeout(POLL);
            self.replica.check_version().map_err(|upgrade| self.stop_for(upgrade, stop))?;
            if let Some(reason) = halted {
                return Err(NodeError::Halted(reason));
            }
            if let Some(status) = self.comet.exited() {
                return Err(self
                    .replica
                    .halt()
                    .reason()
                    .map_or(NodeError::CometEnded(status), NodeError::Halted));
            }
            image::serve(&self.home, &mut self.comet, &self.store);
        }
        self.comet.stop(STOP_GRACE)?;
        tracing::info!(height = %self.replica.tip().summary.height(), "stopped");
        Ok(())
    }

    /// Ends CometBFT once its peers have had time to catch up, and gives the reason.
    fn stop_for(&mut self, upgrade: UpgradeNeeded, stop: &AtomicBool) -> NodeError {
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

impl Drop for Node {
    /// Calls off whatever long work an ABCI call is in, since the server waits for it.
    fn drop(&mut self) {
        self.replica.halt().raise("the node is stopping".into());
    }
}
