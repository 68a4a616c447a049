//! Verified reads and sends over untrusted archives.

mod delivery;
mod error;
mod head;
mod reads;
mod receipts;
mod sources;
mod validators;

use std::sync::Arc;

use tamandua_ledger::Chain;

pub use self::error::{ClientError, Complaint, Fault};
pub use self::head::Head;
pub use self::reads::{Entries, Proven};
pub use self::receipts::{Landed, TxStatus};
use self::sources::Sources;
use crate::Clock;
use crate::light::{LightClient, Trust};
use crate::protocol::Transport;

/// Asks one archive at a time and verifies each answer. An archive that lies is named and never asked
/// again; one that fails or stalls gives way to the next.
pub struct Client {
    chain: Chain,
    light: LightClient,
    sources: Sources,
    clock: Arc<dyn Clock>,
}

impl Client {
    /// A client of `chain`, which tries `archives` in order.
    pub fn new(
        chain: Chain,
        light: LightClient,
        archives: Vec<Arc<dyn Transport>>,
        clock: Arc<dyn Clock>,
    ) -> Self {
        Self { sources: Sources::new(&chain, archives, clock.clone()), chain, light, clock }
    }

    /// The chain.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// What to start from next time. It can move forward even in a call that fails.
    pub fn trust(&self) -> &Trust {
        self.light.trust()
    }

    /// The archives that were caught lying, each with its lie.
    pub fn liars(&self) -> Vec<Complaint> {
        self.sources.liars()
    }
}
