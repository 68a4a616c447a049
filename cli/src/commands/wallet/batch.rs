//! `wallet send --batch`.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use tamandua_client::{Batch, BatchOptions, Order, Payment, RowStatus, Wallet};
use tamandua_ledger::{Amount, Currency, Height};

use super::order::show_issuers;
use crate::commands::send::Sender;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::{confirm::confirm, payments};
use crate::output::files::check_own;
use crate::output::{self, spreadsheet};

pub(super) const COLUMNS: [&str; 9] =
    ["address", "amount", "reference", "id", "status", "height", "fee", "failure", "asset"];

#[derive(clap::Args)]
#[command(next_help_heading = "Batches")]
pub(super) struct Options {
    /// Pay each row of a CSV file with the columns address, amount and optionally reference and asset
    #[arg(long, value_name = "FILE", conflicts_with_all = ["no_wait", "no_archive", "propose", "amount", "reference"])]
    batch: Option<PathBuf>,
    /// The same id finishes a batch and pays nobody twice; a new one pays again [default: from the rows]
    #[arg(long, value_name = "ID", conflicts_with = "to")]
    batch_id: Option<String>,
    /// Put each row's reference on the chain, where anyone can read it
    #[arg(long, conflicts_with = "to")]
    public_references: bool,
    /// Check the file and the balance, show the total, and send nothing
    #[arg(long, conflicts_with = "to")]
    dry_run: bool,
    /// Write each row's result to this CSV file
    #[arg(long, value_name = "FILE", conflicts_with = "to")]
    out: Option<PathBuf>,
    /// Do not ask before paying a batch or a payment link
    #[arg(long)]
    pub(super) yes: bool,
}

/// The block, the fee and the failure of a row's transaction, as far as it has them.
fn outcome(status: &RowStatus) -> (Option<Height>, Option<Amount>, Option<&str>) {
    match status {
        RowStatus::Committed { height: Height(0), .. } => (None, None, None),
        RowStatus::Committed { height, fee, .. } => (Some(*height), Some(*fee), None),
        RowStatus::Failed { height, fee, code, .. } => (Some(*height), Some(*fee), Some(code)),
        _ => (None, None, None),
    }
}

fn row_fields(((payment, status), order): ((&Payment, &RowStatus), &Order)) -> Value {
    let (height, fee, failure) = outcome(status);
    json!({
        "address": order.payee().to_string(), "amount": order.currency.format(payment.amount.0),
        "asset": order.currency.asset(), "reference": payment.reference, "id": status.id(),
        "status": status.name(), "height": height.map(|height| height.0), "fee": fee, "failure": failure,
    })
}

fn rows(batch: &Batch) -> impl Iterator<Item = Value> {
    batch.rows().zip(batch.orders()).map(row_fields)
}

fn cells(batch: &Batch) -> impl Iterator<Item = [String; 9]> {
    rows(batch).map(|row| spreadsheet::cells(&row, COLUMNS))
}

fn totals(batch: &Batch) -> String {
    Vec::from_iter(batch.totals().iter().map(|(currency, units)| currency.describe(*units))).join(", ")
}

fn count(batch: &Batch, name: &str) -> usize {
    batch.rows().filter(|(_, status)| status.name() == name).count()
}

fn table(batch: &Batch) -> String {
    output::table(cells(batch).map(|[address, amount, reference, _, status, _, _, failure, asset]| {
        [address, amount, format!("{asset:.12}"), status, failure, reference]
    }))
}

impl Options {
    pub(super) fn run(
        &self,
        context: &Context,
        sender: &Sender,
        currency: Option<Currency>,
        once: Option<String>,
    ) -> Result<()> {
        let path = self.batch.as_ref().ok_or_else(|| Failure::usage("give --to and --amount, or --batch"))?;
        let (payments, warnings) = payments::read(path, currency, self.public_references)?;
        warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
        if self.out.as_ref().is_some_and(|out| fs::canonicalize(out).ok() == fs::canonicalize(path).ok()) {
            return Err(Failure::usage("--out would overwrite the batch's own file; give another"));
        }
        self.out.iter().try_for_each(|out| check_own(out, super::is_export))?;
        let (payer, mut wallet) = (context.who(&sender.from)?, context.wallet()?);
        let mut options = BatchOptions::default();
        (options.id, options.once) = (self.batch_id.clone(), once);
        options.sponsor = sender.sponsor.sponsor.as_ref().map(|name| context.who(name)).transpose()?;
        let mut batch = wallet.batch_of_orders(payer, payments, &options)?;

        let mut fees_due = Amount::ZERO;
        let result = self.pay(context, sender, &mut wallet, &mut batch, &mut fees_due);
        let result = result.and(self.export(&batch));
        let fee = batch.fees_paid().saturating_add(if self.dry_run { fees_due } else { Amount::ZERO });
        let in_assets = batch.totals().iter().filter(|(currency, _)| **currency != Currency::Tam);
        let in_assets =
            in_assets.map(|(asset, units)| json!({ "asset": asset.asset(), "total": asset.format(*units) }));
        let fields = json!({
            "batch_id": batch.id(), "total": batch.total(), "fee": fee, "dry_run": self.dry_run, "warnings": warnings,
            "assets": Value::from_iter(in_assets), "payments": Value::from_iter(rows(&batch)),
        });
        let (id, paid, rows) = (batch.id(), count(&batch, "committed"), batch.rows().count());
        let flag =
            if options.once.is_some() { "the same --once".into() } else { format!("`--batch-id {id}`") };
        let again = format!("Run it again with {flag} to finish it; nobody is paid twice.");
        let failure = match result {
            Ok(()) if self.dry_run => {
                return context.print(&fields, || format!("{}\nNothing was sent.", table(&batch)));
            }
            Ok(()) if paid == rows => {
                return context.print(&fields, || {
                    let total = totals(&batch);
                    format!("{}\nAll {rows} rows are paid: {total}, and {fee} TAM in fees. Each payment is proved.", table(&batch))
                });
            }
            Ok(()) => Failure::new(
                Exit::Refused,
                "failed",
                format!("{} of {rows} rows were not paid. {again}", rows - paid),
            ),
            Err(error) if batch.is_under_way() && !self.dry_run => {
                let pending = count(&batch, "pending");
                let message = format!(
                    "{paid} of {rows} rows are paid, and {pending} may still be. It stopped on: {error}\n{again}"
                );
                Failure::new(Exit::Unknown, "pending", message)
            }
            Err(error) => return Err(error.with_fields(fields)),
        };
        Err(failure.with_fields(fields).with_text(table(&batch)))
    }

    fn pay(
        &self,
        context: &Context,
        sender: &Sender,
        wallet: &mut Wallet,
        batch: &mut Batch,
        fees_due: &mut Amount,
    ) -> Result<()> {
        let (id, rows) = (batch.id().to_owned(), batch.rows().count());
        let is_paid = |batch: &Batch| {
            let is_paid = count(batch, "committed") == rows;
            if is_paid {
                output::note(&format!("Batch {id} was paid before. To pay it again, give it a new id."));
            }
            is_paid
        };
        if is_paid(batch) {
            return Ok(());
        }
        // A file that cannot be written should stop it now, not once the money has gone.
        self.export(batch)?;
        let head = wallet.head()?;
        wallet.recall_batch(&head, batch)?;
        if is_paid(batch) {
            return Ok(());
        }
        show_issuers(context, batch.totals().keys().copied())?;
        let mut paid = count(batch, "committed");
        let (amounts, fees) = wallet.batch_cost(&head, batch);
        *fees_due = fees;
        output::note(&format!(
            "Batch {id}: {rows} rows, {} in all; {paid} paid and {} on their way.\nThe rest takes {amounts} TAM, and {fees} TAM in fees.",
            totals(batch),
            count(batch, "pending"),
        ));
        // Rows that are on their way are settled first, whatever the balance.
        if self.dry_run || !batch.is_under_way() {
            wallet.check_batch(&head, batch)?;
        }
        if self.dry_run {
            return Ok(());
        }
        if !self.yes {
            confirm("Pay?")?;
        }
        let keys = sender.unlock(context)?;
        let spinner = output::spinner(format!("paid {paid} of {rows}"));
        Ok(wallet.run_batch_as(batch, keys.payer(), &mut || {
            paid += 1;
            spinner.set_message(format!("paid {paid} of {rows}"));
        })?)
    }

    fn export(&self, batch: &Batch) -> Result<()> {
        self.out.as_ref().map_or(Ok(()), |out| Ok(spreadsheet::write(out, COLUMNS, cells(batch))?))
    }
}
