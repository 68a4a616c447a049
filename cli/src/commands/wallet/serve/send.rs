//! The route that pays, once for each idempotency key.

use serde::Deserialize;
use serde_json::{Value, json};
use tamandua_client::{Paid, TxStatus};

use super::routes::Call;
use super::{MAX_SENDS, Service};
use crate::commands::outcome::{self, add_fields};
use crate::failure::{Exit, Failure, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Send {
    to: String,
    amount: Option<String>,
    asset: Option<String>,
    reference: Option<String>,
}

/// Keeps a second request with the same id from racing the first, which would cost a fee.
struct Turn<'a>(&'a Service, &'a str);

impl<'a> Turn<'a> {
    fn take(service: &'a Service, id: &'a str) -> Result<Self> {
        let mut sending = service.sending.lock();
        if sending.contains(id) {
            Err(Failure::new(
                Exit::Refused,
                "in_progress",
                "a send with this key is under way; ask again in a moment",
            ))
        } else if sending.len() >= MAX_SENDS {
            Err(Failure::new(
                Exit::Refused,
                "busy",
                format!("{MAX_SENDS} sends are under way; ask again in a moment"),
            ))
        } else {
            sending.insert(id.into());
            Ok(Self(service, id))
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.sending.lock().remove(self.1);
    }
}

pub(super) fn send(service: &Service, call: &Call) -> Result<Value> {
    let read_only = || {
        Failure::new(
            Exit::Refused,
            "read_only",
            "a send needs the token in serve.token, and a service with --from",
        )
    };
    let keys =
        service.keys.as_ref().filter(|_| service.token.check(&call.headers).is_ok()).ok_or_else(read_only)?;
    let id = call
        .header("Idempotency-Key")?
        .ok_or_else(|| Failure::usage("a send needs an `Idempotency-Key` header"))?;
    let Send { to, amount, asset, reference } = tamandua_http::json(&call.body).map_err(Failure::usage)?;
    let order = service
        .context
        .link(&to)?
        .with(amount.as_deref(), asset.as_deref(), reference.as_deref())?
        .order()?;
    let _turn = Turn::take(service, id)?;
    service.with_wallet(|wallet| {
        let (transaction, status) = match wallet.pay_once(keys.payer(), id, order)? {
            Paid::Before(id, landed) => return Ok(outcome::repeated(id, landed).0),
            Paid::Now(transaction, status) => (transaction, status),
            Paid::Unknown(transaction, _) => (transaction, TxStatus::Pending),
        };
        let status = outcome::of_cargo(wallet, &transaction, status)?;
        let (id, mut fields) = outcome::sent_fields(&transaction, &status);
        if let TxStatus::Landed(_) = status {
            add_fields(&mut fields, outcome::in_full(id, Some(&status)).0);
        }
        fields["repeated"] = json!(false);
        Ok(fields)
    })
}
