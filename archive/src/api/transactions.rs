//! Accounts, receipts, and sending.

use serde::Deserialize;
use serde_json::{Value, json};
use tamandua_ledger::limits::MAX_TRANSACTION_BYTES;
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Height, Outcome, Receipt, Transaction};
use tamandua_primitives::codec;
use tamandua_protocol::{Admission, MAX_BATCH, Refusal};

use super::{Answer, Api, Params};

const MAX_ACTIVITY: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Submission {
    transactions: Vec<String>,
}

pub(super) fn describe(receipt: &Receipt, height: Height) -> Value {
    let (status, outputs, failure) = match &receipt.outcome {
        Outcome::Applied { outputs, .. } => ("committed", &outputs[..], None),
        Outcome::Failed { action, failure } => {
            ("failed", &[][..], Some(json!({ "action": action, "code": failure.code() })))
        }
    };
    let payments =
        bank::payments(receipt).into_iter().map(|(to, amount)| json!({ "to": to, "amount": amount }));
    json!({
        "id": receipt.id, "height": height.0, "signer": receipt.signer, "fee": receipt.fee, "status": status,
        "failure": failure, "payments": Value::from_iter(payments), "outputs": Value::from_iter(outputs.iter().map(hex::encode)),
    })
}

pub(super) fn account(api: &Api, params: &Params) -> Answer {
    let (address, height): (Address, _) =
        (params.required("address")?, params.height(api.history().latest())?);
    let (key, state) = (bank::account_key(&address), api.history().at(height)?);
    let activity = api.history().recent_activity(&address, height, params.limit(20, MAX_ACTIVITY)?)?;
    Ok(json!({
        "address": address, "key": hex::encode(&*key), "height": height.0, "balance": state.balance(&address)?,
        "transactions": Value::from_iter(activity.iter().map(|(height, id)| json!({ "height": height.0, "id": id }))),
    }))
}

pub(super) fn receipt(api: &Api, params: &Params) -> Answer {
    let id = params.required("id")?;
    let height = api.history().height_of(id)?.ok_or(Refusal::NotFound)?;
    let proof = api.history().receipts(height)?.prove(id);
    let summary = api.history().at(height)?.summary;
    Ok(describe(&proof.and_then(|proof| proof.verify(&summary)).ok_or(Refusal::NotFound)?, height))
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
    let result = |(transaction, admission): (&Transaction, Admission)| {
        let (status, reason) = match admission {
            Admission::Accepted => ("accepted", None),
            Admission::Refused(reason) => ("refused", Some(reason)),
            _ => ("busy", None),
        };
        json!({ "id": transaction.id(), "status": status, "reason": reason })
    };
    Ok(
        json!({ "results": Value::from_iter(transactions.iter().zip(api.archive.admit(transactions.clone())?).map(result)) }),
    )
}
