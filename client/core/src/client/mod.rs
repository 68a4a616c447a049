//! Verified reads and sends over untrusted archives.

mod adopt;
mod compare;
mod delivery;
mod error;
mod follow;
mod head;
mod reads;
mod receipts;
mod relay;
mod sources;
mod statement;
mod validators;

use std::sync::Arc;

use tamandua_ledger::Chain;

use self::compare::Comparison;
pub(crate) use self::delivery::STANDSTILL;
pub use self::error::{ClientError, Complaint, Fault};
pub use self::head::Head;
pub use self::reads::{Entries, Proven};
pub use self::receipts::{Landed, TxStatus};
use self::sources::{Role, Sources};
pub use self::statement::{Entry, Statement};
use crate::Clock;
use crate::light::{LightBlock, LightClient, Trust};
use crate::protocol::{MAX_NAMED_ARCHIVES, Multiaddr, Request, Response, Transport, ValidatorLink};

/// Asks one archive at a time and verifies each answer. An archive that lies is named and never asked
/// again; one that fails or stalls gives way to the next.
///
/// [`Connection::client`](crate::Connection::client) makes one, and a [`Wallet`](crate::Wallet) has one.
pub struct Client {
    chain: Chain,
    light: LightClient,
    sources: Sources<Arc<dyn Transport>>,
    validators: Sources<Arc<dyn ValidatorLink>>,
    comparison: Comparison,
    /// Two signed headers of one height. Once there are such, no head is given again.
    conflict: Option<[LightBlock; 2]>,
    has_private_reads: bool,
    clock: Arc<dyn Clock>,
}

impl Client {
    /// A client of `chain`, which tries `archives` in order.
    #[doc(hidden)]
    pub fn new(
        chain: Chain,
        light: LightClient,
        archives: Vec<Arc<dyn Transport>>,
        clock: Arc<dyn Clock>,
    ) -> Self {
        let archives = archives.into_iter().map(|archive| (archive.name(), archive));
        Self {
            sources: Sources::new(Role::Archive, &chain, archives, clock.clone()),
            validators: Sources::new(Role::Validator, &chain, std::iter::empty(), clock.clone()),
            comparison: Comparison::default(),
            conflict: None,
            has_private_reads: false,
            chain,
            light,
            clock,
        }
    }

    /// Adds validators: a second source of headers, and all that a [`Watch`](crate::Watch) needs.
    #[doc(hidden)]
    pub fn with_validators(self, validators: Vec<Arc<dyn ValidatorLink>>) -> Self {
        let links = validators.into_iter().map(|validator| (validator.name(), validator));
        Self { validators: Sources::new(Role::Validator, &self.chain, links, self.clock.clone()), ..self }
    }

    /// Whether every read is to have a proof of its own, so that no other reader learns which slot it is of.
    pub fn with_private_reads(self, has_private_reads: bool) -> Self {
        Self { has_private_reads, ..self }
    }

    /// The other archives that one archive names. They are its word, and may be anything.
    #[doc(hidden)]
    pub fn named_archives(&mut self) -> Result<Vec<Multiaddr>, ClientError> {
        self.sources.first(|archive| match archive.ask(&Request::Archives)? {
            Response::Archives(named) => Ok(named
                .into_iter()
                .take(MAX_NAMED_ARCHIVES)
                .filter_map(|bytes| bytes.try_into().ok())
                .collect()),
            _ => Err(Fault::off_topic()),
        })
    }

    pub(crate) fn clock(&self) -> &dyn Clock {
        &*self.clock
    }

    pub(crate) fn conflict(&self) -> Option<&[LightBlock; 2]> {
        self.conflict.as_ref()
    }

    /// The chain.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// What to start from next time. It can move forward even in a call that fails.
    pub fn trust(&self) -> &Trust {
        self.light.trust()
    }

    /// The archives and validators that were caught lying, each with its lie.
    pub fn liars(&self) -> Vec<Complaint> {
        [self.sources.liars(), self.validators.liars()].concat()
    }
}
