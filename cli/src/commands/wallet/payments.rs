//! `wallet payments`.

use std::sync::atomic::Ordering;
use std::thread;

use serde_json::{Value, json};
use tamandua_client::{Cursor, Feed, Incoming, Page, Wallet, WalletError};
use tamandua_ledger::Currency;

use crate::commands::outcome::{add_fields, money_fields};
use crate::context::{Context, stop_flag};
use crate::failure::{Exit, Failure, Result};
use crate::output;

/// With about so many it prints what it has, and says that there are more.
const ENOUGH: usize = 100_000;
const POLLS_PER_BLOCK: u32 = 10;

#[derive(clap::Args)]
pub(crate) struct Payments {
    /// An address or a key's name
    who: String,
    /// Start after this cursor, or after this height [default: at the start of the chain]
    #[arg(long, value_name = "CURSOR")]
    after: Option<Cursor>,
    /// Only in these currencies: TAM, or assets' ids [default: in all]
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    asset: Vec<Currency>,
    /// Print each new payment on a line, until interrupted
    #[arg(long)]
    follow: bool,
}

pub(super) fn payment_fields(payment: &Incoming) -> Value {
    let mut fields = json!({
        "cursor": payment.cursor.to_string(), "id": payment.id, "height": payment.height.0,
        "time": output::time(payment.time_ms), "from": payment.from,
    });
    add_fields(&mut fields, money_fields(payment.currency, payment.units, &payment.memo));
    fields
}

fn cells(payment: &Incoming) -> [String; 5] {
    let tag = payment.memo.tag.map(|tag| format!("tag {tag}"));
    [
        output::time(payment.time_ms),
        payment.currency.describe(payment.units),
        format!("from {}", payment.from),
        tag.unwrap_or_default(),
        payment.memo.reference.text().unwrap_or_default().into(),
    ]
}

/// Pages of `feed` up to the present, or until they have `enough` payments, with their fields.
pub(super) fn gather(wallet: &mut Wallet, feed: &mut Feed, enough: usize) -> Result<(Page, Value)> {
    let head = wallet.head()?;
    let mut page = wallet.payments(&head, feed)?;
    while page.is_complete && page.has_more && page.payments.len() < enough {
        let earlier = std::mem::replace(&mut page, wallet.payments(&head, feed)?).payments;
        page.payments.splice(..0, earlier);
    }
    let fields = json!({
        "address": feed.address(), "height": head.height().0, "cursor": page.cursor.to_string(),
        "complete": page.is_complete, "more": page.has_more,
        "payments": Value::from_iter(page.payments.iter().map(payment_fields)),
    });
    Ok((page, fields))
}

fn incomplete(cursor: Cursor) -> Failure {
    let message = format!(
        "the payments after the cursor {cursor} are not complete: no archive's add up to the proved balances. Add \
         another archive with `wallet connect`"
    );
    Failure::new(Exit::Unproven, "incomplete", message)
}

/// Hands `take` each page that moves the cursor, until `is_over` or it says no. Once it has begun, it waits out archives
/// that fail.
pub(super) fn follow(
    wallet: &mut Wallet,
    feed: &mut Feed,
    is_over: impl Fn() -> bool,
    mut take: impl FnMut(&Page) -> bool,
) -> Result<()> {
    let block_time = wallet.client().chain().params.block_time();
    let (mut has_begun, mut is_told) = (false, false);
    while !is_over() {
        let before = feed.cursor();
        match wallet.head().and_then(|head| wallet.payments(&head, feed)) {
            Ok(page) if !page.is_complete => {
                let fields = json!({ "cursor": page.cursor.to_string(), "complete": false });
                return Err(incomplete(page.cursor).with_fields(fields));
            }
            Ok(page) if page.cursor != before && !take(&page) => break,
            Ok(page) => {
                (has_begun, is_told) = (true, false);
                if !page.has_more {
                    thread::sleep(block_time / POLLS_PER_BLOCK);
                }
            }
            Err(WalletError::Client(error)) if has_begun && error.is_of_archives() => {
                if !std::mem::replace(&mut is_told, true) {
                    output::note(&format!("warning: {error}\nIt keeps trying."));
                }
                thread::sleep(block_time);
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

impl Payments {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (address, mut wallet) = (context.who(&self.who)?, context.wallet()?);
        let mut feed = Feed::new(address, self.after.unwrap_or_default()).only(self.asset);
        if self.follow {
            let stop = stop_flag()?;
            output::keep_json_on_one_line();
            let line = |payment: &Incoming| match context.json {
                true => output::escape_json(&payment_fields(payment).to_string()),
                false => output::one_line(&format!("{}  {}", payment.cursor, cells(payment).join("  "))),
            };
            let mut printed = Ok(true);
            let print = |page: &Page| {
                page.payments.iter().all(|payment| {
                    printed = output::line(&line(payment));
                    matches!(printed, Ok(true))
                })
            };
            return follow(&mut wallet, &mut feed, || stop.load(Ordering::Relaxed), print)
                .and(printed.map(drop));
        }
        let (page, fields) = gather(&mut wallet, &mut feed, ENOUGH)?;
        let table = output::table(page.payments.iter().map(cells));
        if !page.is_complete {
            return Err(incomplete(page.cursor).with_fields(fields).with_text(table));
        }
        context.print(&fields, || {
            let (count, cursor) = (output::counted(page.payments.len(), "payment"), page.cursor);
            let next = if page.has_more { "There are more: go on" } else { "Go on" };
            format!("{table}\n{count}, verified and complete. {next} with `--after {cursor}`.")
                .trim_start()
                .into()
        })
    }
}
