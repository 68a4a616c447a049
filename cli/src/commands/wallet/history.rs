//! `wallet history`.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::{ClientError, Entry, Moment, Statement};
use tamandua_ledger::{Amount, Currency, Height};

use super::order::show_issuers;
use crate::commands::outcome::{add_fields, money_fields};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};
use crate::input::time;
use crate::output::files::check_own;
use crate::output::{self, spreadsheet};

pub(super) const COLUMNS: [&str; 12] = [
    "time",
    "height",
    "id",
    "counterparty",
    "amount",
    "fee",
    "status",
    "place",
    "balance",
    "asset",
    "tag",
    "reference",
];

#[derive(clap::Args)]
pub(crate) struct History {
    /// An address or a key's name
    who: String,
    /// Start at this time in UTC, such as 2026-03-31 or 2026-03-31T14:30
    #[arg(long, value_name = "DATE", value_parser = time::parse_ms)]
    since: Option<u64>,
    /// End with this day, or just before this time
    #[arg(long, value_name = "DATE", value_parser = time::parse_end_ms)]
    until: Option<u64>,
    /// Start with this block
    #[arg(long, value_name = "H", conflicts_with = "since")]
    from_height: Option<u64>,
    /// End with this block
    #[arg(long, value_name = "H", conflicts_with = "until")]
    to_height: Option<u64>,
    /// The history in this asset, instead of TAM
    #[arg(long, value_name = "ID")]
    asset: Option<Currency>,
    /// Write the entries to this CSV file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// Each entry's fields, with the balance after it.
fn entries(statement: &Statement, currency: Currency) -> Vec<Value> {
    let mut balance = i128::from(statement.opening.1.0);
    let fields = |entry: &Entry| {
        balance += entry.change - i128::from(entry.fee.0);
        let mut fields = json!({
            "time": output::time(entry.time_ms), "height": entry.height.0, "id": entry.id, "place": entry.place,
            "counterparty": entry.counterparty, "fee": entry.fee, "balance": currency.format(balance),
            "status": if entry.is_failed { "failed" } else { "committed" },
        });
        add_fields(&mut fields, money_fields(currency, entry.change, &entry.memo));
        fields
    };
    statement.entries.iter().map(fields).collect()
}

fn text(statement: &Statement, currency: Currency, entries: &[Value]) -> String {
    let rows = entries.iter().map(|entry| spreadsheet::cells(entry, COLUMNS));
    let short =
        |[time, height, id, counterparty, amount, fee, status, _, balance, _, tag, reference]: [String;
             12]| {
            [time, height, format!("{id:.12}"), counterparty, amount, fee, status, balance, tag, reference]
        };
    let [opening, closing] = [statement.opening, statement.closing]
        .map(|(height, balance)| format!("{} (proved at height {height})", currency.describe(balance.0)));
    let table = output::table([COLUMNS.map(String::from)].into_iter().chain(rows).map(short));
    format!("Opening balance: {opening}\n{table}\nClosing balance: {closing}")
}

impl History {
    fn period(&self, head: Height) -> Result<(Moment, Moment)> {
        let is_backward = self.since.zip(self.until).is_some_and(|(since, until)| until <= since)
            || self.from_height.zip(self.to_height).is_some_and(|(first, last)| last < first);
        ensure!(!is_backward, Failure::usage("the history would end before it starts"));
        if let Some(height) = self.to_height.max(self.from_height).map(Height).filter(|height| *height > head)
        {
            return Err(ClientError::FutureHeight { height, head }.into());
        }
        let before = self.from_height.map(|first| Moment::After(Height(first).minus(1)));
        let last = Moment::After(self.to_height.map_or(head, Height));
        Ok((
            before.unwrap_or(Moment::TimeMs(self.since.unwrap_or(0))),
            self.until.map_or(last, Moment::TimeMs),
        ))
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        self.out.iter().try_for_each(|out| check_own(out, super::is_export))?;
        let (address, currency, mut wallet) =
            (context.who(&self.who)?, self.asset.unwrap_or_default(), context.wallet()?);
        show_issuers(context, [currency])?;
        let head = wallet.head()?;
        let (since, until) = self.period(head.height())?;
        let statement = wallet.client().statement_between(&head, &address, currency, since, until)?;
        if statement.is_cut_short {
            let earliest = statement.opening.0;
            output::note(&format!(
                "The archive holds heights {earliest} to {}, so the history starts there.",
                head.height()
            ));
        }
        let is_closed =
            self.to_height.is_some() || self.until.is_some_and(|until| until <= head.summary().time_ms);
        if self.until.is_some() && !is_closed {
            output::note("The chain has not reached --until, so more entries may come.");
        }
        let balance = |(height, balance): (Height, Amount)| json!({ "height": height.0, "balance": currency.format(balance.0) });
        let entries = entries(&statement, currency);
        let fields = json!({
            "address": address, "asset": currency.asset(), "height": head.height().0, "opening": balance(statement.opening),
            "closing": balance(statement.closing), "adds_up": statement.unexplained() == 0, "closed": is_closed,
            "cut_short": statement.is_cut_short, "entries": entries,
        });
        let text = text(&statement, currency, &entries);
        if statement.unexplained() != 0 {
            let message = format!(
                "the entries do not add up: {} between the two balances is unexplained, so the archives left \
                 some out. No file was written; add another archive with `wallet connect`",
                currency.describe(statement.unexplained())
            );
            return Err(Failure::new(Exit::Unproven, "incomplete", message)
                .with_fields(fields)
                .with_text(text));
        }
        if let Some(out) = &self.out {
            spreadsheet::write(out, COLUMNS, entries.iter().map(|entry| spreadsheet::cells(entry, COLUMNS)))?;
        }
        context.print(&fields, || format!("{text}\nEach receipt is verified, and they add up."))
    }
}
