//! The rules that need a tenant's state, restated.

use std::collections::BTreeMap;

use tamandua_dictionary::Key;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::{Action, Counts, Settings, Site, Tally, tenant_key};
use tamandua_ledger::{Address, Failure, blob_hash};
use tamandua_primitives::codec;

use super::epoch::Epoch;
use crate::workloads::model::{failure, require};

pub(super) type Tenants = BTreeMap<Label, Tenant>;

#[derive(Clone)]
pub(super) struct Tenant {
    pub(super) master_key: Vec<u8>,
    pub(super) settings: Settings,
    pub(super) version: u64,
    /// The epoch of the last change of settings, and when that epoch ends.
    turn: (u32, u64),
    pub(super) epochs: BTreeMap<u32, Epoch>,
}

fn length_ms(settings: &Settings) -> u64 {
    u64::from(settings.epoch_seconds) * 1000
}

fn accounts(sites: &[Site]) -> Vec<Address> {
    sites.iter().map(|site| site.account).collect()
}

impl Tenant {
    /// The epoch at `time_ms`, and when it ends.
    pub(super) fn turn_at(&self, time_ms: u64) -> (u32, u64) {
        let (mut epoch, mut ends_ms) = self.turn;
        while ends_ms <= time_ms {
            (epoch, ends_ms) = (epoch + 1, ends_ms + length_ms(&self.settings));
        }
        (epoch, ends_ms)
    }

    /// An epoch is good through the next one. There is no epoch 0.
    pub(super) fn has_expired(&self, epoch: u32, time_ms: u64) -> bool {
        epoch == 0 || epoch + 2 <= self.turn_at(time_ms).0
    }

    fn admit(&self, signer: &Address, tally: Tally, epoch: u32, time_ms: u64) -> Result<(), Failure> {
        let sites = if tally == Tally::Issued { &self.settings.issuers } else { &self.settings.collectors };
        require(accounts(sites).contains(signer), "not_authorized")?;
        require(!self.has_expired(epoch, time_ms), "expired_epoch")?;
        require(epoch <= self.turn_at(time_ms).0, "future_epoch")
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let Settings { owner, quota, reuse, issuers, collectors, .. } = &self.settings;
        let blobs = (blob_hash(&self.master_key), blob_hash(&codec::encode(&self.settings)));
        let (schedule, sites) =
            ((self.turn, length_ms(&self.settings)), (accounts(issuers), accounts(collectors)));
        codec::encode(&(blobs, self.version, schedule, owner, quota, reuse, sites))
    }

    pub(super) fn entries(&self, name: &Label) -> Vec<(Key, Vec<u8>)> {
        let epochs = self.epochs.iter().flat_map(|(number, epoch)| epoch.entries(name, *number));
        epochs.chain([(tenant_key(name), self.encode())]).collect()
    }
}

fn find<'a>(tenants: &'a mut Tenants, name: &Label) -> Result<&'a mut Tenant, Failure> {
    tenants.get_mut(name).ok_or_else(|| failure("no_such_tenant"))
}

pub(super) fn apply(
    tenants: &mut Tenants,
    signer: &Address,
    action: &Action,
    time_ms: u64,
) -> Result<Vec<u8>, Failure> {
    match action {
        Action::Create(name, founding) => {
            require(!tenants.contains_key(name), "tenant_exists")?;
            let (master_key, settings) = (founding.master_key.clone(), founding.settings.clone());
            let turn = (1, time_ms + length_ms(&settings));
            tenants.insert(
                name.clone(),
                Tenant { master_key, settings, version: 0, turn, epochs: BTreeMap::new() },
            );
        }
        Action::Update(name, version, settings) => {
            let tenant = find(tenants, name)?;
            require(tenant.settings.owner == *signer, "not_authorized")?;
            require(tenant.version == *version, "stale_settings")?;
            let (epoch, ends_ms) = tenant.turn_at(time_ms);
            tenant.turn = (epoch, ends_ms.min(time_ms + length_ms(settings)));
            (tenant.settings, tenant.version) = (settings.clone(), version + 1);
        }
        Action::Open(name, opening) => {
            let tenant = find(tenants, name)?;
            tenant.admit(signer, Tally::Issued, opening.epoch, time_ms)?;
            require(opening.master_key == tenant.master_key, "underived_key")?;
            tenant.epochs.entry(opening.epoch).or_insert(Epoch::new(opening.key, &tenant.settings));
        }
        Action::Count(name, Counts { epoch, tally, counts }) => {
            let tenant = find(tenants, name)?;
            tenant.admit(signer, *tally, *epoch, time_ms)?;
            let epoch = tenant.epochs.get_mut(epoch).ok_or_else(|| failure("unopened_epoch"))?;
            return Ok(codec::encode(&Vec::from_iter(counts.iter().map(|count| epoch.count(*tally, count)))));
        }
        Action::Sweep(name, sweep) => {
            let tenant = find(tenants, name)?;
            require(tenant.has_expired(sweep.epoch, time_ms), "live_epoch")?;
            if let Some(epoch) = tenant.epochs.get_mut(&sweep.epoch) {
                epoch.sweep(&sweep.counters);
            }
        }
        _ => unreachable!("no other kind is sent"),
    }
    Ok(Vec::new())
}
