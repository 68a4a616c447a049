//! `wallet history`.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::{Entry, Statement};
use tamandua_ledger::{Amount, Height};

use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::time;
use crate::output::{self, spreadsheet};

const COLUMNS: [&str; 7] = ["time", "height", "id", "counterparty", "amount", "fee", "status"];

#[derive(clap::Args)]
pub(crate) struct History {
    /// An address or a key's name
    who: String,
    /// Start at this time in UTC, such as 2026-03-31 or 2026-03-31T14:30
    #[arg(long, value_name = "DATE", value_parser = time::parse_ms)]
    since: Option<u64>,
    /// Write the entries to this CSV file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn signed(units: i128) -> String {
    let amount = u64::try_from(units.unsigned_abs()).map_or(Amount::MAX, Amount);
    format!("{}{amount}", if units < 0 { "-" } else { "" })
}

fn cells(entry: &Entry) -> [String; 7] {
    [
        output::time(entry.time_ms),
        entry.height.to_string(),
        entry.id.to_string(),
        entry.counterparty.map_or(String::new(), |address| address.to_string()),
        signed(entry.change),
        entry.fee.to_string(),
        if entry.is_failed { "failed" } else { "committed" }.into(),
    ]
}

fn entry_fields(entry: &Entry) -> Value {
    let mut fields = Value::from_iter(COLUMNS.into_iter().zip(cells(entry)));
    (fields["height"], fields["counterparty"]) = (json!(entry.height.0), json!(entry.counterparty));
    fields
}

fn text(statement: &Statement) -> String {
    let rows = [COLUMNS.map(String::from)].into_iter().chain(statement.entries.iter().map(cells));
    let short = |[time, height, id, counterparty, amount, fee, status]: [String; 7]| {
        [time, height, format!("{id:.12}"), counterparty, amount, fee, status]
    };
    let Statement { opening, closing, .. } = statement;
    format!(
        "Opening balance: {} TAM (proved at height {})\n{}\nClosing balance: {} TAM (proved at height {})",
        opening.1,
        opening.0,
        output::table(rows.map(short)),
        closing.1,
        closing.0
    )
}

impl History {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (address, mut wallet) = (context.who(&self.who)?, context.wallet()?);
        let head = wallet.head()?;
        let statement = wallet.client().statement(&head, &address, self.since.unwrap_or(0))?;
        if statement.is_cut_short {
            let earliest = statement.opening.0;
            output::note(&format!(
                "The archive holds heights {earliest} to {}, so the history starts there.",
                head.height()
            ));
        }
        let balance = |(height, balance): (Height, Amount)| json!({ "height": height.0, "balance": balance });
        let fields = json!({
            "address": address, "height": head.height().0, "opening": balance(statement.opening),
            "closing": balance(statement.closing), "adds_up": statement.unexplained() == 0,
            "cut_short": statement.is_cut_short, "entries": statement.entries.iter().map(entry_fields).collect::<Vec<_>>(),
        });
        if statement.unexplained() != 0 {
            let message = format!(
                "the entries do not add up: {} TAM between the two balances is unexplained, so the archives left \
                 some out. No file was written; add another archive with `wallet connect`",
                signed(statement.unexplained())
            );
            let failure = Failure::new(Exit::Unproven, "incomplete", message);
            return Err(failure.with_fields(fields).with_text(text(&statement)));
        }
        if let Some(out) = &self.out {
            spreadsheet::write(out, COLUMNS, statement.entries.iter().map(cells))?;
        }
        context.print(&fields, || format!("{}\nEach receipt is verified, and they add up.", text(&statement)))
    }
}
