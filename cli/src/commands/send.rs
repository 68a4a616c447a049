//! What every command that sends a transaction shares: signing, waiting, and telling the outcome.

use serde_json::{Value, json};
use tamandua_client::{Landed, PaymentRequest, TxStatus, Wallet, WalletError};
use tamandua_ledger::{Action, Address, Outcome, Receipt, Transaction, TxId};

use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::passphrase::Passphrase;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Sender {
    /// The name of the key that signs and pays
    #[arg(long, value_name = "NAME")]
    pub(super) from: String,

    /// Return once a node has the transaction; `wallet tx` tells the outcome
    #[arg(long)]
    no_wait: bool,
    /// Send through a validator, on the proofs that `wallet watch` keeps
    #[arg(long)]
    no_archive: bool,
    #[command(flatten)]
    pub(super) passphrase: Passphrase,
}

/// What a command adds about its applied transaction: JSON fields, and a sentence.
pub(super) type Details = (Value, String);

/// Whom a transaction is handed to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Archive,
    Validator,
}

/// Whether `error` is the archives', and the wallet keeps the proofs of `address` itself. It says so if it is.
pub(super) fn can_do_without_archives(wallet: &Wallet, error: &WalletError, address: &Address) -> bool {
    let can = matches!(error, WalletError::Client(error) if error.is_of_archives())
        && wallet.saved_watch().is_ok_and(|watch| watch.balance(address).is_ok());
    if can {
        output::note("No archive could help, so the wallet uses its own proofs and a validator.");
    }
    can
}

impl Sender {
    pub(super) fn send(
        &self,
        context: &Context,
        actions: Vec<Action>,
        describe: impl FnOnce(&Receipt) -> Details,
    ) -> Result<()> {
        self.send_to(context, actions, None, describe)
    }

    /// [`send`](Self::send), with a payee's proof in case there is no archive.
    pub(super) fn send_to(
        &self,
        context: &Context,
        actions: Vec<Action>,
        payee: Option<&PaymentRequest>,
        describe: impl FnOnce(&Receipt) -> Details,
    ) -> Result<()> {
        let mut wallet = context.wallet()?;
        let key = self.passphrase.unlock(&context.keystore(), &self.from)?;
        // Only accounts are watched.
        let is_payment = actions.iter().all(|action| matches!(action, Action::Bank(_)));
        let signed = match (!self.no_archive).then(|| wallet.sign(&key, actions.clone())) {
            Some(Err(error))
                if is_payment && can_do_without_archives(&wallet, &error, &Address(key.public_key())) =>
            {
                None
            }
            signed => signed.transpose()?,
        };
        let (transaction, route) = match signed {
            Some(transaction) => (transaction, Route::Archive),
            None if is_payment => (wallet.sign_watched(&key, actions, payee)?, Route::Validator),
            None => return Err(Failure::usage("only payments can be sent with --no-archive")),
        };
        wallet.record(&transaction)?;
        let result = dispatch(&mut wallet, &transaction, route, self.no_wait);
        report(context, &transaction, route, result, describe)
    }
}

/// From here on the transaction may land, so the result is for [`report`] alone.
pub(super) fn dispatch(
    wallet: &mut Wallet,
    transaction: &Transaction,
    route: Route,
    no_wait: bool,
) -> Result<TxStatus, WalletError> {
    let _spinner = output::spinner(format!("waiting for the receipt of {}", transaction.id()));
    match (route, no_wait) {
        (Route::Archive, false) => return wallet.deliver(transaction),
        (Route::Validator, false) => return wallet.relay(transaction),
        (Route::Archive, true) => drop(wallet.client().submit(std::slice::from_ref(transaction))?),
        (Route::Validator, true) => wallet.offer(transaction)?,
    }
    Ok(TxStatus::Pending)
}

/// Tells what became of a transaction that has left. No error is reported as a failure.
pub(super) fn report(
    context: &Context,
    transaction: &Transaction,
    route: Route,
    result: Result<TxStatus, WalletError>,
    describe: impl FnOnce(&Receipt) -> Details,
) -> Result<()> {
    let id = transaction.id();
    let mut fields = status_fields(id, result.as_ref().unwrap_or(&TxStatus::Pending));
    fields["via"] = json!(if route == Route::Archive { "archive" } else { "validator" });
    if fields["status"] == "pending" {
        fields["fee"] = json!(transaction.body().fee);
    }
    let follow = format!("Follow it with `tamandua wallet tx {id}`");
    let failure = match result {
        Ok(TxStatus::Pending) => return context.print(&fields, || format!("Sent. {follow}")),
        Ok(TxStatus::Landed(landed)) if matches!(landed.receipt.outcome, Outcome::Applied { .. }) => {
            let (details, sentence) = describe(&landed.receipt);
            details.as_object().into_iter().flatten().for_each(|(name, value)| fields[name] = value.clone());
            return context
                .print(&fields, || format!("{sentence}\n{}", status_text(id, &TxStatus::Landed(landed))));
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
