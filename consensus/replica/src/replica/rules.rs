//! The rules as last committed, and the stop that they may call for.

use tamandua_ledger::{Rules, UpgradeNeeded};

use super::{Replica, ReplicaError, layout};

impl Replica {
    /// The rules after the latest committed block. They come from the store, so this never waits for a block.
    pub fn rules(&self) -> Result<Rules, ReplicaError> {
        Ok(layout::read_head(&*self.0.store)?.1)
    }

    /// Whether this build has the rules of the next block.
    pub(crate) fn can_execute(&self) -> bool {
        self.0.state.lock().ledger.check_version().is_ok()
    }

    /// Fails once the replica has committed the last block that this build can execute. It is for polling, so
    /// it passes instead of waiting for a call that is in progress: a joining archive's commit may take hours.
    pub fn check_version(&self) -> Result<(), UpgradeNeeded> {
        let Some(state) = self.0.state.try_lock() else { return Ok(()) };
        if state.uncommitted.is_some() { Ok(()) } else { state.ledger.check_version() }
    }
}
