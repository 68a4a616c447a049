//! Accounts, receipts, and sending.

use serde::Deserialize;
use serde_json::{Value, json};
use tamandua_ledger::limits::MAX_TRANSACTION_BYTES;
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Body, Height, Transaction, TxId};
use tamandua_primitives::{Signature, codec};
use tamandua_protocol::{Admission, MAX_BATCH, Refusal, views};

use super::{Answer, Api, Params};
use crate::bundler::Verdict;

const MAX_ACTIVITY: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Submission {
    transactions: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unsigned {
    #[serde(with = "hex")]
    body: Vec<u8>,
}

/// A place among an account's transactions.
struct Cursor(Height, TxId);

impl std::str::FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(height, id): (&str, &str)| Some(Self(Height(height.parse().ok()?), id.parse().ok()?));
        text.split_once('-').and_then(read).ok_or("it is a height and an id, with a dash between")
    }
}

/// What a body weighs and must pay now. Neither depends on its own fee, range or salt.
pub(super) fn fee(api: &Api, params: &Params) -> Answer {
    let wrong =
        |reason: String| Refusal::BadRequest(format!("`body` is not a transaction's body in hex: {reason}"));
    let Unsigned { body } =
        tamandua_http::json(&params.body).map_err(|error| Refusal::BadRequest(error.to_string()))?;
    let body: Body = codec::decode(&body, MAX_TRANSACTION_BYTES).map_err(|error| wrong(error.to_string()))?;
    let weight =
        Transaction::new(body, Signature([0; 64])).map_err(|error| wrong(error.to_string()))?.weight();
    let summary = api.latest()?.summary;
    Ok(json!({ "height": summary.height().0, "weight": weight.0, "fee": summary.fee_price.fee(weight) }))
}

pub(super) fn account(api: &Api, params: &Params) -> Answer {
    let (address, height): (Address, _) =
        (params.required("address")?, params.height(api.history().latest())?);
    let (key, state) = (bank::account_key(&address), api.history().at(height)?);
    let (before, limit) = (params.optional("before")?, params.limit(20, MAX_ACTIVITY)?);
    let before = before.map(|Cursor(height, id)| (height, id));
    let mut activity = api.history().recent_activity(&address, height, before, limit + 1)?;
    let next =
        (activity.len() > limit).then(|| activity[limit - 1]).map(|(height, id)| format!("{height}-{id}"));
    activity.truncate(limit);
    Ok(json!({
        "address": address, "key": hex::encode(&*key), "height": height.0, "balance": state.balance(&address)?,
        "transactions": Value::from_iter(activity.iter().map(|(height, id)| json!({ "height": height.0, "id": id }))),
        "next": next,
    }))
}

pub(super) fn receipt(api: &Api, params: &Params) -> Answer {
    let id = params.required("id")?;
    let height = api.history().height_of(id)?.ok_or(Refusal::NotFound)?;
    let proof = api.history().receipts(height)?.prove(id);
    let summary = api.history().at(height)?.summary;
    let receipt = proof.and_then(|proof| proof.verify(&summary)).ok_or(Refusal::NotFound)?;
    Ok(views::receipt(&receipt, height, summary.time_ms))
}

pub(super) fn submit(api: &Api, params: &Params) -> Answer {
    let Submission { transactions } =
        tamandua_http::json(&params.body).map_err(|error| Refusal::BadRequest(error.to_string()))?;
    if transactions.len() > MAX_BATCH {
        return Err(Refusal::BadRequest(format!("there are over {MAX_BATCH} transactions")));
    }
    let decode = |(place, text): (usize, &String)| {
        let bytes = hex::decode(text).map_err(|error| error.to_string());
        let decoded = bytes.and_then(|bytes| {
            codec::decode(&bytes, MAX_TRANSACTION_BYTES).map_err(|error| error.to_string())
        });
        decoded
            .map_err(|reason| Refusal::BadRequest(format!("transaction {place} is not one in hex: {reason}")))
    };
    let transactions: Vec<Transaction> =
        transactions.iter().enumerate().map(decode).collect::<Result<_, _>>()?;
    let result = |(transaction, Verdict { admission, code }): (&Transaction, Verdict)| {
        let (status, reason) = match admission {
            Admission::Accepted => ("accepted", None),
            Admission::Refused(reason) => ("refused", Some(reason)),
            _ => ("busy", None),
        };
        let carried = transaction.body().carrier().map(|carrier| carrier.id());
        json!({ "id": transaction.id(), "carried": carried, "status": status, "code": code, "reason": reason })
    };
    Ok(
        json!({ "results": Value::from_iter(transactions.iter().zip(api.archive.admit(transactions.clone())?).map(result)) }),
    )
}
