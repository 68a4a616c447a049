//! `wallet prepare`, `sign` and `submit`: a payment whose key never meets a network.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::{Clock, Draft, Head, SystemClock, TxStatus, WalletError};
use tamandua_ledger::{Amount, Height, Skip, Transaction};

use super::{PaymentFlags, as_input};
use crate::commands::describe;
use crate::commands::outcome::{paid, report};
use crate::commands::send::{Route, dispatch};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::{confirm::confirm, passphrase::Passphrase, time};
use crate::output;
use crate::output::files::check_own;

#[derive(Clone, Copy)]
enum Start {
    Height(Height),
    TimeMs(u64),
}

fn start(text: &str) -> Result<Start, &'static str> {
    if let Ok(height) = text.parse() {
        return Ok(Start::Height(Height(height)));
    }
    let delay =
        humantime::parse_duration(text).map(|delay| u64::try_from(delay.as_millis()).unwrap_or(u64::MAX));
    let time_ms =
        delay.map(|delay_ms| SystemClock.now_ms().saturating_add(delay_ms)).or_else(|_| time::parse_ms(text));
    time_ms
        .map(Start::TimeMs)
        .map_err(|_| "give a height, a delay such as 20m, or a time in UTC such as 2026-03-31T14:30")
}

fn fields(draft: &Draft, status: &str) -> Value {
    let body = draft.body();
    json!({
        "id": body.id(), "status": status, "height": null, "fee": body.fee, "from": body.signer,
        "valid_from": body.first.0, "valid_until": body.last.0, "chain": draft.chain().hash,
        "actions": body.actions.iter().map(describe::action).collect::<Vec<_>>(),
    })
}

fn text(draft: &Draft) -> String {
    let (body, chain) = (draft.body(), draft.chain());
    let terms = [
        ("chain", format!("genesis {} (the file calls it {:.50})", chain.hash, chain.id)),
        ("from", body.signer.to_string()),
        ("fee", format!("{} TAM", body.fee)),
        ("valid", format!("from height {} to {}", body.first, body.last)),
        ("id", body.id().to_string()),
    ];
    let actions = body.actions.iter().map(|action| ("action", describe::action(action)));
    output::facts(terms.into_iter().chain(actions))
}

#[derive(clap::Args)]
pub(crate) struct Prepare {
    /// The payer: an address or a key's name. Its key is not needed here
    #[arg(long, value_name = "WHO")]
    from: String,
    #[command(flatten)]
    payment: PaymentFlags,
    /// The fee in TAM, all of which is burned. More than the least outlasts a rise of the price [default: the least]
    #[arg(long, value_name = "TAM")]
    fee: Option<Amount>,
    /// When its τ blocks begin: a height, a delay such as 20m, or a time in UTC [default: now]
    #[arg(long, value_name = "HEIGHT|TIME", value_parser = start)]
    valid_from: Option<Start>,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Prepare {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        check_own(&self.out, |_| Draft::load(&self.out).is_ok())?;
        let (from, (order, _), mut wallet) =
            (context.who(&self.from)?, self.payment.order(context)?, context.wallet()?);
        let head = wallet.head()?;
        let first = match self.valid_from {
            None => Height(0),
            Some(Start::Height(height)) => height,
            Some(Start::TimeMs(time_ms)) => wallet.client().estimate_height(&head, time_ms),
        };
        let mut draft = wallet.prepare(&head, from, vec![order.action()], first)?;
        if let Some(fee) = self.fee {
            as_input(draft.raise_fee(fee))?;
            wallet.check_draft(&head, &draft)?;
        } else if draft.body().first > head.height().next() {
            output::note(
                "warning: its fee is the least, so any rise of the price before it opens voids it; see --fee",
            );
        }
        draft.save(&self.out)?;
        let [opens, closes] = [draft.body().first, draft.body().last]
            .map(|height| output::time(wallet.client().estimate_time_ms(&head, height)));
        let mut fields = fields(&draft, "unsigned");
        (fields["opens"], fields["closes"]) = (json!(opens), json!(closes));
        context.print(&fields, || {
            let out = self.out.display();
            format!(
                "{}\nWrote {out}. It can land from about {opens} to about {closes}; --valid-from moves that.",
                text(&draft)
            )
        })
    }
}

/// The least fee, if the transaction's is below it.
fn shortfall(head: &Head, transaction: &Transaction) -> Option<Amount> {
    Some(head.summary().fee_price.fee(transaction.weight())).filter(|least| transaction.body().fee < *least)
}

#[derive(clap::Args)]
pub(crate) struct Sign {
    /// The file that `prepare` wrote
    file: PathBuf,
    /// Write the signed file here, instead of over the other
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Do not ask before signing
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    passphrase: Passphrase,
}

impl Sign {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (mut draft, keystore) = (as_input(Draft::load(&self.file))?, context.keystore());
        self.out.iter().try_for_each(|out| check_own(out, |_| Draft::load(out).is_ok()))?;
        output::note(&text(&draft));
        let signer = draft.body().signer;
        let key = keystore.list()?.into_iter().find(|key| key.public_key == signer.0);
        let key = key.ok_or_else(|| {
            Failure::usage(format!("this wallet has no key for {signer}; see `wallet import`"))
        })?;
        if !self.yes {
            confirm(&format!("Sign this with the key {}?", key.name))?;
        }
        draft.sign(&self.passphrase.unlock(&keystore, &key.name)?)?;
        let out = self.out.unwrap_or(self.file);
        draft.save(&out)?;
        context.print(&fields(&draft, "signed"), || {
            format!("Signed. Take {} to `tamandua wallet submit`.", out.display())
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct Submit {
    /// The file that `sign` wrote
    file: PathBuf,
    /// Return once an archive has the transaction; `wallet tx` tells the outcome
    #[arg(long)]
    no_wait: bool,
}

impl Submit {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (draft, mut wallet) = (as_input(Draft::load(&self.file))?, context.wallet()?);
        let (transaction, first) = (wallet.signed(&draft)?, draft.body().first);
        let (mut is_told, mut is_warned) = (false, false);
        let head = wallet.wait_for(first, |head| {
            if !std::mem::replace(&mut is_told, true) {
                output::note(&format!("Waiting for height {first}; the chain is at {}.", head.height()));
            }
            if let Some(least) = shortfall(head, &transaction).filter(|_| !std::mem::replace(&mut is_warned, true)) {
                output::note(&format!(
                    "warning: the price has risen, and it now needs a fee of {least} TAM. Unless that is undone it \
                     cannot land: prepare another, with --fee"
                ));
            }
        })?;
        wallet.record(&transaction)?;
        // The file may have been submitted before, so an error here does not mean that it failed.
        let result = match wallet.client().status(&head, &transaction) {
            Ok(TxStatus::Pending) => {
                if let Some(least) = shortfall(&head, &transaction) {
                    return Err(WalletError::Unusable(Skip::FeeTooLow(least)).into());
                }
                dispatch(&mut wallet, &transaction, Route::Archive, self.no_wait)
            }
            status => status.map_err(Into::into),
        };
        report(context, &transaction, Route::Archive, result, paid)
    }
}
