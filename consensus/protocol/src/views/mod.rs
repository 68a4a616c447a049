//! The chain's facts as JSON. An archive's API gives them as its word, and the JavaScript package gives the same once
//! it has proved them. Fields are only ever added.

mod fields;
mod records;

use serde_json::{Value, json};
use tamandua_ledger::modules::{asset, bank};
use tamandua_ledger::{Currency, Height, Memo, Movement, Outcome, Receipt, Rules, Summary};

pub use self::fields::tenant_settings;
pub use self::records::{FILTERS, Kind};

/// A block's summary.
pub fn block(summary: &Summary) -> Value {
    json!({
        "height": summary.height().0, "time_ms": summary.time_ms, "slots": summary.dictionary.size,
        "supply": summary.supply, "commitments_root": summary.dictionary.commitments, "receipts_root": summary.receipts,
    })
}

/// The validators, and any upgrade that they have agreed on.
pub fn validators(rules: &Rules) -> Value {
    let upgrade =
        rules.upgrade.map(|upgrade| json!({ "version": upgrade.version, "height": upgrade.height.0 }));
    json!({ "set_version": rules.set_version, "validators": rules.validators, "upgrade": upgrade })
}

/// An asset's record.
pub fn asset(id: asset::AssetId, asset::Record { issuer, supply, terms, .. }: &asset::Record) -> Value {
    json!({
        "asset": id, "symbol": terms.symbol(), "issuer": issuer, "supply": Currency::from(id).format(*supply),
        "decimals": terms.decimals(), "freezable": terms.is_freezable(),
    })
}

/// A receipt in the block of this height and time.
pub fn receipt(receipt: &Receipt, height: Height, time_ms: u64) -> Value {
    let (status, outputs, failure) = match &receipt.outcome {
        Outcome::Applied { outputs, .. } => ("committed", &outputs[..], None),
        Outcome::Failed { action, failure } => {
            ("failed", &[][..], Some(json!({ "action": action, "code": failure.code() })))
        }
    };
    let payments =
        bank::payments(receipt).into_iter().map(|(to, amount)| json!({ "to": to, "amount": amount }));
    let movement = |Movement { from, to, currency, units, memo, .. }| {
        joined(money(currency, units, &memo), json!({ "from": from, "to": to }))
    };
    json!({
        "id": receipt.id, "height": height.0, "time_ms": time_ms, "signer": receipt.signer, "fee": receipt.fee,
        "status": status, "failure": failure, "payments": Value::from_iter(payments),
        "outputs": Value::from_iter(outputs.iter().map(hex::encode)),
        "movements": Value::from_iter(receipt.movements().into_iter().map(movement)),
    })
}

/// `amount`, `asset`, `tag` and `reference`. A tag is text, since many readers of JSON would round it.
pub fn money(currency: Currency, units: impl Into<i128>, memo: &Memo) -> Value {
    json!({
        "amount": currency.format(units), "asset": currency.asset(), "tag": memo.tag.map(|tag| tag.to_string()),
        "reference": memo.reference.text(),
    })
}

/// The fields of two objects.
pub fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}
