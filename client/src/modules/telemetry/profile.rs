//! A tenant as the chain has it. The core has the same fields; this type exists so that `read` can block.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_client_core::modules::telemetry as core;
use tamandua_dictionary::Value;
use tamandua_ledger::Height;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::{Settings, Tenant};
use tamandua_primitives::Hash;

use super::TelemetryError;
use crate::host::block;
use crate::{Client, Head};

/// A tenant's record and its two blobs, all verified.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Profile {
    /// The hash of the chain's genesis.
    pub chain: Hash,
    /// The tenant's name.
    pub name: Label,
    /// Its record.
    pub tenant: Tenant,
    /// Its settings.
    pub settings: Settings,
    /// Its master public key, encoded.
    pub master_key: Vec<u8>,
    /// The height at which this was read.
    pub height: Height,
    /// That block's time, in milliseconds since 1970.
    pub time_ms: u64,
}

impl Profile {
    /// Reads the tenant `name` at `head`. Blobs that `known` has are not fetched again.
    pub fn read(
        client: &mut Client,
        head: &Head,
        name: &Label,
        known: Option<&Self>,
    ) -> Result<Self, TelemetryError> {
        let known = known.map(Self::to_core);
        block(core::Profile::read(&mut client.0, head, name, known.as_ref())).map(Self::of_core)
    }

    /// [`read`](Self::read), for a caller that has read the tenant's key at `head` along with others.
    #[doc(hidden)]
    pub fn of_record(
        client: &mut Client,
        head: &Head,
        entry: (&Label, Option<Value>),
        known: Option<&Self>,
    ) -> Result<Self, TelemetryError> {
        let known = known.map(Self::to_core);
        block(core::Profile::of_record(&mut client.0, head, entry, known.as_ref())).map(Self::of_core)
    }

    /// The epoch when this was read.
    pub fn epoch(&self) -> u32 {
        self.tenant.schedule.epoch_at(self.time_ms)
    }

    /// Whether `epoch` had expired when this was read. If so it always will have.
    pub fn has_expired(&self, epoch: u32) -> bool {
        self.tenant.schedule.has_expired(epoch, self.time_ms)
    }

    pub(super) fn of_core(profile: core::Profile) -> Self {
        let core::Profile { chain, name, tenant, settings, master_key, height, time_ms } = profile;
        Self { chain, name, tenant, settings, master_key, height, time_ms }
    }

    fn to_core(&self) -> core::Profile {
        let Self { chain, name, tenant, settings, master_key, height, time_ms } = self.clone();
        core::Profile { chain, name, tenant, settings, master_key, height, time_ms }
    }
}
