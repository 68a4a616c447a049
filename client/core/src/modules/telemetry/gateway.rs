//! A tenant's gateway for Oblivious HTTP, as the chain shows it to everyone.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use tamandua_dictionary::{Key, Value};
use tamandua_ledger::modules::telemetry::Settings;
use tamandua_ledger::modules::{Label, kv};

/// The key that uploads are sealed to, and the relays that carry them. On chain it is JSON in a `kv` entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Gateway {
    /// The X25519 key of all the tenant's collectors.
    #[serde(with = "hex")]
    pub key: [u8; 32],
    /// The relays' addresses.
    pub relays: Vec<String>,
}

impl Gateway {
    /// Its entry's name.
    pub fn entry(tenant: &Label) -> kv::Name {
        kv::Name::new(format!("tamandua/gateway/{tenant}").as_bytes()).expect("a label is short")
    }

    /// Where it may be: with the owner, or else with the first issuer, who stays when the owner changes.
    pub fn keys(tenant: &Label, settings: &Settings) -> Vec<Key> {
        let issuer = settings.issuers.first().map(|site| site.account).filter(|site| *site != settings.owner);
        let holders = [settings.owner].into_iter().chain(issuer);
        holders.map(|holder| kv::entry_key(&holder, &Self::entry(tenant))).collect()
    }

    /// The one in the values of those keys. One that cannot be read has no relay, so nothing is sent in its stead.
    pub fn of(values: Vec<Option<Value>>) -> Option<Self> {
        values.into_iter().flatten().next().map(|value| serde_json::from_slice(&value).unwrap_or_default())
    }

    /// The action that publishes it, unless it is too long for an entry.
    pub fn publish(&self, tenant: &Label) -> Option<kv::Action> {
        Some(kv::Action::Put(Self::entry(tenant), Value::new(&serde_json::to_vec(self).ok()?).ok()?))
    }

    /// Where `relay` takes the tenant's uploads. An address with no path is that of `tamandua telemetry relay`.
    pub fn resource(relay: &str, tenant: &Label) -> String {
        match relay.trim_end_matches('/') {
            base if base.matches('/').count() <= 2 => format!("{base}/v1/relay/{tenant}"),
            _ => relay.into(),
        }
    }
}
