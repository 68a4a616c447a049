//! What has come to an account, and gone from it.

use serde_json::{Value, json};
use tamandua_client_core::{Entry, Feed, Incoming, Moment};
use tamandua_ledger::{Address, Amount, Currency, Height};
use tamandua_protocol::views;

use crate::{Args, Failure, Result, Session};

pub(crate) async fn call(session: &Session, method: &str, args: &Args) -> Result<Value> {
    let (address, currency): (Address, Currency) =
        (args.required("address")?, args.optional("asset")?.unwrap_or_default());
    let client = &mut *session.client.lock().await;
    let (head, height) = session.at(client, args).await?;
    Ok(match method {
        "statement" => {
            let since = args.number("sinceMs")?.map_or(Moment::After(Height(0)), Moment::TimeMs);
            let until = args.number("untilMs")?.map_or(Moment::After(height), Moment::TimeMs);
            let statement = client.statement_between(&head, &address, currency, since, until).await?;
            let end = |(height, units): (Height, Amount)| json!({ "height": height.0, "balance": currency.format(units.0) });
            let entry = |entry: &Entry| {
                let more = json!({
                    "id": entry.id, "height": entry.height.0, "time_ms": entry.time_ms, "counterparty": entry.counterparty,
                    "fee": entry.fee, "failed": entry.is_failed,
                });
                views::joined(views::money(currency, entry.change, &entry.memo), more)
            };
            json!({
                "opening": end(statement.opening), "closing": end(statement.closing), "cut_short": statement.is_cut_short,
                "complete": statement.unexplained() == 0, "entries": Value::from_iter(statement.entries.iter().map(entry)),
            })
        }
        "payments" => {
            let mut feed =
                Feed::new(address, args.optional("cursor")?.unwrap_or_default()).only(args.list("assets")?);
            let page = session.wallet(client).payments(&head, &mut feed).await?;
            let payment = |one: &Incoming| {
                let more = json!({
                    "cursor": one.cursor.to_string(), "id": one.id, "height": one.height.0, "time_ms": one.time_ms,
                    "from": one.from,
                });
                views::joined(views::money(one.currency, one.units, &one.memo), more)
            };
            json!({
                "payments": Value::from_iter(page.payments.iter().map(payment)), "cursor": page.cursor.to_string(),
                "complete": page.is_complete, "more": page.has_more,
            })
        }
        _ => return Err(Failure::no_method(method)),
    })
}
