//! Past blocks, the validators, the modules' records, `kv`, and logs.

use serde_json::{Value, json};
use tamandua_client_core::ClientError;
use tamandua_client_core::modules::log::Log;
use tamandua_dictionary::Key;
use tamandua_ledger::modules::{kv, telemetry};
use tamandua_protocol::views::{self, FILTERS, Kind};

use crate::{Args, Failure, Result, Session, sending};

const MAX_VALUES: usize = 10_000;

fn kind(args: &Args) -> Result<&'static Kind> {
    Kind::named(args.required_text("kind")?).ok_or_else(|| Failure::input("there is no such kind of record"))
}

fn name(args: &Args) -> Result<kv::Name> {
    kv::Name::new(&args.bytes("key")?.unwrap_or_default()).map_err(Failure::input)
}

pub(crate) async fn call(session: &Session, method: &str, args: &Args) -> Result<Value> {
    let client = &mut *session.client.lock().await;
    let (head, height) = session.at(client, args).await?;
    Ok(match method {
        "block" => views::block(&client.summary(&head, height).await?),
        "asset" => {
            let id = args.required("asset")?;
            json!(client.asset(&head, &id).await?.map(|record| views::asset(id, &record)))
        }
        "validators" => views::validators(&client.rules(&head).await?),
        "one" => {
            let (kind, at) = (kind(args)?, json!({ "height": height.0 }));
            let key = kind.key(args.required_text("id")?.trim()).map_err(Failure::input)?;
            json!(
                client
                    .get(&head, height, &key)
                    .await?
                    .map(|value| views::joined(kind.record(&key, &value), at))
            )
        }
        "list" => {
            let (kind, mut filters) = (kind(args)?, Vec::new());
            for name in FILTERS {
                filters.extend(args.optional(name)?.map(|value| (name, value)));
            }
            let prefix = kind.prefix(&filters).map_err(Failure::input)?;
            let start = Key::new(&args.bytes("start")?.unwrap_or_default())
                .map_err(Failure::input)?
                .max(prefix.clone());
            let limit = args.number("limit")?.unwrap_or(50).try_into().unwrap_or(usize::MAX);
            let page = client.page(&head, height, (&prefix, &start), limit).await?;
            let records = page
                .entries
                .iter()
                .filter(|(key, _)| kind.has(key))
                .map(|(key, value)| kind.record(key, value));
            let next = page.resume.filter(|key| kind.has(key)).map(|key| hex::encode(&*key));
            json!({ "height": height.0, "records": Value::from_iter(records), "next": next })
        }
        "value" => {
            let key = kv::entry_key(&args.required("owner")?, &name(args)?);
            json!(client.get(&head, height, &key).await?.map(|value| hex::encode(&*value)))
        }
        "values" => {
            let prefix = kv::entry_key(&args.required("owner")?, &name(args)?);
            let entries = client.list(&head, height, &prefix, MAX_VALUES).await?;
            entries
                .iter()
                .map(|(key, value)| json!([hex::encode(kv::name_of(key)), hex::encode(&**value)]))
                .collect()
        }
        "sign" => {
            let action = match args.bytes("value")? {
                Some(value) => kv::Action::Put(
                    name(args)?,
                    tamandua_dictionary::Value::new(&value).map_err(Failure::input)?,
                ),
                None => kv::Action::Delete(name(args)?),
            };
            sending::sign(session, client, args, action.into()).await?
        }
        "tenantSettings" => {
            match client
                .record::<telemetry::Tenant>(&head, &telemetry::tenant_key(&args.required("name")?))
                .await?
            {
                Some(tenant) => views::tenant_settings(&client.blob(tenant.settings).await?)
                    .ok_or(ClientError::UnknownRecord)?,
                None => Value::Null,
            }
        }
        _ => log(&mut Log::new(client, head, args.required("name")?), method, args).await?,
    })
}

async fn log(log: &mut Log<'_, crate::Platform>, method: &str, args: &Args) -> Result<Value> {
    let tree = log.checkpoint().await?;
    let more = match method {
        "checkpoint" => json!({}),
        "consistency" => {
            let (old, path) = log.earlier(tree, args.required_number("size")?).await?;
            json!({ "old_size": old.size, "old_root": old.root, "path": path })
        }
        "inclusion" => {
            let indexes: Vec<u64> = args.typed("indexes")?;
            let leaves = log.prove(tree, &indexes).await?.into_iter().zip(&indexes).map(|(found, index)| {
                json!({ "index": index, "leaf": hex::encode(found.leaf), "path": found.path })
            });
            json!({ "leaves": Value::from_iter(leaves) })
        }
        _ => return Err(Failure::no_method(method)),
    };
    Ok(views::joined(json!({ "size": tree.size, "root": tree.root }), more))
}
