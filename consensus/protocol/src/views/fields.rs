//! What each kind of record says.

use serde_json::{Value, json};
use tamandua_dictionary::{Key, Value as Stored};
use tamandua_ledger::modules::validators::Ballot;
use tamandua_ledger::modules::{Label, asset, directory, escrow, kv, log, read_record, telemetry, vault};
use tamandua_ledger::{Address, Amount, Currency};
use tamandua_primitives::{codec, rfc6962::Tree};

/// The address that follows a module's byte.
fn owner(key: &Key) -> Option<Address> {
    codec::decode(key.get(1..33)?, 32).ok()
}

/// The label that follows a module's byte and its table's.
fn label(key: &Key) -> Option<Label> {
    borsh::BorshDeserialize::deserialize(&mut key.get(2..)?).ok()
}

pub(super) fn account(key: &Key, value: &Stored) -> Option<Value> {
    Some(json!({ "address": owner(key)?, "balance": read_record::<Amount>(value)? }))
}

pub(super) fn value(key: &Key, value: &Stored) -> Option<Value> {
    let [name, value] = [kv::name_of(key), value].map(String::from_utf8_lossy);
    Some(json!({ "owner": owner(key)?, "key": name, "value": value }))
}

pub(super) fn ballot(_: &Key, value: &Stored) -> Option<Value> {
    Some(json!({ "proposal": Ballot::of_value(value)?.proposal.to_string() }))
}

pub(super) fn log(key: &Key, value: &Stored) -> Option<Value> {
    let tree = read_record::<Tree>(value)?.checkpoint();
    Some(json!({ "name": label(key)?, "size": tree.size, "root": tree.root }))
}

pub(super) fn writers(key: &Key, value: &Stored) -> Option<Value> {
    let log::Settings { owner, writers, .. } = read_record(value)?;
    Some(json!({ "name": label(key)?, "owner": owner, "writers": writers }))
}

pub(super) fn directory(key: &Key, value: &Stored) -> Option<Value> {
    let directory::Record { operator, url, state, height, period_ms, period_start_ms, .. } =
        read_record(value)?;
    Some(json!({
        "name": label(key)?, "operator": operator, "url": url.as_str(), "period": state.period, "epoch": state.epoch,
        "height": height.0, "period_ms": period_ms, "period_start_ms": period_start_ms,
    }))
}

pub(super) fn tenant(key: &Key, value: &Stored) -> Option<Value> {
    let tenant: telemetry::Tenant = read_record(value)?;
    Some(json!({
        "name": label(key)?, "version": tenant.version, "master_key": tenant.master_key, "settings": tenant.settings,
    }))
}

pub(super) fn receiver(_: &Key, value: &Stored) -> Option<Value> {
    let escrow::Receiver { name, owner, kind, fingerprint, height, .. } = read_record(value)?;
    Some(json!({
        "name": name, "owner": owner, "kind": kind.to_string(), "fingerprint": fingerprint.to_string(), "height": height.0,
    }))
}

pub(super) fn deposit(_: &Key, value: &Stored) -> Option<Value> {
    let escrow::Deposit { id, owner, receiver, label, kind, fingerprint, height, .. } = read_record(value)?;
    Some(json!({
        "id": id, "owner": owner, "receiver": receiver, "label": label, "kind": kind.to_string(),
        "fingerprint": fingerprint.to_string(), "height": height.0,
    }))
}

pub(super) fn vault(key: &Key, value: &Stored) -> Option<Value> {
    let vault::Record { terms, sequence, .. } = read_record(value)?;
    Some(
        json!({ "address": owner(key)?, "members": terms.members(), "threshold": terms.threshold(), "sequence": sequence }),
    )
}

pub(super) fn asset(key: &Key, value: &Stored) -> Option<Value> {
    Some(super::asset(codec::decode(key.get(2..)?, 32).ok()?, &read_record(value)?))
}

pub(super) fn holding(key: &Key, value: &Stored) -> Option<Value> {
    let (holder, id) = asset::holding_of(key)?;
    let asset::Holding { units, is_frozen, .. } = read_record(value)?;
    Some(
        json!({ "holder": holder, "asset": id, "balance": Currency::from(id).format(units), "frozen": is_frozen }),
    )
}

/// What a tenant's blob of settings says.
pub fn tenant_settings(blob: &[u8]) -> Option<Value> {
    let settings: telemetry::Settings = codec::decode(blob, telemetry::Settings::MAX_BYTES).ok()?;
    let sites = |sites: &[telemetry::Site]| Value::from_iter(sites.iter().map(|site| site.url.as_str()));
    let field = |field: &telemetry::Field| json!({ "name": field.name, "type": format!("{:?}", field.kind).to_lowercase() });
    Some(json!({
        "owner": settings.owner, "quota": settings.quota, "reuse": settings.reuse, "epoch_seconds": settings.epoch_seconds,
        "fields": Value::from_iter(settings.fields.iter().map(field)),
        "issuers": sites(&settings.issuers), "collectors": sites(&settings.collectors),
    }))
}
