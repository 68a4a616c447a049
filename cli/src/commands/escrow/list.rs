//! `escrow list`.

use serde_json::{Value, json};
use tamandua_client::modules::escrow::Escrow;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::escrow::{Deposit, Receiver};

use crate::context::Context;
use crate::failure::Result;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct List {
    /// Only the deposits of this address or key
    #[arg(long, value_name = "WHO")]
    owner: Option<String>,

    /// Only this receiver, and the deposits to it
    #[arg(long, value_name = "NAME")]
    receiver: Option<Label>,
}

fn receiver_fields(receiver: &Receiver) -> Value {
    json!({
        "name": receiver.name, "owner": receiver.owner, "kind": receiver.kind.name(),
        "fingerprint": receiver.fingerprint.to_string(), "possession_proved": receiver.is_held,
        "height": receiver.height.0,
    })
}

fn deposit_fields(deposit: &Deposit) -> Value {
    json!({
        "id": deposit.id, "owner": deposit.owner, "receiver": deposit.receiver, "kind": deposit.kind.name(),
        "fingerprint": deposit.fingerprint.to_string(), "scheme": deposit.scheme.to_string(),
        "label": deposit.label, "height": deposit.height.0,
    })
}

fn receiver_text(Receiver { name, owner, kind, fingerprint, is_held, height, .. }: &Receiver) -> String {
    let possession = if *is_held { "proved to be held" } else { "not proved to be held" };
    format!(
        "Receiver {name}\n  key    {fingerprint} ({kind}, {possession})\n  owner  {owner}, at height {height}\n\n"
    )
}

fn deposit_text(
    Deposit { id, owner, receiver, label, scheme, kind, fingerprint, height, .. }: &Deposit,
) -> String {
    let label =
        if label.is_empty() { String::new() } else { format!("  label  {}\n", output::one_line(label)) };
    format!(
        "Deposit {id}\n{label}  key    {fingerprint} ({kind})\n  owner  {owner}, at height {height}\n  to     {receiver}, by {scheme}\n\n"
    )
}

impl List {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (owner, mut wallet) = (self.owner.map(|who| context.who(&who)).transpose()?, context.wallet()?);
        let head = wallet.head()?;
        let mut escrow = Escrow::new(wallet.client(), &head);
        let receivers = match &self.receiver {
            Some(name) => vec![escrow.receiver(name)?],
            None if owner.is_some() => Vec::new(),
            None => escrow.receivers()?,
        };
        let (deposits, height) = (escrow.deposits(owner.as_ref(), self.receiver.as_ref())?, head.height());
        let fields = json!({
            "receivers": receivers.iter().map(receiver_fields).collect::<Vec<_>>(),
            "deposits": deposits.iter().map(deposit_fields).collect::<Vec<_>>(),
            "height": height.0,
        });
        context.print(&fields, || {
            let entries: String =
                receivers.iter().map(receiver_text).chain(deposits.iter().map(deposit_text)).collect();
            let count = output::counted(deposits.len(), "deposit");
            format!("{entries}({count}, proved complete at height {height})")
        })
    }
}
