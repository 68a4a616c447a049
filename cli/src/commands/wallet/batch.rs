//! `wallet send --batch`.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use tamandua_client::{Batch, Payment, RowStatus, Wallet};
use tamandua_ledger::{Amount, Height};

use crate::commands::send::Sender;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::{confirm::confirm, payments};
use crate::output::{self, spreadsheet};

const COLUMNS: [&str; 8] = ["address", "amount", "reference", "id", "status", "height", "fee", "failure"];

#[derive(clap::Args)]
#[command(next_help_heading = "Batches")]
pub(super) struct Options {
    /// Pay each row of a CSV file with the columns address, amount and optionally reference
    #[arg(long, value_name = "FILE", conflicts_with_all = ["no_wait", "no_archive"])]
    batch: Option<PathBuf>,
    /// The same id finishes a batch and pays nobody twice; a new one pays again [default: from the rows]
    #[arg(long, value_name = "ID", conflicts_with = "to")]
    batch_id: Option<String>,
    /// Check the file and the balance, show the total, and send nothing
    #[arg(long, conflicts_with = "to")]
    dry_run: bool,
    /// Write each row's result to this CSV file
    #[arg(long, value_name = "FILE", conflicts_with = "to")]
    out: Option<PathBuf>,
    /// Do not ask before paying
    #[arg(long, conflicts_with = "to")]
    yes: bool,
}

/// The block, the fee and the failure of a row's transaction, as far as it has them.
fn outcome(status: &RowStatus) -> (Option<Height>, Option<Amount>, Option<&str>) {
    match status {
        RowStatus::Committed { height, fee, .. } => (Some(*height), Some(*fee), None),
        RowStatus::Failed { height, fee, code, .. } => (Some(*height), Some(*fee), Some(code)),
        _ => (None, None, None),
    }
}

fn row_fields((payment, status): (&Payment, &RowStatus)) -> Value {
    let (height, fee, failure) = outcome(status);
    json!({
        "address": payment.to, "amount": payment.amount, "reference": payment.reference, "id": status.id(),
        "status": status.name(), "height": height.map(|height| height.0), "fee": fee, "failure": failure,
    })
}

fn row_cells(row: (&Payment, &RowStatus)) -> [String; 8] {
    let fields = row_fields(row);
    COLUMNS.map(|name| match &fields[name] {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    })
}

fn count(batch: &Batch, name: &str) -> usize {
    batch.rows().filter(|(_, status)| status.name() == name).count()
}

fn table(batch: &Batch) -> String {
    output::table(batch.rows().map(row_cells).map(
        |[address, amount, reference, _, status, _, _, failure]| {
            [address, amount, status, failure, reference]
        },
    ))
}

impl Options {
    pub(super) fn run(&self, context: &Context, sender: &Sender) -> Result<()> {
        let path = self.batch.as_ref().ok_or_else(|| Failure::usage("give --to and --amount, or --batch"))?;
        let (payments, warnings) = payments::read(path)?;
        warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
        if self.out.as_ref().is_some_and(|out| fs::canonicalize(out).ok() == fs::canonicalize(path).ok()) {
            return Err(Failure::usage("--out would overwrite the batch's own file; give another"));
        }
        let (payer, mut wallet) = (context.who(&sender.from)?, context.wallet()?);
        let mut batch = wallet.batch(self.batch_id.as_deref(), payer, payments)?;

        let mut fees_due = Amount::ZERO;
        let result = self.pay(context, sender, &mut wallet, &mut batch, &mut fees_due);
        let result = result.and(self.export(&batch));
        let fee = batch.fees_paid().saturating_add(if self.dry_run { fees_due } else { Amount::ZERO });
        let fields = json!({
            "batch_id": batch.id(), "total": batch.total(), "fee": fee, "dry_run": self.dry_run, "warnings": warnings,
            "payments": batch.rows().map(row_fields).collect::<Vec<_>>(),
        });
        let (id, paid, rows) = (batch.id(), count(&batch, "committed"), batch.rows().count());
        let again = format!("Run it again with `--batch-id {id}` to finish it; nobody is paid twice.");
        let failure = match result {
            Ok(()) if self.dry_run => {
                return context.print(&fields, || format!("{}\nNothing was sent.", table(&batch)));
            }
            Ok(()) if paid == rows => {
                return context.print(&fields, || {
                    let total = batch.total();
                    format!("{}\nAll {rows} rows are paid: {total} TAM and {fee} in fees. Each receipt is verified.", table(&batch))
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
        let (id, rows, mut paid) = (batch.id().to_owned(), batch.rows().count(), count(batch, "committed"));
        if paid == rows {
            output::note(&format!("Batch {id} was paid before. To pay it again, give a new --batch-id."));
            return Ok(());
        }
        // A file that cannot be written should stop it now, not once the money has gone.
        self.export(batch)?;
        let head = wallet.head()?;
        let (amounts, fees) = wallet.batch_cost(&head, batch);
        *fees_due = fees;
        output::note(&format!(
            "Batch {id}: {rows} rows, {} TAM in all; {paid} paid and {} on their way.\nStill to send: {amounts} TAM, and {fees} TAM in fees.",
            batch.total(),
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
        let key = sender.passphrase.unlock(&context.keystore(), &sender.from)?;
        let spinner = output::spinner(format!("paid {paid} of {rows}"));
        Ok(wallet.run_batch(batch, &key, || {
            paid += 1;
            spinner.set_message(format!("paid {paid} of {rows}"));
        })?)
    }

    fn export(&self, batch: &Batch) -> Result<()> {
        self.out
            .as_ref()
            .map_or(Ok(()), |out| Ok(spreadsheet::write(out, COLUMNS, batch.rows().map(row_cells))?))
    }
}
