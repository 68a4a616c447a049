//! `wallet sync`, once or for as long as it runs.

use std::{thread, time::Duration};

use serde_json::json;
use tamandua_client::{Synced, Wallet, WalletError};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Height};
use tamandua_primitives::SigningKey;

use super::background::{self, Follower};
use super::watch;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::passphrase::Passphrase;
use crate::output;

const MAX_PAUSE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(crate) struct Sync {
    /// Keep syncing until Ctrl-C
    #[arg(long)]
    follow: bool,
    /// Keep syncing in the background
    #[arg(long)]
    detach: bool,
    /// End a sync that is following
    #[arg(long, conflicts_with_all = ["follow", "detach", "renew_from"])]
    stop: bool,
    /// Keep slots that have no proof usable, by paying each 0.000001 TAM from this watched key
    #[arg(long, value_name = "NAME")]
    renew_from: Option<String>,
    #[arg(long, hide = true)]
    background: bool,
    #[command(flatten)]
    passphrase: Passphrase,
}

/// Writes to the slots that the window is about to forget. Gives their accounts.
fn renew(wallet: &mut Wallet, synced: &Synced, key: Option<&SigningKey>) -> Result<Vec<Address>> {
    let due = synced.watch.due_for_renewal(&wallet.client().chain().params);
    let Some(key) = key.filter(|_| !due.is_empty()) else { return Ok(Vec::new()) };
    let write = |&to: &Address| bank::Action::Transfer { to, amount: Amount(1) }.into();
    let due: Vec<_> = due.into_iter().take(tamandua_ledger::limits::MAX_TRANSACTION_KEYS - 1).collect();
    let transaction = wallet.sign_watched(key, due.iter().map(write).collect(), None)?;
    wallet.record(&transaction)?;
    let id = transaction.id();
    let status = wallet.relay(&transaction).map_err(|error| {
        Failure::new(
            Exit::Unknown,
            "pending",
            format!("The renewal {id} was sent, but its outcome is not known yet: {error}"),
        )
    })?;
    if status.name() != "committed" {
        return Err(Failure::failed(format!("the renewal {id} {}", status.name())));
    }
    output::note(&format!(
        "Renewed {} slots by a write, in {id}, for a fee of {} TAM.",
        due.len(),
        transaction.body().fee
    ));
    Ok(due)
}

impl Sync {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let mut wallet = context.wallet()?;
        if self.stop {
            return background::stop(context, &wallet);
        }
        if wallet.saved_watch()?.addresses().is_empty() {
            return Err(Failure::usage("the wallet watches nothing; start with `wallet watch WHO`"));
        }
        let params = wallet.client().chain().params;
        if self.detach && !self.background {
            let synced = wallet.sync()?;
            return watch::print(context, &params, &synced, json!({ "pid": background::detach(context)? }));
        }
        let unlock = |name: &String| self.passphrase.unlock(&context.keystore(), name);
        let key = self.renew_from.as_ref().map(unlock).transpose()?;
        if self.follow || self.background {
            self.keep_syncing(context, &mut wallet, key.as_ref())?;
            let height = wallet.saved_watch()?.height();
            return context.print(&json!({ "height": height.0 }), || format!("Stopped at height {height}."));
        }
        let synced = wallet.mend()?;
        let renewed = renew(&mut wallet, &synced, key.as_ref())?;
        let synced = if renewed.is_empty() { synced } else { wallet.sync().unwrap_or(synced) };
        watch::print(context, &params, &synced, json!({ "renewed": renewed }))
    }

    fn keep_syncing(&self, context: &Context, wallet: &mut Wallet, key: Option<&SigningKey>) -> Result<()> {
        let follower = Follower::start(context, wallet, self.background)?;
        let params = wallet.client().chain().params;
        let (mut height, mut mend_at, mut last_trouble) = (Height(0), Height(0), String::new());
        while !follower.is_asked_to_stop() {
            // Archives that are down take time to ask, so they are not asked at every block.
            let asks_archives = height >= mend_at;
            let synced = if asks_archives { wallet.mend() } else { wallet.sync() };
            let result = match synced {
                Err(conflict @ WalletError::Conflict(_)) => return Err(conflict.into()),
                synced => synced.map_err(Failure::from).and_then(|synced| {
                    height = synced.watch.height();
                    mend_at = if asks_archives { height.plus(params.tau() / 4) } else { mend_at };
                    if synced.used_archive {
                        output::note(&format!("Got new proofs from an archive at height {height}."));
                    }
                    renew(wallet, &synced, key)?;
                    Ok(key.map_or_else(|| synced.watch.due_for_renewal(&params), |_| Vec::new()))
                }),
            };
            let trouble = match result {
                Ok(due) if due.is_empty() => String::new(),
                Ok(due) => format!(
                    "{} slots have no proof and will soon need an archive; see --renew-from",
                    due.len()
                ),
                Err(error) => error.to_string(),
            };
            if trouble != last_trouble && !trouble.is_empty() {
                output::note(&format!("warning: {trouble}"));
            }
            last_trouble = trouble;
            thread::sleep(params.block_time().min(MAX_PAUSE));
        }
        Ok(())
    }
}
