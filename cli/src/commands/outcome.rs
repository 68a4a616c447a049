//! What became of a transaction, as JSON, in words and as an exit code.

use serde_json::{Value, json};
use tamandua_client::{Landed, TxStatus, Wallet, WalletError};
use tamandua_ledger::modules::carrier;
use tamandua_ledger::{Movement, Outcome, Receipt, Transaction, TxId};

pub(super) use tamandua_client::protocol::views::money as money_fields;

use super::describe;
use super::send::{Details, Route};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::output;

/// For a vault's or a sponsored transaction, the receipt of what it carried, with the fee that carrying it cost.
pub(super) fn of_cargo(
    wallet: &mut Wallet,
    transaction: &Transaction,
    own: TxStatus,
) -> Result<TxStatus, WalletError> {
    let Some(carrier) = transaction.body().carrier().filter(|_| own != TxStatus::Pending) else {
        return Ok(own);
    };
    let carried = wallet.head().ok().and_then(|head| wallet.client().carried(&head, transaction).ok()?);
    let Some(mut carried) = carried else {
        // A sponsored body shares its carrier's fate. A proposal outlives a carrier that expired or came too late.
        let is_settled = own.name() == "committed" || matches!(carrier, carrier::Action::Sponsored(..));
        return if is_settled { Ok(own) } else { Err(WalletError::ProposalOpen) };
    };
    if let TxStatus::Landed(own) = own {
        carried.receipt.fee = own.receipt.fee;
    }
    Ok(TxStatus::Landed(carried))
}

/// The id to show for a transaction that has left, and its fields.
pub(super) fn sent_fields(transaction: &Transaction, status: &TxStatus) -> (TxId, Value) {
    let id = transaction.followed_id();
    let mut fields = status_fields(id, status);
    if *status == TxStatus::Pending {
        fields["fee"] = json!(transaction.body().fee);
    }
    (id, fields)
}

/// Tells what became of a transaction that has left. No error is reported as a failure.
pub(super) fn report(
    context: &Context,
    transaction: &Transaction,
    route: Route,
    result: Result<TxStatus, WalletError>,
    describe: impl FnOnce(&Receipt) -> Details,
) -> Result<()> {
    let (id, mut fields) = sent_fields(transaction, result.as_ref().unwrap_or(&TxStatus::Pending));
    fields["via"] = json!(if route == Route::Archive { "archive" } else { "validator" });
    let follow = format!("Follow it with `tamandua wallet tx {id}`");
    // An exit code of 1 would tell a script to pay again.
    let unprinted =
        |failure| Failure::new(Exit::Unknown, "pending", format!("Sent, but {failure}\n{follow}"));
    let failure = match result {
        Ok(TxStatus::Pending) => {
            return context.print(&fields, || format!("Sent. {follow}")).map_err(unprinted);
        }
        Ok(TxStatus::Landed(landed)) if matches!(landed.receipt.outcome, Outcome::Applied { .. }) => {
            let (details, sentence) = describe(&landed.receipt);
            add_fields(&mut fields, details);
            return context
                .print(&fields, || format!("{sentence}\n{}", status_text(id, &TxStatus::Landed(landed))))
                .map_err(unprinted);
        }
        Ok(status) => Failure::new(Exit::Refused, status.name(), status_text(id, &status)),
        Err(error) => Failure::new(
            Exit::Unknown,
            "pending",
            format!("Sent, but its outcome is not known yet: {error}\n{follow}"),
        ),
    };
    Err(failure.with_fields(fields))
}

pub(super) fn add_fields(fields: &mut Value, more: Value) {
    more.as_object().into_iter().flatten().for_each(|(name, value)| fields[name] = value.clone());
}

fn movement_fields(Movement { to, currency, units, memo, .. }: &Movement) -> Value {
    let mut fields = money_fields(*currency, *units, memo);
    fields["to"] = json!(to);
    fields
}

/// What a receipt shows was moved. A lone payment's fields are given by themselves too.
pub(super) fn paid(receipt: &Receipt) -> Details {
    let movements = receipt.movements();
    let mut fields = if let [only] = &movements[..] { movement_fields(only) } else { json!({}) };
    fields["payments"] = movements.iter().map(movement_fields).collect();
    let sentences = Vec::from_iter(movements.iter().map(describe::movement));
    (fields, if sentences.is_empty() { "Applied.".into() } else { sentences.join("\n") })
}

/// `id`, `status`, `height` and `fee`; once it has landed `from` and `time`, and `failure` if there was one.
pub(super) fn status_fields(id: TxId, status: &TxStatus) -> Value {
    let mut fields = json!({ "id": id, "status": status.name(), "height": null, "fee": null });
    if let TxStatus::Landed(Landed { receipt, height, time_ms, .. }) = status {
        (fields["height"], fields["fee"]) = (json!(height.0), json!(receipt.fee));
        (fields["from"], fields["time"]) = (json!(receipt.signer), json!(output::time(*time_ms)));
        if let Outcome::Failed { action, failure } = &receipt.outcome {
            fields["failure"] = json!({ "action": action, "code": failure.code() });
        }
    }
    fields
}

/// The same with what it moved, in fields and in words. With no status, nothing is known of `id`.
pub(super) fn in_full(id: TxId, status: Option<&TxStatus>) -> Details {
    let Some(status) = status else {
        let text = format!(
            "Transaction {id} is unknown: no archive shows a receipt, and this wallet cannot prove that there is none."
        );
        return (json!({ "id": id, "status": "unknown", "height": null, "fee": null }), text);
    };
    // A payment that lost a race has the winner's receipt.
    let shown = if let TxStatus::Landed(landed) = status { landed.receipt.id } else { id };
    let (mut fields, mut text) = (status_fields(shown, status), status_text(shown, status));
    if let TxStatus::Landed(Landed { receipt, time_ms, .. }) = status {
        let (moved, sentences) = paid(receipt);
        add_fields(&mut fields, moved);
        text += &format!("\nFrom {}, at {}.", receipt.signer, output::time(*time_ms));
        text.extend(fields["payments"].get(0).map(|_| format!("\n{sentences}")));
    }
    (fields, text)
}

/// For a payment that had been made under the same id.
pub(super) fn repeated(id: TxId, landed: Option<Landed>) -> Details {
    let (mut fields, text) = match landed {
        Some(landed) => in_full(id, Some(&TxStatus::Landed(landed))),
        None => (
            json!({ "id": id, "status": "committed", "height": null, "fee": null }),
            format!("Its mark on the chain is proved, but no archive shows the receipt of {id}."),
        ),
    };
    fields["repeated"] = json!(true);
    (fields, format!("It was paid before, and not again.\n{text}"))
}

fn status_text(id: TxId, status: &TxStatus) -> String {
    match status {
        TxStatus::Pending => {
            format!("Transaction {id} is pending: it has no receipt yet, and may still land.")
        }
        TxStatus::Expired => {
            format!("Transaction {id} expired: it is proved absent from its whole range, and cost nothing.")
        }
        TxStatus::Landed(Landed { receipt: Receipt { outcome, fee, .. }, height, .. }) => match outcome {
            Outcome::Applied { .. } => format!(
                "Transaction {id}\ncommitted at height {height} for a fee of {fee} TAM; the receipt is verified."
            ),
            Outcome::Failed { action, failure } => format!(
                "transaction {id} failed at height {height}, in action {}: {failure}. Only its fee of {fee} TAM was paid.",
                action + 1
            ),
        },
    }
}
