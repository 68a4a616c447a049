//! What stops a replica.

use tamandua_ledger::{PROTOCOL_VERSION, SnapshotError, UpgradeNeeded};
use tamandua_primitives::Hash;

use tamandua_store::StoreError;

/// Why a replica cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplicaError {
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The store was written by a later version.
    #[error("the store has format {0}, which is newer than this version reads: upgrade Tamandua")]
    NewerFormat(u32),
    /// The state was executed under rules that this build does not have.
    #[error(
        "the store is at protocol version {0}, and this build has version {PROTOCOL_VERSION}: upgrade Tamandua"
    )]
    NewerProtocol(u32),
    /// The store was made for another genesis.
    #[error(
        "the store belongs to the genesis with hash {stored}, not {given}: use that genesis, or another home"
    )]
    WrongGenesis {
        /// The store's genesis.
        stored: Hash,
        /// The one that the node was started with.
        given: Hash,
    },
    /// The store was made by the other kind of node.
    #[error("the store belongs to {0}: start it as one, or use another home")]
    WrongRole(&'static str),
    /// The store contradicts itself.
    #[error("the store is damaged: {0}")]
    Damaged(String),
    /// The genesis contradicts itself.
    #[error("the genesis is damaged: {0}")]
    Genesis(SnapshotError),
    /// The extension could not do its part.
    #[error("{0}")]
    Extension(String),
    /// The engine's calls do not follow from the replica's state.
    #[error("the consensus engine is out of step with the store: {0}")]
    OutOfStep(String),
    /// The next block needs a later build.
    #[error(transparent)]
    Upgrade(#[from] UpgradeNeeded),
}
