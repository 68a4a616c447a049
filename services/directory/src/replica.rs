//! A replica: a whole copy of the operator's store, in a process of its own. It reads the chain for itself, and
//! serves an epoch only once the trees that it built have the roots there.

use std::sync::Arc;

use borsh::BorshDeserialize;
use parking_lot::Mutex;
use tamandua_client::Wallet;
use tamandua_client::modules::directory::{DirectoryError, Service};
use tamandua_ledger::Height;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::directory::{Record, record_key};
use tamandua_os::files;
use tamandua_primitives::{Hash, codec};
use zeroize::Zeroizing;

use crate::api::feed::{Entries, KNOWS_RELEASES, PATH, Request};
use crate::epochs::Epochs;
use crate::period::{Carry, carried};
use crate::shared::Shared;
use crate::store::{Base, Disk, Lifetime, MAX_ROW_BYTES, Written};
use crate::{Folder, ServiceError, Source, TokenKind};

const MAX_CA_BYTES: usize = 1 << 20;
/// The most epochs that are fetched between two looks at the chain.
const MAX_FETCHED: usize = 32;

/// The operator's feed.
#[derive(Clone)]
pub(crate) struct Feed(Service);

impl Feed {
    pub(crate) fn new(folder: &Folder, source: &Source) -> Result<Self, ServiceError> {
        let ca = source
            .ca
            .as_ref()
            .map(|ca| files::read_limited(folder.path().join(ca), MAX_CA_BYTES))
            .transpose()?;
        Ok(Self(Service::new(&source.url, ca.as_deref())?.with_token(&folder.token(TokenKind::Replica)?)?))
    }

    pub(crate) fn ask<T: BorshDeserialize>(&self, request: &Request) -> Result<T, DirectoryError> {
        let body = self.0.http().post(
            &format!("{PATH}?{KNOWS_RELEASES}"),
            "application/octet-stream",
            &codec::encode(request),
            MAX_ROW_BYTES,
        )?;
        codec::decode(&Zeroizing::new(body), MAX_ROW_BYTES)
            .map_err(|error| DirectoryError::Unreadable(error.to_string()))
    }

    fn secret(&self, lifetime: Lifetime) -> Result<Zeroizing<[u8; 32]>, DirectoryError> {
        self.ask(&Request::Secret(lifetime)).map(Zeroizing::new)
    }

    /// Fills a store that has no base with the epoch that the operator serves.
    pub(crate) fn copy(&self, disk: Disk, chain: Hash, name: &Label) -> Result<Epochs, ServiceError> {
        let base: Base = self.ask(&Request::Base)?;
        if (base.chain, &base.name) != (chain, name) {
            return Err(ServiceError::Input(format!(
                "that operator serves `{}` of the chain {}",
                base.name, base.chain
            )));
        }
        tracing::info!("copying epoch {} from the operator", base.state.epoch);
        disk.clear()?;
        Lifetime::all_of(&base.state)
            .try_for_each(|lifetime| disk.secrets.set(lifetime, &*self.secret(lifetime)?))?;
        let (mut next, mut bulk) = (Some(Vec::new()), disk.bulk());
        while let Some(after) = next {
            let Entries { rows, last } = self.ask(&Request::Entries { epoch: base.state.epoch, after })?;
            rows.into_iter().try_for_each(|row| bulk.push(row))?;
            next = last;
        }
        bulk.flush()?;
        disk.index(base.state.period.saturating_sub(1)..=base.state.period)?;
        let epochs = Epochs::load(disk, base.clone())?;
        epochs.disk.set_base(&base)?;
        Ok(epochs)
    }
}

pub(crate) struct Follower {
    pub(crate) carry: Arc<Mutex<Option<Carry>>>,
    pub(crate) shared: Arc<Shared>,
    pub(crate) folder: Folder,
    pub(crate) feed: Feed,
    pub(crate) wallet: Wallet,
}

impl Follower {
    pub(crate) fn run(mut self) -> Result<(), ServiceError> {
        let (block_time, mut read) = (self.wallet.client().chain().params.block_time(), None);
        self.shared.clone().persist(block_time, || {
            // What has been fetched is served when it lands, even if the operator has gone meanwhile.
            let fetched = self.fetch();
            self.confirm(&mut read)?;
            if !fetched? {
                self.shared.wait(block_time / 4, || false);
            }
            Ok(())
        })
    }

    /// Writes the epochs that the operator has written, landed or not. Gives whether there were any.
    fn fetch(&self) -> Result<bool, ServiceError> {
        let epochs = &self.shared.epochs;
        for count in 0..MAX_FETCHED {
            let tip = epochs.tip();
            let Some(written) = self.feed.ask::<Option<Written>>(&Request::After(tip.state.into()))? else {
                return Ok(count > 0);
            };
            if written.state.epoch != tip.state.epoch + 1 {
                return Err(ServiceError::LeftBehind(self.folder.store_path()));
            }
            if written.state.period == tip.state.period {
                epochs.follow(written, None)?;
                continue;
            }
            let (secret, mut held) =
                (self.feed.secret(Lifetime::Period(written.state.period))?, self.carry.lock());
            let Some(carry) = carried(&self.shared, held.take(), secret)? else { break };
            epochs.follow(written, Some(carry))?;
        }
        Ok(true)
    }

    /// `read` is the height and the tip at which the record was last read.
    fn confirm(&mut self, read: &mut Option<(Height, u64)>) -> Result<(), ServiceError> {
        let epochs = &self.shared.epochs;
        if epochs.backlog() == 0 && read.is_some() {
            return Ok(());
        }
        let head = self.wallet.head()?;
        let now = Some((head.height(), epochs.tip().state.epoch));
        if now != *read {
            let record = self.wallet.client().record::<Record>(&head, &record_key(&epochs.name))?;
            epochs.confirm(
                &record.ok_or_else(|| DirectoryError::NoSuchDirectory(epochs.name.clone()))?.state,
            )?;
            *read = now;
        }
        Ok(())
    }
}
