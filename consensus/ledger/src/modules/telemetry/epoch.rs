//! An epoch's life on chain: from its verified key to the sweep.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_credentials::Element;
use tamandua_credentials::attribute::{MAX_MASTER_KEY_BYTES, MAX_PROOF_BYTES, MasterKey};
use tamandua_primitives::codec;

use super::{LIVE_EPOCH, MAX_COUNTS, Tag, Tally, Tenant, UNDERIVED_KEY, counter_key, epoch_key};
use crate::modules::{Failure, Label, View};
use crate::{Address, blob_hash};

/// The attribute from which an epoch's key is derived.
pub fn attribute(epoch: u32) -> [u8; 4] {
    epoch.to_be_bytes()
}

/// An epoch that is open, or has expired and is not yet swept.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Epoch {
    /// The VOPRF's public key.
    pub key: [u8; 32],
    /// The tenant's quota when the epoch opened.
    pub quota: u32,
    /// Its limit on a token's uses then. A lower one would strand tokens that were counted under this one.
    pub reuse: u32,
    /// The tokens issued.
    pub issued: u64,
    /// The reports accepted.
    pub used: u64,
    /// The counters that are in the dictionary. The record outlasts them all, so that none is forgotten.
    pub counters: u64,
}

/// An epoch's key, with what shows it to be the only possible one.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Opening {
    /// The epoch.
    pub epoch: u32,
    /// The tenant's master key, of which validators hold only the hash.
    #[borsh(deserialize_with = "codec::bounded_bytes::<_, MAX_MASTER_KEY_BYTES>")]
    pub master_key: Vec<u8>,
    /// The VOPRF's public key.
    pub key: [u8; 32],
    /// The proof of its derivation.
    #[borsh(deserialize_with = "codec::bounded_bytes::<_, MAX_PROOF_BYTES>")]
    pub proof: Vec<u8>,
}

impl Opening {
    /// PKVerify, against the master key that it carries.
    pub fn verify(&self) -> Option<Element> {
        let (master, key) =
            (MasterKey::from_bytes(&self.master_key).ok()?, Element::from_bytes(&self.key).ok()?);
        master.verify(&attribute(self.epoch), &key, &self.proof).ok().map(|()| key)
    }

    /// Opening an open epoch does nothing, so that issuers need not agree on who goes first.
    pub(super) fn apply(
        &self,
        view: &mut View<'_>,
        name: &Label,
        signer: &Address,
        time_ms: u64,
    ) -> Result<(), Failure> {
        let (tenant, record) = (Tenant::read(view, name)?, epoch_key(name, self.epoch));
        tenant.admit(Tally::Issued, signer, self.epoch, time_ms)?;
        if blob_hash(&self.master_key) != tenant.master_key {
            return Err(UNDERIVED_KEY);
        }
        if view.get(&record)?.is_none() {
            let Tenant { quota, reuse, .. } = tenant;
            view.put_record(
                &record,
                &Epoch { key: self.key, quota, reuse, issued: 0, used: 0, counters: 0 },
            )?;
        }
        Ok(())
    }
}

/// Some counters of an expired epoch, to be deleted. The epoch's record goes with its last counter.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Sweep {
    /// The epoch.
    pub epoch: u32,
    /// Those that are absent are passed over.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_COUNTS>")]
    pub counters: Vec<(Tally, Tag)>,
}

impl Sweep {
    /// If the tail runs out, what was deleted stays deleted, and a later sweep takes the rest.
    pub(super) fn apply(&self, view: &mut View<'_>, name: &Label, time_ms: u64) -> Result<(), Failure> {
        if !Tenant::read(view, name)?.schedule.has_expired(self.epoch, time_ms) {
            return Err(LIVE_EPOCH);
        }
        let record = epoch_key(name, self.epoch);
        let Some(mut epoch) = view.record::<Epoch>(&record)? else { return Ok(()) };
        for (tally, tag) in &self.counters {
            let key = counter_key(name, self.epoch, *tally, tag);
            if view.get(&key)?.is_some() && view.delete(&key).is_ok() {
                epoch.counters = epoch.counters.saturating_sub(1);
            }
        }
        if epoch.counters > 0 || view.delete(&record).is_err() {
            view.put_record(&record, &epoch)?;
        }
        Ok(())
    }
}
