//! The rules as last committed, and the stop that they may call for.

use tamandua_ledger::{Rules, UpgradeNeeded};

use super::{Replica, ReplicaError, layout};

impl Replica {
    /// The rules after the latest committed block. They come from the store, so this never waits for a block.
    pub fn rules(&self) -> Result<Rules, ReplicaError> {
        Ok(layout::read_head(&*self.0.store)?.1)
    }

    /// Fails once the replica has committed the last block that this build can execute.
    pub fn check_version(&self) -> Result<(), UpgradeNeeded> {
        let state = self.0.state.lock();
        if state.uncommitted.is_some() { Ok(()) } else { state.ledger.check_version() }
    }
}
