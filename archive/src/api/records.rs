//! The modules' records, with what each says in words.

use serde_json::{Value, json};
use tamandua_dictionary::{Key, Source};
use tamandua_ledger::modules::{log, read_record, telemetry};
use tamandua_primitives::{codec, rfc6962::Tree};
use tamandua_protocol::modules::log::{Ask, Inclusions, Query};
use tamandua_protocol::views::{self, FILTERS, Kind};
use tamandua_protocol::{Refusal, Request, Response};

use super::{Answer, Api, Params};
use crate::history::State;

const MAX_RECORDS: usize = 200;
const MAX_LEAVES: usize = 100;

fn kind(params: &Params) -> Result<&'static Kind, Refusal> {
    Kind::named(&params.required::<String>("kind")?).ok_or(Refusal::NotFound)
}

fn state<'a>(api: &'a Api, params: &Params) -> Result<State<'a>, Refusal> {
    Ok(api.history().at(params.height(api.history().latest())?)?)
}

fn value(state: &State<'_>, key: &Key) -> Result<tamandua_dictionary::Value, Refusal> {
    let slot = state.covering(key)?.slot;
    (slot.key == *key).then(|| slot.value.clone()).ok_or(Refusal::NotFound)
}

pub(super) fn list(api: &Api, params: &Params) -> Answer {
    let (kind, state, limit) = (kind(params)?, state(api, params)?, params.limit(50, MAX_RECORDS)?);
    let filters = FILTERS.iter().filter_map(|&name| Some((name, params.required(name).ok()?)));
    let prefix = kind.prefix(&Vec::from_iter(filters)).map_err(Refusal::BadRequest)?;
    let start = params.key("start")?.max(prefix.clone());
    let first = state.covering(&start)?.slot;
    let (mut next, mut records) =
        (if first.key == start { Some(start) } else { first.next.clone() }, Vec::new());
    let is_of_kind = |key: &Key| key.starts_with(&prefix) && kind.has(key);
    while let Some(key) = next.take_if(|key| is_of_kind(key) && records.len() < limit) {
        let slot = state.covering(&key)?.slot;
        records.push(kind.record(&key, &slot.value));
        next = slot.next.clone();
    }
    let next = next.filter(is_of_kind).map(|key| hex::encode(&*key));
    Ok(json!({ "height": state.height().0, "records": records, "next": next }))
}

pub(super) fn one(api: &Api, params: &Params) -> Answer {
    let (kind, state) = (kind(params)?, state(api, params)?);
    let key = kind.key(&params.required::<String>("id")?).map_err(Refusal::BadRequest)?;
    Ok(views::joined(kind.record(&key, &value(&state, &key)?), json!({ "height": state.height().0 })))
}

pub(super) fn tenant_settings(api: &Api, params: &Params) -> Answer {
    let record = value(&state(api, params)?, &telemetry::tenant_key(&params.required("name")?))?;
    let tenant: telemetry::Tenant = read_record(&record).ok_or(Refusal::NotFound)?;
    api.history()
        .blob(tenant.settings)?
        .and_then(|blob| views::tenant_settings(&blob))
        .ok_or(Refusal::NotFound)
}

pub(super) fn leaves(api: &Api, params: &Params) -> Answer {
    let (name, state) = (params.required("name")?, state(api, params)?);
    let size = read_record::<Tree>(&value(&state, &log::tree_key(&name))?).ok_or(Refusal::NotFound)?.size();
    let first = params.optional("first")?.unwrap_or(0);
    let indexes = (first..size).take(params.limit(20, MAX_LEAVES)?).collect();
    let query =
        codec::encode(&Query { log: name, height: state.height(), size, ask: Ask::Inclusion { indexes } });
    let Response::Bytes(bytes) = api.ask(Request::Module { prefix: log::PREFIX, query })? else {
        return Err(Refusal::NotFound);
    };
    let Inclusions(found) =
        codec::decode(&bytes, bytes.len()).map_err(|error| Refusal::Failed(error.to_string()))?;
    let leaves = (first..size)
        .zip(found)
        .map(|(index, found)| json!({ "index": index, "leaf": hex::encode(found.leaf) }));
    Ok(json!({ "height": state.height().0, "size": size, "leaves": Value::from_iter(leaves) }))
}
