//! A node from its start to its end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use tamandua_http::Gate;
use tamandua_ledger::{Height, UpgradeNeeded};

use crate::joined::Joined;
use crate::monitor::Monitor;
use crate::observed::{End, Shared};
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

/// CometBFT deletes all that it may before the next height, so it is allowed only this many past its oldest.
const PRUNED_AT_ONCE: u64 = 50;
/// A signal to all of a service's processes may end CometBFT a moment before it reaches the node.
const SIGNAL_LAG: Duration = Duration::from_millis(200);

/// How a node ended, when nothing was wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Ended {
    /// It was asked to.
    Stopped,
    /// It must be started again, since CometBFT takes its peers and its key only at its start.
    Restart,
}

/// A running node. Dropping it ends CometBFT first, and frees the home last.
pub struct Node {
    pub(crate) comet: Child,
    pub(crate) _servers: (Joined, Gate, Server, Monitor, Pruning),
    pub(crate) observed: Shared,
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
    pub fn run(&mut self, stop: &AtomicBool) -> Result<Ended, NodeError> {
        let mut ended = Ended::Stopped;
        while !stop.load(Ordering::Relaxed) && ended == Ended::Stopped {
            self.replica.halt().wait_timeout(POLL);
            self.replica.check_version().map_err(|upgrade| self.stop_for(upgrade, stop))?;
            self.replica.limit_pruning(Height(self.observed.lock().earliest).plus(PRUNED_AT_ONCE));
            match self.end() {
                Some(End::Failure(error)) => {
                    thread::sleep(SIGNAL_LAG);
                    if !stop.load(Ordering::Relaxed) {
                        return Err(error);
                    }
                }
                Some(End::Restart(reason)) => {
                    tracing::info!("starting again, {reason}");
                    ended = Ended::Restart;
                }
                None => image::serve(&self.home, &mut self.comet, &self.store),
            }
        }
        self.comet.stop(STOP_GRACE)?;
        tracing::info!(height = %self.replica.tip().summary.height(), "stopped");
        Ok(if stop.load(Ordering::Relaxed) { Ended::Stopped } else { ended })
    }

    /// The replica's own reason comes first, since CometBFT's failure then follows from it.
    fn end(&mut self) -> Option<End> {
        let (exit, heard) = (self.comet.exited(), self.observed.lock().end.take());
        let halt = self.replica.halt().reason().map(NodeError::Halted).map(End::Failure);
        halt.or(heard).or(exit.map(NodeError::CometEnded).map(End::Failure))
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
