//! What every command that sends a transaction shares: signing, waiting, and telling the outcome.

use anyhow::Result;
use serde_json::{Value, json};
use tamandua_client::{Landed, TxStatus};
use tamandua_ledger::{Action, Outcome, Receipt, TxId};

use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::input::passphrase::Passphrase;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Sender {
    /// The name of the key that signs and pays
    #[arg(long, value_name = "NAME")]
    pub(super) from: String,

    /// Return once an archive has the transaction; `wallet tx` tells the outcome
    #[arg(long)]
    no_wait: bool,

    #[command(flatten)]
    passphrase: Passphrase,
}

/// What a command adds about its applied transaction: JSON fields, and a sentence.
pub(super) type Details = (Value, String);

impl Sender {
    pub(super) fn send(
        &self,
        context: &Context,
        actions: Vec<Action>,
        describe: impl FnOnce(&Receipt) -> Details,
    ) -> Result<()> {
        let mut wallet = context.wallet()?;
        let key = self.passphrase.unlock(&context.keystore(), &self.from)?;
        let transaction = wallet.sign(&key, actions)?;
        wallet.record(&transaction)?;

        // From here on the transaction may land, so no error may be reported as a failure.
        let id = transaction.id();
        let result = if self.no_wait {
            wallet
                .client()
                .submit(std::slice::from_ref(&transaction))
                .map(|_| TxStatus::Pending)
                .map_err(Into::into)
        } else {
            let _spinner = output::spinner(format!("waiting for the receipt of {id}"));
            wallet.deliver(&transaction)
        };
        let mut fields = status_fields(id, result.as_ref().unwrap_or(&TxStatus::Pending));
        if fields["status"] == "pending" {
            fields["fee"] = json!(transaction.body().fee);
        }
        let follow = format!("Follow it with `tamandua wallet tx {id}`");
        let failure = match result {
            Ok(TxStatus::Pending) => return context.print(&fields, || format!("Sent. {follow}")),
            Ok(TxStatus::Landed(landed)) if matches!(landed.receipt.outcome, Outcome::Applied { .. }) => {
                let (details, sentence) = describe(&landed.receipt);
                details
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(name, value)| fields[name] = value.clone());
                return context.print(&fields, || {
                    format!("{sentence}\n{}", status_text(id, &TxStatus::Landed(landed)))
                });
            }
            Ok(status) => Failure::new(Exit::Refused, status.name(), status_text(id, &status)),
            Err(error) => Failure::new(
                Exit::Unknown,
                "pending",
                format!("Sent, but its outcome is not known yet: {error}\n{follow}"),
            ),
        };
        Err(failure.with_fields(fields).into())
    }
}

/// `id`, `status`, `height` and `fee`, and `failure` if there was one.
pub(super) fn status_fields(id: TxId, status: &TxStatus) -> Value {
    let mut fields = json!({ "id": id, "status": status.name(), "height": null, "fee": null });
    if let TxStatus::Landed(Landed { receipt, height, .. }) = status {
        (fields["height"], fields["fee"]) = (json!(height.0), json!(receipt.fee));
        if let Outcome::Failed { action, failure } = &receipt.outcome {
            fields["failure"] = json!({ "action": action, "code": failure.code() });
        }
    }
    fields
}

pub(super) fn status_text(id: TxId, status: &TxStatus) -> String {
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
