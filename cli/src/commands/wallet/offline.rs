//! `wallet prepare`, `sign` and `submit`: a payment whose key never meets a network.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::{Clock, Draft, SystemClock, TxStatus, WalletError};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Action, Height, Skip};

use super::pay::{HowMuch, as_input, how_much, paid, payee};
use crate::commands::send::{Route, dispatch, report};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::{confirm::confirm, passphrase::Passphrase, time};
use crate::output;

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

/// One action in words. Another module's is shown whole, so that nothing is signed unseen.
fn describe(action: &Action) -> String {
    match action {
        Action::Bank(bank::Action::Transfer { to, amount }) => format!("pay {amount} TAM to {to}"),
        Action::Bank(bank::Action::TransferAll { to }) => format!("pay EVERYTHING in the account to {to}"),
        other => format!("{other:?}"),
    }
}

fn fields(draft: &Draft, status: &str) -> Value {
    let body = draft.body();
    json!({
        "id": body.id(), "status": status, "height": null, "fee": body.fee, "from": body.signer,
        "valid_from": body.first.0, "valid_until": body.last.0, "chain": draft.chain().hash,
        "actions": body.actions.iter().map(describe).collect::<Vec<_>>(),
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
    let actions = body.actions.iter().map(|action| ("action", describe(action)));
    output::facts(terms.into_iter().chain(actions))
}

#[derive(clap::Args)]
pub(crate) struct Prepare {
    /// The payer: an address or a key's name. Its key is not needed here
    #[arg(long, value_name = "WHO")]
    from: String,
    /// The payee: an address, a key's name or a payment request's file
    #[arg(long, value_name = "WHO")]
    to: String,
    /// TAM, such as 1.5; or `all`, which closes the account
    #[arg(long, value_parser = how_much, allow_negative_numbers = true)]
    amount: HowMuch,
    /// When its τ blocks begin: a height, a delay such as 20m, or a time in UTC [default: now]
    #[arg(long, value_name = "HEIGHT|TIME", value_parser = start)]
    valid_from: Option<Start>,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Prepare {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (from, (to, _), mut wallet) =
            (context.who(&self.from)?, payee(context, &self.to)?, context.wallet()?);
        let head = wallet.head()?;
        let first = match self.valid_from {
            None => Height(0),
            Some(Start::Height(height)) => height,
            Some(Start::TimeMs(time_ms)) => wallet.client().estimate_height(&head, time_ms),
        };
        let draft = wallet.prepare(&head, from, self.amount.to(to), first)?;
        draft.save(&self.out)?;
        let block_time = draft.chain().params.block_time();
        let left = block_time
            .saturating_mul(u32::try_from(draft.body().last.0 - head.height().0).unwrap_or(u32::MAX));
        context.print(&fields(&draft, "unsigned"), || {
            let (out, left) = (self.out.display(), humantime::format_duration(left));
            format!(
                "{}\nWrote {out}. Sign and submit it within about {left}; --valid-from gives more time.",
                text(&draft)
            )
        })
    }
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
        let mut is_told = false;
        let head = wallet.wait_for(first, |head| {
            if !std::mem::replace(&mut is_told, true) {
                output::note(&format!("Waiting for height {first}; the chain is at {}.", head.height()));
            }
        })?;
        wallet.record(&transaction)?;
        // The file may have been submitted before, so an error here does not mean that it failed.
        let result = match wallet.client().status(&head, &transaction) {
            Ok(TxStatus::Pending) => {
                let least = head.summary().fee_price.fee(transaction.weight());
                if draft.body().fee < least {
                    return Err(WalletError::Unusable(Skip::FeeTooLow(least)).into());
                }
                dispatch(&mut wallet, &transaction, Route::Archive, self.no_wait)
            }
            status => status.map_err(Into::into),
        };
        report(context, &transaction, Route::Archive, result, paid)
    }
}
