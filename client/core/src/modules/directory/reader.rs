//! Asking an operator, and finding the roots that its answer must be checked against.

use std::path::Path;

use tamandua_error::HttpError;
use tamandua_ledger::Height;
use tamandua_ledger::modules::directory::{Record, State, record_key};
use tamandua_ledger::modules::{Label, read_record};
use tamandua_ozks::{Device, Username};

use super::memory::{Memory, Purpose, Seen};
use super::name::Name;
use super::verify::Proved;
use super::{
    Account, Answer, DirectoryError, Expected, History, Lie, NOTICE_ACCOUNT, NameProof, Query, Report, notice,
};
use crate::{Client, ClientError, Head, Host};

/// For how many blocks an answer is still taken once its epoch is superseded, unless a client says otherwise.
/// Replicas learn of an epoch a moment after the chain.
pub const FRESH_BLOCKS: u64 = 30;
/// For how many blocks an operator and an archive may disagree on the newest epoch.
const PATIENCE_BLOCKS: u32 = 5;

/// Whatever gives a directory's answers, unverified.
pub trait Operator: AsyncFnMut(&Query) -> Result<Answer, DirectoryError> {}

impl<F: AsyncFnMut(&Query) -> Result<Answer, DirectoryError>> Operator for F {}

/// A directory on a chain.
pub struct Directory {
    name: Label,
    head: Head,
    record: Record,
    read_ms: u64,
    fresh_blocks: u64,
    memory: Memory,
    /// The last epoch that is proved to have no name that changed hands.
    names_fixed_in: Option<u64>,
}

impl Directory {
    /// Reads the directory `name` from the chain.
    pub async fn open(client: &mut Client<impl Host>, name: Label) -> Result<Self, DirectoryError> {
        let head = client.head().await?;
        Ok(Self {
            record: record_at(client, &head, head.height(), &name).await?,
            read_ms: client.host().now_ms(),
            memory: Memory::new(client.chain().hash, &name),
            fresh_blocks: FRESH_BLOCKS,
            names_fixed_in: None,
            name,
            head,
        })
    }

    /// Keeps what it has verified in a wallet's folder, instead of in memory.
    pub fn remembering(mut self, wallet_dir: &Path) -> Self {
        self.memory.keep_in(wallet_dir);
        self
    }

    /// Sets what is otherwise [`FRESH_BLOCKS`].
    pub fn fresh_for(self, fresh_blocks: u64) -> Self {
        Self { fresh_blocks, ..self }
    }

    /// Its name.
    pub fn name(&self) -> &Label {
        &self.name
    }

    /// Its record, as last read.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The head that the record was read at.
    pub fn head(&self) -> &Head {
        &self.head
    }

    /// Reads the record again.
    pub async fn refresh(&mut self, client: &mut Client<impl Host>) -> Result<(), DirectoryError> {
        let head = client.head().await?;
        if head.height() != self.head.height() {
            let record = record_at(client, &head, head.height(), &self.name).await?;
            (self.record, self.head) = (record, head);
        }
        self.read_ms = client.host().now_ms();
        Ok(())
    }

    /// The newest keys of all of a user's devices or of one, or the proof that there are none.
    pub async fn lookup(
        &mut self,
        client: &mut Client<impl Host>,
        operator: impl Operator,
        user: &Username,
        device: Option<&Device>,
    ) -> Result<Account, DirectoryError> {
        let before = self.memory.get(client.host(), Purpose::Lookup, user).await?;
        let query = Query { device: device.cloned(), ..Query::new(user.clone()) };
        let proved = self.ask(client, operator, query, before.as_ref(), 0).await?;
        if !proved.is_whole() {
            return Err(Lie::Dropped.into());
        }
        if let Some(seen) = proved.seen(before.as_ref()).filter(|seen| before.as_ref() != Some(seen)) {
            // The answer is good without the cache.
            self.memory
                .put(client.host(), Purpose::Lookup, user, seen)
                .await
                .unwrap_or_else(|error| tracing::warn!("{error}"));
        }
        Ok(proved.account())
    }

    /// Every key that a user has had in this period and the one before.
    pub async fn history(
        &mut self,
        client: &mut Client<impl Host>,
        operator: impl Operator,
        user: &Username,
    ) -> Result<History, DirectoryError> {
        Ok(History::new(
            &self.ask(client, operator, Query { history: true, ..Query::new(user.clone()) }, None, 0).await?,
            None,
        ))
    }

    /// Compares all that has happened to an account since the last check that passed with what its user expects.
    pub async fn monitor(
        &mut self,
        client: &mut Client<impl Host>,
        operator: impl Operator,
        user: &Username,
        expected: &Expected,
    ) -> Result<Report, DirectoryError> {
        let before = self.memory.get(client.host(), Purpose::Monitor, user).await?;
        let proved = self
            .ask(client, operator, Query { history: true, ..Query::new(user.clone()) }, before.as_ref(), 0)
            .await?;
        let history = History::new(&proved, before.as_ref());
        let report = Report::new(history, expected, before.map(|before| before.period));
        if let Some(seen) = proved.seen(None).filter(|_| report.findings.is_empty() || expected.accept) {
            self.memory.put(client.host(), Purpose::Monitor, user, seen).await?;
        }
        Ok(report)
    }

    /// A verified answer, of the epoch `least` or a later one.
    pub(super) async fn ask(
        &mut self,
        client: &mut Client<impl Host>,
        mut operator: impl Operator,
        query: Query,
        seen: Option<&Seen>,
        least: u64,
    ) -> Result<Proved, DirectoryError> {
        let (name_versions, block_time) =
            (Some(seen.map_or(0, |seen| seen.name().number)), client.chain().params.block_time());
        let mut query = Query { known: seen.map(Seen::known), name_versions, ..query };
        let least = seen.map_or(least, |seen| seen.epoch);
        let answer = match answer_since(client, &mut operator, &query, least).await {
            // An operator of release 1 refuses a field that it does not know.
            Err(DirectoryError::Http(HttpError::Refused { status: 400, .. })) => {
                query.name_versions = None;
                answer_since(client, &mut operator, &query, least).await?
            }
            answer => answer?,
        };
        let age_ms = client.host().now_ms().abs_diff(self.read_ms);
        if answer.epoch != self.record.state.epoch || u128::from(age_ms) >= block_time.as_millis() {
            self.refresh(client).await?;
        }
        let proved = Proved::new(self.state_of(client, answer.epoch).await?, &query, seen, &answer)?;
        if !matches!(answer.username, NameProof::Versions { .. }) && self.names_fixed_in < Some(answer.epoch)
        {
            let answer = answer_since(client, &mut operator, &Query::new(notice()), answer.epoch).await?;
            let name =
                Name::verify(&self.state_of(client, answer.epoch).await?, &notice(), None, &answer.username)?;
            name.versions
                .iter()
                .all(|version| version.value != NOTICE_ACCOUNT.0)
                .then_some(())
                .ok_or(Lie::Outdated)?;
            self.names_fixed_in = Some(answer.epoch);
        }
        Ok(proved)
    }

    /// The state of `epoch`, if it is on chain and fresh.
    async fn state_of(
        &mut self,
        client: &mut Client<impl Host>,
        epoch: u64,
    ) -> Result<State, DirectoryError> {
        let mut tries = 0..PATIENCE_BLOCKS;
        while epoch > self.record.state.epoch {
            tries.next().ok_or(Lie::Unpublished { epoch, latest: self.record.state.epoch })?;
            client.host().sleep(client.chain().params.block_time()).await;
            self.refresh(client).await?;
        }
        let (mut state, mut since) = (self.record.state, self.record.height);
        while state.epoch > epoch {
            let stale = Lie::Stale { epoch, latest: self.record.state.epoch, blocks: self.fresh_blocks };
            if since.plus(self.fresh_blocks) <= self.head.height() || since > self.head.height() {
                return Err(stale.into());
            }
            let before = record_at(client, &self.head, since.minus(1), &self.name).await?;
            // An epoch that a predecessor published names a height of that chain.
            if before.state.epoch >= state.epoch {
                return Err(stale.into());
            }
            (state, since) = (before.state, before.height);
        }
        Ok(state)
    }
}

/// An answer that claims the epoch `least` or a later one. The last may have come from a replica that was ahead of this one.
async fn answer_since(
    client: &Client<impl Host>,
    operator: &mut impl Operator,
    query: &Query,
    least: u64,
) -> Result<Answer, DirectoryError> {
    let (mut answer, mut tries) = (operator(query).await?, 0..PATIENCE_BLOCKS);
    while answer.epoch < least {
        tries.next().ok_or(Lie::Rollback { epoch: answer.epoch, seen: least })?;
        client.host().sleep(client.chain().params.block_time()).await;
        answer = operator(query).await?;
    }
    Ok(answer)
}

pub(super) async fn record_at(
    client: &mut Client<impl Host>,
    head: &Head,
    height: Height,
    name: &Label,
) -> Result<Record, DirectoryError> {
    let value = client.get(head, height, &record_key(name)).await?;
    let value = value.ok_or_else(|| DirectoryError::NoSuchDirectory(name.clone()))?;
    Ok(read_record(&value).ok_or(ClientError::UnknownRecord)?)
}
