//! The modules' records, listed by kind, with what each says in words.

use serde_json::{Value, json};
use tamandua_dictionary::{Key, Slot, Source};
use tamandua_ledger::modules::validators::{self, Ballot};
use tamandua_ledger::modules::{
    Label, asset, bank, directory, escrow, kv, log, read_record, telemetry, vault,
};
use tamandua_ledger::{Address, Amount, Currency};
use tamandua_primitives::{codec, rfc6962::Tree};
use tamandua_protocol::Refusal;

use super::{Answer, Api, Params};
use crate::ArchiveError;

const MAX_RECORDS: usize = 200;

type Describe = fn(&Slot) -> Option<Value>;

/// Each kind with the start of its keys.
const KINDS: &[(&str, &[u8], Describe)] = &[
    ("accounts", &[bank::PREFIX], account),
    ("values", &[kv::PREFIX], value),
    ("ballots", &[validators::PREFIX], ballot),
    ("logs", &[log::PREFIX, 0], log),
    ("directories", &[directory::PREFIX, 0], directory),
    ("tenants", &[telemetry::PREFIX, 0], tenant),
    ("receivers", &[escrow::PREFIX, 0], receiver),
    ("deposits", &[escrow::PREFIX, 1], deposit),
    ("vaults", &[vault::PREFIX], vault),
    ("assets", &[asset::PREFIX, 0], asset),
    ("holdings", &[asset::PREFIX, 1], holding),
];

pub(super) fn list(api: &Api, params: &Params) -> Answer {
    let kind: String = params.required("kind")?;
    let &(_, prefix, describe) = KINDS.iter().find(|(name, ..)| *name == kind).ok_or(Refusal::NotFound)?;
    let (state, limit) =
        (api.history().at(params.height(api.history().latest())?)?, params.limit(50, MAX_RECORDS)?);
    let prefix = match params.optional("holder")? {
        None => Key::new(prefix).map_err(ArchiveError::from)?,
        Some(holder) if kind == "holdings" => asset::holdings_prefix(&holder),
        Some(_) => return Err(Refusal::BadRequest("only holdings have a `holder`".into())),
    };
    let start = params.key("start")?.max(prefix.clone());
    let first = state.covering(&start)?.slot;
    let (mut next, mut records) =
        (if first.key == start { Some(start) } else { first.next.clone() }, Vec::new());
    // The voters' counts come after the last ballot.
    let is_of_kind = |key: &Key| {
        key.starts_with(&prefix) && (kind != "ballots" || validators::BallotId::of_key(key).is_some())
    };
    while let Some(key) = next.take_if(|key| is_of_kind(key) && records.len() < limit) {
        let slot = state.covering(&key)?.slot;
        records.push(json!({ "key": hex::encode(&*key), "value": hex::encode(&*slot.value), "fields": describe(&slot) }));
        next = slot.next.clone();
    }
    let next = next.filter(is_of_kind).map(|key| hex::encode(&*key));
    Ok(json!({ "height": state.height().0, "records": records, "next": next }))
}

/// The address that follows a module's byte.
fn owner(slot: &Slot) -> Option<Address> {
    codec::decode(slot.key.get(1..33)?, 32).ok()
}

/// The label that follows a module's byte and its table's.
fn label(slot: &Slot) -> Option<Label> {
    borsh::BorshDeserialize::deserialize(&mut slot.key.get(2..)?).ok()
}

fn account(slot: &Slot) -> Option<Value> {
    Some(json!({ "address": owner(slot)?, "balance": read_record::<Amount>(&slot.value)? }))
}

fn value(slot: &Slot) -> Option<Value> {
    let [key, value] = [kv::name_of(&slot.key), &slot.value].map(String::from_utf8_lossy);
    Some(json!({ "owner": owner(slot)?, "key": key, "value": value }))
}

fn ballot(slot: &Slot) -> Option<Value> {
    Some(json!({ "proposal": Ballot::of_value(&slot.value)?.proposal.to_string() }))
}

fn log(slot: &Slot) -> Option<Value> {
    let tree = read_record::<Tree>(&slot.value)?.checkpoint();
    Some(json!({ "name": label(slot)?, "size": tree.size, "root": tree.root }))
}

fn directory(slot: &Slot) -> Option<Value> {
    let directory::Record { operator, url, state, .. } = read_record(&slot.value)?;
    Some(
        json!({ "name": label(slot)?, "operator": operator, "url": url.as_str(), "period": state.period, "epoch": state.epoch }),
    )
}

fn tenant(slot: &Slot) -> Option<Value> {
    let tenant: telemetry::Tenant = read_record(&slot.value)?;
    Some(json!({ "name": label(slot)?, "version": tenant.version, "master_key": tenant.master_key }))
}

fn receiver(slot: &Slot) -> Option<Value> {
    let escrow::Receiver { name, owner, kind, fingerprint, .. } = read_record(&slot.value)?;
    Some(
        json!({ "name": name, "owner": owner, "kind": kind.to_string(), "fingerprint": fingerprint.to_string() }),
    )
}

fn deposit(slot: &Slot) -> Option<Value> {
    let escrow::Deposit { id, owner, receiver, label, kind, .. } = read_record(&slot.value)?;
    Some(json!({ "id": id, "owner": owner, "receiver": receiver, "label": label, "kind": kind.to_string() }))
}

fn vault(slot: &Slot) -> Option<Value> {
    let vault::Record { terms, sequence, .. } = read_record(&slot.value)?;
    Some(
        json!({ "address": owner(slot)?, "members": terms.members(), "threshold": terms.threshold(), "sequence": sequence }),
    )
}

fn asset(slot: &Slot) -> Option<Value> {
    let id: asset::AssetId = codec::decode(slot.key.get(2..)?, 32).ok()?;
    let asset::Record { issuer, supply, terms, .. } = read_record(&slot.value)?;
    Some(json!({
        "asset": id, "symbol": terms.symbol(), "issuer": issuer, "supply": Currency::from(id).format(supply),
        "decimals": terms.decimals(), "freezable": terms.is_freezable(),
    }))
}

fn holding(slot: &Slot) -> Option<Value> {
    let (holder, id) = asset::holding_of(&slot.key)?;
    let asset::Holding { units, is_frozen, .. } = read_record(&slot.value)?;
    Some(
        json!({ "holder": holder, "asset": id, "balance": Currency::from(id).format(units), "frozen": is_frozen }),
    )
}
