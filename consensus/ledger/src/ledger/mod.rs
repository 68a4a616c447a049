//! A validator's whole state, and the block-by-block changes to it.

mod alone;
mod check;
mod execute;
mod seen;
mod sizes;
mod snapshot;
mod standing;

use tamandua_dictionary::{Height, Verifier};
use tamandua_primitives::history::Frontier;
use tamandua_primitives::{Hash, vector::Kzg};

pub use self::alone::Check;
pub use self::check::{CheckedItem, Rejection};
pub use self::execute::Executed;
pub use self::snapshot::{BlockRecord, Snapshot, SnapshotError};
pub use self::standing::{Skip, Standing};
use self::{seen::Seen, sizes::Sizes};
use crate::{Chain, Load, Protocol, Rules, Summary, UpgradeNeeded};

/// The state machine. It holds no account but those in its window and its tail.
pub struct Ledger {
    chain: Chain,
    rules: Rules,
    summary: Summary,
    history: Frontier,
    seen: Seen,
    sizes: Sizes,
    dictionary: Verifier<Kzg>,
}

impl Ledger {
    /// The chain.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// The latest executed height.
    pub fn height(&self) -> Height {
        self.summary.height()
    }

    /// The summary of that height.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The root of all summaries so far.
    pub fn app_hash(&self) -> Hash {
        self.history.root()
    }

    /// The validators and the price.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The rules of the next block.
    pub fn protocol(&self) -> &'static Protocol {
        Protocol::of(self.next_version())
    }

    fn next_version(&self) -> u32 {
        let due = self.rules.upgrade.filter(|upgrade| upgrade.height <= self.height().next());
        due.map_or(self.summary.version, |upgrade| upgrade.version)
    }

    /// The most that the next block holds.
    pub fn room(&self) -> Load {
        self.protocol().block(self.sizes.total(), self.chain.params.tau())
    }

    /// Fails if the next block needs a protocol version that this build lacks.
    pub fn check_version(&self) -> Result<(), UpgradeNeeded> {
        match self.rules.upgrade {
            Some(upgrade) if upgrade.is_missing() && upgrade.height <= self.height().next() => {
                Err(UpgradeNeeded(upgrade))
            }
            _ => Ok(()),
        }
    }

    /// The commitments, the window and the tail.
    pub fn dictionary(&self) -> &Verifier<Kzg> {
        &self.dictionary
    }
}
