//! The core's client, with calls that block.

mod reads;
mod sends;

use std::sync::Arc;

use tamandua_client_core as core;
use tamandua_ledger::Chain;

use crate::host::{Blocking, Native, block};
use crate::light::{LightClient, Trust};
use crate::protocol::{Transport, ValidatorLink};
use crate::{ClientError, Clock, Complaint, Multiaddr};

/// Asks one archive at a time and verifies each answer. An archive that lies is named and never asked
/// again; one that fails or stalls gives way to the next.
///
/// [`Connection::client`](crate::Connection::client) makes one, and a [`Wallet`](crate::Wallet) has one.
pub struct Client(pub(crate) core::Client<Native>);

impl Client {
    /// A client of `chain`, which tries `archives` in order.
    #[doc(hidden)]
    pub fn new(
        chain: Chain,
        light: LightClient,
        archives: Vec<Arc<dyn Transport>>,
        clock: Arc<dyn Clock>,
    ) -> Self {
        Self(core::Client::new(Native(clock), chain, light, archives.into_iter().map(Blocking).collect()))
    }

    /// Adds validators: a second source of headers, and all that a [`Watch`](crate::Watch) needs.
    #[doc(hidden)]
    pub fn with_validators(self, validators: Vec<Arc<dyn ValidatorLink>>) -> Self {
        Self(self.0.with_validators(validators.into_iter().map(Blocking).collect()))
    }

    /// Whether every read is to have a proof of its own, so that no other reader learns which slot it is of.
    pub fn with_private_reads(self, has_private_reads: bool) -> Self {
        Self(self.0.with_private_reads(has_private_reads))
    }

    /// The other archives that one archive names. They are its word, and may be anything.
    #[doc(hidden)]
    pub fn named_archives(&mut self) -> Result<Vec<Multiaddr>, ClientError> {
        Ok(block(self.0.named_archives())?.into_iter().filter_map(|bytes| bytes.try_into().ok()).collect())
    }

    /// The chain.
    pub fn chain(&self) -> &Chain {
        self.0.chain()
    }

    /// What to start from next time. It can move forward even in a call that fails.
    pub fn trust(&self) -> &Trust {
        self.0.trust()
    }

    /// The archives and validators that were caught lying, each with its lie.
    pub fn liars(&self) -> Vec<Complaint> {
        self.0.liars()
    }
}
