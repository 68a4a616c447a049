//! What needs no chain: keys, amounts, links and approvals.

use serde_json::{Value, json};
use tamandua_client_core::Order;
use tamandua_client_core::keys::Mnemonic;
use tamandua_ledger::{Address, Currency, Payee};
use tamandua_protocol::views;

use crate::{Args, Failure, Result};

/// A payment's parts. Its `amount` is null if it is of all that there is.
pub(crate) fn order(order: &Order) -> Value {
    let amount = order.units.map(|units| order.currency.format(units));
    views::joined(views::money(order.currency, 0, &order.memo), json!({ "to": order.to, "amount": amount }))
}

pub(crate) fn call(method: &str, args: &Args) -> Result<Value> {
    let currency = || args.optional::<Currency>("asset").map(Option::unwrap_or_default);
    Ok(match method {
        "words" => json!(
            *Mnemonic::of_entropy(
                args.secret.first_chunk().ok_or_else(|| Failure::input("too little entropy"))?
            )
            .phrase()
        ),
        "seed" => {
            let key = Mnemonic::parse(str::from_utf8(&args.secret).map_err(Failure::input)?)?.signing_key();
            json!(key.seed().map(hex::encode))
        }
        "address" => json!(Address(args.signer()?.public_key())),
        "tagged" => {
            json!(Payee { address: args.required("address")?, tag: Some(args.required("tag")?) }.to_string())
        }
        "units" => json!(
            currency()?.parse(args.required_text("amount")?.trim()).map_err(Failure::input)?.to_string()
        ),
        "amount" => json!(currency()?.format(args.required::<i128>("units")?)),
        "link" => json!(args.link()?.to_string()),
        "payment" => {
            let link = args.link()?;
            order(&link.order().or_else(|_| link.order_of_all())?)
        }
        #[cfg(feature = "modules")]
        "proposal" => crate::vault::show(args)?,
        #[cfg(feature = "modules")]
        "approve" => crate::vault::approve(args)?,
        _ => return Err(Failure::no_method(method)),
    })
}
