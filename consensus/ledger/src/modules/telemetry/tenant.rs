//! A tenant's record, and its creation and changes.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::{Hash, codec};

use super::{
    EXPIRED_EPOCH, FUTURE_EPOCH, Founding, NO_SUCH_TENANT, NOT_AUTHORIZED, STALE_SETTINGS, Schedule,
    Settings, Site, TENANT_EXISTS, Tally, tenant_key,
};
use crate::modules::{Effects, Failure, Label, View};
use crate::{Address, blob_hash};

/// One app's maker. The record repeats those of its [`Settings`] that validators enforce.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Tenant {
    /// The blob of the master public key. It never changes: a new key could tell old clients from new.
    pub master_key: Hash,
    /// The blob of the settings.
    pub settings: Hash,
    /// How often the settings have changed.
    pub version: u64,
    /// When its epochs turn.
    pub schedule: Schedule,
    owner: Address,
    pub(super) quota: u32,
    pub(super) reuse: u32,
    issuers: Vec<Address>,
    collectors: Vec<Address>,
}

impl Tenant {
    pub(super) fn read(view: &View<'_>, name: &Label) -> Result<Self, Failure> {
        view.record(&tenant_key(name))?.ok_or(NO_SUCH_TENANT)
    }

    /// Whether `account` may add to counters of `tally`.
    pub fn lets_count(&self, tally: Tally, account: &Address) -> bool {
        match tally {
            Tally::Issued => self.issuers.contains(account),
            Tally::Used => self.collectors.contains(account),
        }
    }

    /// Checks that `signer` may count in `epoch` at `time_ms`.
    pub(super) fn admit(
        &self,
        tally: Tally,
        signer: &Address,
        epoch: u32,
        time_ms: u64,
    ) -> Result<(), Failure> {
        if !self.lets_count(tally, signer) {
            Err(NOT_AUTHORIZED)
        } else if self.schedule.has_expired(epoch, time_ms) {
            Err(EXPIRED_EPOCH)
        } else if epoch > self.schedule.epoch_at(time_ms) {
            Err(FUTURE_EPOCH)
        } else {
            Ok(())
        }
    }

    pub(super) fn create(
        view: &mut View<'_>,
        name: &Label,
        Founding { master_key, settings, .. }: &Founding,
        time_ms: u64,
    ) -> Result<Effects, Failure> {
        if view.get(&tenant_key(name))?.is_some() {
            return Err(TENANT_EXISTS);
        }
        let schedule = Schedule::new(time_ms, settings.epoch_seconds);
        let mut effects = write(view, name, (blob_hash(master_key), 0, schedule), settings)?;
        effects.blobs.push(master_key.to_vec());
        Ok(effects)
    }

    pub(super) fn update(
        view: &mut View<'_>,
        name: &Label,
        (signer, version): (&Address, u64),
        settings: &Settings,
        time_ms: u64,
    ) -> Result<Effects, Failure> {
        let old = Self::read(view, name)?;
        if old.owner != *signer {
            return Err(NOT_AUTHORIZED);
        }
        let version = version.checked_add(1).filter(|_| version == old.version).ok_or(STALE_SETTINGS)?;
        let schedule = old.schedule.with_length(time_ms, settings.epoch_seconds);
        write(view, name, (old.master_key, version, schedule), settings)
    }
}

fn write(
    view: &mut View<'_>,
    name: &Label,
    (master_key, version, schedule): (Hash, u64, Schedule),
    settings: &Settings,
) -> Result<Effects, Failure> {
    let (blob, accounts) =
        (codec::encode(settings), |sites: &[Site]| sites.iter().map(|site| site.account).collect());
    let tenant = Tenant {
        master_key,
        settings: blob_hash(&blob),
        version,
        schedule,
        owner: settings.owner,
        quota: settings.quota,
        reuse: settings.reuse,
        issuers: accounts(&settings.issuers),
        collectors: accounts(&settings.collectors),
    };
    view.put_record(&tenant_key(name), &tenant)?;
    Ok(Effects { blobs: vec![blob], ..Effects::default() })
}
