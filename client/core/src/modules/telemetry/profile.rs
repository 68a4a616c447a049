//! A tenant as the chain has it.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::Value;
use tamandua_ledger::Height;
use tamandua_ledger::modules::telemetry::{Settings, Tenant, tenant_key};
use tamandua_ledger::modules::{Label, read_record};
use tamandua_primitives::{Hash, codec};

use super::TelemetryError;
use crate::{Client, ClientError, Head, Host};

/// A tenant's record and its two blobs, all verified.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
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
    pub async fn read(
        client: &mut Client<impl Host>,
        head: &Head,
        name: &Label,
        known: Option<&Self>,
    ) -> Result<Self, TelemetryError> {
        let record = client.value(head, head.height(), &tenant_key(name)).await?.value;
        Self::of_record(client, head, (name, record), known).await
    }

    /// [`read`](Self::read), for a caller that has read the tenant's key at `head` along with others.
    pub async fn of_record(
        client: &mut Client<impl Host>,
        head: &Head,
        (name, record): (&Label, Option<Value>),
        known: Option<&Self>,
    ) -> Result<Self, TelemetryError> {
        let record = record.ok_or_else(|| TelemetryError::NoSuchTenant(name.clone()))?;
        let tenant: Tenant = read_record(&record).ok_or(ClientError::UnknownRecord)?;
        let settings = match known.filter(|known| known.tenant.settings == tenant.settings) {
            Some(known) => known.settings.clone(),
            None => codec::decode(&client.blob(tenant.settings).await?, Settings::MAX_BYTES)
                .map_err(|_| ClientError::UnknownRecord)?,
        };
        let master_key = match known.filter(|known| known.tenant.master_key == tenant.master_key) {
            Some(known) => known.master_key.clone(),
            None => client.blob(tenant.master_key).await?,
        };
        let (chain, height, time_ms) = (client.chain().hash, head.height(), head.summary().time_ms);
        Ok(Self { chain, name: name.clone(), tenant, settings, master_key, height, time_ms })
    }

    /// The epoch when this was read.
    pub fn epoch(&self) -> u32 {
        self.tenant.schedule.epoch_at(self.time_ms)
    }

    /// Whether `epoch` had expired when this was read. If so it always will have.
    pub fn has_expired(&self, epoch: u32) -> bool {
        self.tenant.schedule.has_expired(epoch, self.time_ms)
    }
}
