//! Verified reads and sends over untrusted archives.

mod activity;
mod adopt;
mod compare;
mod cursor;
mod delivery;
mod error;
mod evidence;
mod feed;
mod follow;
mod head;
mod headers;
mod keeper;
mod reads;
mod receipts;
mod relay;
mod sending;
mod sources;
mod statement;
mod validators;

use tamandua_ledger::Chain;

use self::compare::Comparison;
pub use self::cursor::{Cursor, InvalidCursor};
pub use self::delivery::Delivery;
pub(crate) use self::delivery::STANDSTILL;
pub use self::error::{ClientError, Complaint, Fault};
pub(crate) use self::evidence::Evidence;
pub(crate) use self::feed::OwnSend;
pub use self::feed::{Feed, Incoming, Page};
pub use self::head::Head;
use self::keeper::Keeper;
pub(crate) use self::reads::balance_of;
pub use self::reads::{Entries, Proven, record_of};
pub use self::receipts::{Landed, TxStatus};
use self::sources::{Role, Sources};
pub use self::statement::{Entry, Moment, Statement};
use crate::{ArchiveLink, Host, ValidatorLink};
use tamandua_protocol::light::{LightBlock, LightClient, Trust};
use tamandua_protocol::{Request, Response};

/// Asks one archive at a time and verifies each answer. An archive that lies is named and never asked
/// again; one that fails or stalls gives way to the next.
pub struct Client<H: Host> {
    host: H,
    chain: Chain,
    light: LightClient,
    sources: Sources<H, H::Archive>,
    validators: Sources<H, H::Validator>,
    comparison: Comparison,
    /// Two signed headers of one height. Once there are such, no head is given again.
    conflict: Option<[LightBlock; 2]>,
    has_private_reads: bool,
    keeper: Option<Keeper>,
}

impl<H: Host> Client<H> {
    /// A client of `chain`, which tries `archives` in order.
    pub fn new(host: H, chain: Chain, light: LightClient, archives: Vec<H::Archive>) -> Self {
        let archives = archives.into_iter().map(|archive| (archive.name(), archive));
        Self {
            sources: Sources::new(Role::Archive, &chain, archives, host.clone()),
            validators: Sources::new(Role::Validator, &chain, std::iter::empty(), host.clone()),
            comparison: Comparison::default(),
            conflict: None,
            has_private_reads: false,
            keeper: None,
            host,
            chain,
            light,
        }
    }

    /// Adds validators: a second source of headers, and all that a [`Watch`](crate::Watch) needs.
    pub fn with_validators(self, validators: Vec<H::Validator>) -> Self {
        let links = validators.into_iter().map(|validator| (validator.name(), validator));
        Self { validators: Sources::new(Role::Validator, &self.chain, links, self.host.clone()), ..self }
    }

    /// Whether every read is to have a proof of its own, so that no other reader learns which slot it is of.
    pub fn with_private_reads(self, has_private_reads: bool) -> Self {
        Self { has_private_reads, ..self }
    }

    /// The other archives that one archive names, as binary multiaddresses. They are its word, and may be anything.
    pub async fn named_archives(&mut self) -> Result<Vec<Vec<u8>>, ClientError> {
        self.sources
            .first(async |archive| match archive.ask(&Request::Archives).await? {
                Response::Archives(named) => Ok(named),
                _ => Err(Fault::off_topic()),
            })
            .await
    }

    /// Each archive's name, the current one first.
    pub(crate) fn archive_names(&self) -> Vec<String> {
        self.sources.names()
    }

    /// Has the archive with this name asked first.
    pub(crate) fn prefer(&mut self, name: &str) {
        self.sources.prefer(name);
    }

    /// Its host.
    pub fn host(&self) -> &H {
        &self.host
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
