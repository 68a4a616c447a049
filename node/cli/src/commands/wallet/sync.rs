//! `wallet sync`, once or for as long as it runs.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context as _, Result, bail};
use serde_json::json;
use tamandua_client::{Synced, Wallet, WalletError, files};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Height};
use tamandua_primitives::SigningKey;

use super::watch;
use crate::context::{Context, own_binary, stop_flag};
use crate::failure::{Exit, Failure};
use crate::input::passphrase::Passphrase;
use crate::output;

const READY: &str = "following";
const STOP_WAIT: Duration = Duration::from_secs(60);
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

fn stop_file(context: &Context) -> PathBuf {
    Wallet::dir(&context.home).join("sync.stop")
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
        bail!("the renewal {id} {}", status.name());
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
            return stop(context, &wallet);
        }
        if wallet.saved_watch()?.addresses().is_empty() {
            return Err(Failure::usage("the wallet watches nothing; start with `wallet watch WHO`").into());
        }
        let params = wallet.client().chain().params;
        if self.detach && !self.background {
            let synced = wallet.sync()?;
            return watch::print(context, &params, &synced, json!({ "pid": detach(context)? }));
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
        let busy = || {
            Failure::new(
                Exit::Refused,
                "already_running",
                "a sync is already following; see `wallet sync --stop`",
            )
        };
        let (_lock, stop) = (wallet.follower_lock()?.ok_or_else(busy)?, stop_flag()?);
        fs::remove_file(stop_file(context)).ok();
        if self.background {
            rustix::process::setsid().context("cannot detach")?;
            output::text(READY);
        }
        let params = wallet.client().chain().params;
        let (mut height, mut mend_at, mut last_trouble) = (Height(0), Height(0), String::new());
        while !stop.load(Ordering::Relaxed) && !stop_file(context).exists() {
            // Archives that are down take time to ask, so they are not asked at every block.
            let asks_archives = height >= mend_at;
            let synced = if asks_archives { wallet.mend() } else { wallet.sync() };
            let result = match synced {
                Err(conflict @ WalletError::Conflict(_)) => return Err(conflict.into()),
                synced => synced.map_err(anyhow::Error::from).and_then(|synced| {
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
                Err(error) => format!("{error:#}"),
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

/// Runs this same command as a child that outlives it, and gives its pid once it is following.
fn detach(context: &Context) -> Result<u32> {
    let path = Wallet::dir(&context.home).join("sync.log");
    let log = File::options()
        .create(true)
        .append(true)
        .open(&path)
        .with_context(|| format!("cannot open {}", path.display()))?;
    let mut command = Command::new(own_binary()?);
    command
        .args(env::args_os().skip(1))
        .arg("--background")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(log);
    let mut child = command.spawn().context("cannot start the background sync")?;
    let first_line = child.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next()?.ok());
    if first_line.as_deref() != Some(READY) {
        child.wait()?;
        let log = files::read_text(&path, 1 << 20).unwrap_or_default();
        let cause = log.lines().last().unwrap_or_default().trim_start_matches("error: ");
        bail!("the background sync did not start: {cause} (its log is {})", path.display());
    }
    output::note(&format!(
        "Syncing in the background, with its log in {}. End it with `wallet sync --stop`.",
        path.display()
    ));
    Ok(child.id())
}

/// Asks by a file and not by a signal, since a saved pid may have become another program's.
fn stop(context: &Context, wallet: &Wallet) -> Result<()> {
    let (was_running, started) = (wallet.follower_lock()?.is_none(), Instant::now());
    if was_running {
        files::write_atomic(stop_file(context), "")?;
    }
    while wallet.follower_lock()?.is_none() {
        anyhow::ensure!(
            started.elapsed() < STOP_WAIT,
            "the sync was asked to stop, but is still waiting for a node"
        );
        thread::sleep(Duration::from_millis(50));
    }
    context.print(&json!({ "stopped": was_running }), || {
        if was_running { "Stopped." } else { "No sync was running." }.into()
    })
}
