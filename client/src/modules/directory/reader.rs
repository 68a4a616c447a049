//! The core's directory, with the operator that it asks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use tamandua_client_core::modules::directory as core;
use tamandua_ledger::modules::{Label, directory::Record};

use super::{
    Account, Audit, Date, Device, DirectoryError, Expected, History, Operator, Query, Report, Service,
    Update, Username,
};
use crate::host::block;
use crate::{Client, Head};

/// A directory on a chain.
pub struct Directory {
    core: core::Directory,
    /// With none given, the one at the record's URL, from its first use.
    operator: Option<Box<dyn Operator>>,
}

impl Directory {
    /// Reads the directory `name` from the chain.
    pub fn open(client: &mut Client, name: Label) -> Result<Self, DirectoryError> {
        Ok(Self { core: block(core::Directory::open(&mut client.0, name))?, operator: None })
    }

    /// Asks `operator`, instead of the URL on chain.
    pub fn through(self, operator: impl Operator + 'static) -> Self {
        Self { operator: Some(Box::new(operator)), ..self }
    }

    /// Keeps what it has verified in a wallet's folder, instead of in memory.
    pub fn remembering(self, wallet_dir: &Path) -> Self {
        Self { core: self.core.remembering(wallet_dir), ..self }
    }

    /// Sets what is otherwise [`FRESH_BLOCKS`](super::FRESH_BLOCKS).
    pub fn fresh_for(self, fresh_blocks: u64) -> Self {
        Self { core: self.core.fresh_for(fresh_blocks), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &Label {
        self.core.name()
    }

    /// Its record, as last read.
    pub fn record(&self) -> &Record {
        self.core.record()
    }

    /// The head that the record was read at.
    pub fn head(&self) -> &Head {
        self.core.head()
    }

    /// Reads the record again.
    pub fn refresh(&mut self, client: &mut Client) -> Result<(), DirectoryError> {
        block(self.core.refresh(&mut client.0))
    }

    /// The newest keys of all of a user's devices or of one, or the proof that there are none.
    pub fn lookup(
        &mut self,
        client: &mut Client,
        user: &Username,
        device: Option<&Device>,
    ) -> Result<Account, DirectoryError> {
        let operator = asking(&mut self.operator, self.core.record())?;
        block(self.core.lookup(&mut client.0, operator, user, device))
    }

    /// Every key that a user has had in this period and the one before.
    pub fn history(&mut self, client: &mut Client, user: &Username) -> Result<History, DirectoryError> {
        let operator = asking(&mut self.operator, self.core.record())?;
        block(self.core.history(&mut client.0, operator, user))
    }

    /// Compares all that has happened to an account since the last check that passed with what its user expects.
    pub fn monitor(
        &mut self,
        client: &mut Client,
        user: &Username,
        expected: &Expected,
    ) -> Result<Report, DirectoryError> {
        let operator = asking(&mut self.operator, self.core.record())?;
        block(self.core.monitor(&mut client.0, operator, user, expected))
    }

    /// Proves that `update` held in `epoch`, which must be no earlier than the chain's epoch when the update was sent.
    pub fn confirm(
        &mut self,
        client: &mut Client,
        update: &Update,
        epoch: u64,
    ) -> Result<(), DirectoryError> {
        let operator = asking(&mut self.operator, self.core.record())?;
        block(self.core.confirm(&mut client.0, operator, update, epoch))
    }

    /// The proved dates of the newest 100 of `epochs`, as far as the archives have their blocks.
    pub fn dates(
        &self,
        client: &mut Client,
        epochs: &BTreeSet<u64>,
    ) -> Result<BTreeMap<u64, Date>, DirectoryError> {
        block(self.core.dates(&mut client.0, epochs))
    }

    /// Replays every epoch after `since`, newest first, from the record that the chain had one block before it.
    /// `audited` hears of each.
    pub fn audit(
        &self,
        client: &mut Client,
        since: u64,
        mut audited: impl FnMut(u64),
    ) -> Result<Audit, DirectoryError> {
        self.audit_dyn(client, since, &mut audited)
    }

    fn audit_dyn(
        &self,
        client: &mut Client,
        since: u64,
        audited: &mut dyn FnMut(u64),
    ) -> Result<Audit, DirectoryError> {
        block(self.core.audit(&mut client.0, since, audited))
    }
}

fn asking<'a>(
    operator: &'a mut Option<Box<dyn Operator>>,
    record: &Record,
) -> Result<impl core::Operator + use<'a>, DirectoryError> {
    let operator = match operator {
        Some(operator) => operator,
        none => none.insert(Box::new(Service::new(record.url.as_str(), None)?)),
    };
    Ok(async |query: &Query| operator.ask(query))
}
