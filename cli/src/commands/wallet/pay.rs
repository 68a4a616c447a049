//! `wallet send` and `wallet tx`.

use tamandua_client::{Order, Paid, PaymentLink, TxStatus, Wallet, WalletError};
use tamandua_ledger::{Receipt, TxId};

use super::{PaymentFlags, batch};
use crate::commands::describe;
use crate::commands::outcome::{self, of_cargo, paid, report};
use crate::commands::send::{Route, Sender, dispatch};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::confirm::confirm;
use crate::output;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").args(["to", "batch"]).required(true)))]
pub(crate) struct Send {
    #[command(flatten)]
    payment: PaymentFlags,
    /// Have the chain remember this id, so that no later run pays it again, from this home or any other
    #[arg(long, value_name = "ID", conflicts_with_all = ["no_archive", "propose"])]
    once: Option<String>,
    #[command(flatten)]
    sender: Sender,
    #[command(flatten)]
    batch: batch::Options,
}

impl Send {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        if self.payment.to.is_none() {
            return self.batch.run(context, &self.sender, self.payment.asset, self.once);
        }
        let (order, request) = self.payment.order(context)?;
        // What a link asks for is not on the command line for anyone to see.
        if self.payment.to.as_deref().is_some_and(PaymentLink::is_link) && !self.batch.yes {
            confirm(&format!("The link asks to {}. Go on?", describe::action(&order.action())))?;
        }
        match &self.once {
            Some(id) => self.pay_once(context, id, order),
            None => self.sender.send_to(context, vec![order.action()], request.as_ref(), paid),
        }
    }

    fn pay_once(&self, context: &Context, id: &str, order: Order) -> Result<()> {
        let (mut wallet, keys, no_wait) =
            (context.wallet()?, self.sender.unlock(context)?, self.sender.no_wait);
        let (spinner, pay) =
            (output::spinner("paying"), if no_wait { Wallet::begin_once } else { Wallet::pay_once });
        let attempt = pay(&mut wallet, keys.payer(), id, order)?;
        drop(spinner);
        let (result, transaction) = match attempt {
            Paid::Before(id, landed) => {
                let (fields, text) = outcome::repeated(id, landed);
                return context.print(&fields, || text);
            }
            Paid::Now(transaction, _) if no_wait => {
                (dispatch(&mut wallet, &transaction, Route::Archive, true), transaction)
            }
            Paid::Now(transaction, status) => (of_cargo(&mut wallet, &transaction, status), transaction),
            Paid::Unknown(transaction, error) => (Err(error), transaction),
        };
        report(context, &transaction, Route::Archive, result, |receipt: &Receipt| {
            let (mut fields, sentence) = paid(receipt);
            fields["repeated"] = false.into();
            (fields, sentence)
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct Tx {
    /// The 64 hex digits that `send` printed
    id: TxId,
    /// Exit as `send` would: 0 if it is committed, 1 if it failed or expired, and 5 if that is not known
    #[arg(long)]
    check: bool,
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
        let status = status(&mut context.wallet()?, self.id)?;
        let (fields, text) = outcome::in_full(self.id, status.as_ref());
        let failure = match status.as_ref().map(TxStatus::name).filter(|_| self.check) {
            Some(word @ ("failed" | "expired")) => Failure::new(Exit::Refused, word, text),
            None | Some("pending") if self.check => Failure::new(Exit::Unknown, "pending", text),
            _ => return context.print(&fields, || text),
        };
        Err(failure.with_fields(fields))
    }
}
