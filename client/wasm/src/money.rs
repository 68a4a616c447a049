//! What an account has.

use serde_json::{Value, json};
use tamandua_ledger::{Address, Currency};

use crate::{Args, Failure, Result, Session};

pub(crate) async fn call(session: &Session, method: &str, args: &Args) -> Result<Value> {
    let (address, currency): (Address, Currency) =
        (args.required("address")?, args.optional("asset")?.unwrap_or_default());
    let client = &mut *session.client.lock().await;
    let (head, height) = session.at(client, args).await?;
    Ok(match method {
        "balance" => {
            let units = match currency.asset() {
                None => client.get_balance(&head, height, &address).await?.unwrap_or_default().0,
                Some(asset) => client.holding(&head, height, &address, &asset).await?.units,
            };
            json!({ "height": height.0, "balance": currency.format(units), "asset": currency.asset() })
        }
        "holdings" => {
            let holdings = client.holdings(&head, height, &address).await?.into_iter().map(|(asset, holding)| {
                json!({ "asset": asset, "balance": Currency::from(asset).format(holding.units), "frozen": holding.is_frozen })
            });
            json!({ "height": height.0, "holdings": Value::from_iter(holdings) })
        }
        _ => return Err(Failure::no_method(method)),
    })
}
