//! Moving a chain to a later protocol version.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{Height, PROTOCOL_VERSION};

/// A protocol version that the validators have voted for, and its first block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Upgrade {
    /// The version.
    pub version: u32,
    /// The first height that it executes.
    pub height: Height,
}

impl Upgrade {
    /// Whether this build lacks the version, and so cannot go past the height before it.
    pub(crate) fn is_missing(&self) -> bool {
        self.version > PROTOCOL_VERSION
    }
}

/// The next block needs a protocol version that this build does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "stopped for an upgrade: the validators voted for protocol version {version} from height {height} on, and \
     this build has version {PROTOCOL_VERSION}. Every block before that height is committed. Install a \
     Tamandua release that has protocol version {version}, and start the node again",
    version = .0.version,
    height = .0.height
)]
pub struct UpgradeNeeded(pub Upgrade);
