//! `wallet send` and `wallet tx`.

use std::path::Path;

use serde_json::json;
use tamandua_client::{PaymentRequest, TxStatus, Wallet, WalletError};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Action, Address, Amount, Receipt, TxId};

use super::batch;
use crate::commands::send::{Details, Sender, status_fields, status_text};
use crate::context::Context;
use crate::failure::{Failure, Result};

#[derive(Clone, Copy)]
pub(super) enum HowMuch {
    Exactly(Amount),
    All,
}

impl HowMuch {
    pub(super) fn to(self, to: Address) -> Vec<Action> {
        let action = match self {
            Self::Exactly(amount) => bank::Action::Transfer { to, amount },
            Self::All => bank::Action::TransferAll { to },
        };
        vec![action.into()]
    }
}

pub(super) fn how_much(text: &str) -> anyhow::Result<HowMuch> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(HowMuch::All);
    }
    let amount = text.parse()?;
    anyhow::ensure!(amount > Amount::ZERO, "an amount is above zero");
    Ok(HowMuch::Exactly(amount))
}

/// A file that the user named and that is not what it should be is bad input, not a damaged wallet.
pub(super) fn as_input<T>(loaded: Result<T, WalletError>) -> Result<T> {
    loaded.map_err(Failure::usage)
}

/// The address that `who` is, names or requests payment to. A key's name wins over a file's.
pub(super) fn payee(context: &Context, who: &str) -> Result<(Address, Option<PaymentRequest>)> {
    match context.who(who) {
        Err(_) if Path::new(who).is_file() || who.contains('/') => {
            let request = as_input(PaymentRequest::load(Path::new(who)))?;
            Ok((request.payee(context.wallet()?.client().chain().hash)?, Some(request)))
        }
        address => Ok((address?, None)),
    }
}

/// What a receipt shows was paid.
pub(super) fn paid(receipt: &Receipt) -> Details {
    match bank::payments(receipt)[..] {
        [(to, amount)] => (json!({ "to": to, "amount": amount }), format!("Paid {amount} TAM to {to}.")),
        _ => (json!({}), "Applied.".into()),
    }
}

#[derive(clap::Args)]
pub(crate) struct Send {
    /// The payee: an address, a key's name or a payment request's file
    #[arg(long, value_name = "WHO", required_unless_present = "batch", conflicts_with = "batch")]
    to: Option<String>,
    /// TAM, such as 1.5; or `all`, which closes the account
    #[arg(long, value_parser = how_much, allow_negative_numbers = true)]
    #[arg(required_unless_present = "batch", conflicts_with = "batch")]
    amount: Option<HowMuch>,
    #[command(flatten)]
    sender: Sender,
    #[command(flatten)]
    batch: batch::Options,
}

impl Send {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (Some(to), Some(amount)) = (&self.to, self.amount) else {
            return self.batch.run(context, &self.sender);
        };
        let (to, request) = payee(context, to)?;
        self.sender.send_to(context, amount.to(to), request.as_ref(), paid)
    }
}

#[derive(clap::Args)]
pub(crate) struct Tx {
    /// The 64 hex digits that `send` printed
    id: TxId,
}

/// Where `id` stands by the archives, or by the watch if they cannot say and it was sent on its proofs.
fn status(wallet: &mut Wallet, id: TxId) -> Result<Option<TxStatus>> {
    match wallet.head().and_then(|head| wallet.status(&head, id)) {
        Err(WalletError::Client(error)) if error.is_of_archives() => match wallet.saved_watch()?.status(id) {
            None => Err(error.into()),
            Some(TxStatus::Pending) => Ok(Some(wallet.sync()?.watch.status(id).cloned().ok_or(error)?)),
            Some(settled) => Ok(Some(settled.clone())),
        },
        status => Ok(status?),
    }
}

impl Tx {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let id = self.id;
        match status(&mut context.wallet()?, id)? {
            Some(status) => context.print(&status_fields(id, &status), || status_text(id, &status)),
            None => context.print(&json!({ "id": id, "status": "unknown", "height": null, "fee": null }), || {
                format!("Transaction {id} is unknown: no archive shows a receipt, and this wallet did not send it.")
            }),
        }
    }
}
