//! `wallet send` and `wallet tx`.

use anyhow::Result;
use serde_json::json;
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Amount, TxId};

use crate::commands::send::{Sender, status_fields, status_text};
use crate::context::Context;

#[derive(Clone, Copy)]
enum HowMuch {
    Exactly(Amount),
    All,
}

fn how_much(text: &str) -> Result<HowMuch> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(HowMuch::All);
    }
    let amount = text.parse()?;
    anyhow::ensure!(amount > Amount::ZERO, "an amount is above zero");
    Ok(HowMuch::Exactly(amount))
}

#[derive(clap::Args)]
pub(crate) struct Send {
    /// The payee: an address or a key's name
    #[arg(long, value_name = "WHO")]
    to: String,

    /// TAM, such as 1.5; or `all`, which closes the account
    #[arg(long, value_parser = how_much, allow_negative_numbers = true)]
    amount: HowMuch,

    #[command(flatten)]
    sender: Sender,
}

impl Send {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let to = context.who(&self.to)?;
        let action = match self.amount {
            HowMuch::Exactly(amount) => bank::Action::Transfer { to, amount },
            HowMuch::All => bank::Action::TransferAll { to },
        };
        self.sender.send(context, vec![action.into()], |receipt| {
            let amount = bank::payments(receipt).first().map_or(Amount::ZERO, |(_, amount)| *amount);
            (json!({ "to": to, "amount": amount }), format!("Paid {amount} TAM to {to}."))
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct Tx {
    /// The 64 hex digits that `send` printed
    id: TxId,
}

impl Tx {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (id, mut wallet) = (self.id, context.wallet()?);
        let head = wallet.head()?;
        match wallet.status(&head, id)? {
            Some(status) => context.print(&status_fields(id, &status), || status_text(id, &status)),
            None => context.print(&json!({ "id": id, "status": "unknown", "height": null, "fee": null }), || {
                format!("Transaction {id} is unknown: no archive shows a receipt, and this wallet did not send it.")
            }),
        }
    }
}
