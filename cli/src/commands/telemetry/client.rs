//! A client's commands: fetching tokens, and queueing and uploading reports.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use serde_json::json;
use tamandua_client::Wallet;
use tamandua_client::modules::telemetry::{Credential, Flushed, Reporter, TelemetryError};
use tamandua_error::{Code, Coded, Exit};
use tamandua_ledger::modules::Label;
use tamandua_telemetry::Folder;

use super::open;
use super::policy::{Limits, Way};
use crate::context::{Context, stop_flag};
use crate::failure::{Failure, Result};
use crate::input::{passphrase::Passphrase, reports::Reports};
use crate::output::{self, counted};

const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub(crate) struct Fetch {
    /// The tenant
    name: Label,
    /// The name of an enrolled key
    #[arg(long, value_name = "NAME")]
    from: String,
    /// How many
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    count: u32,
    #[command(flatten)]
    passphrase: Passphrase,
    #[command(flatten)]
    limits: Limits,
}

#[derive(clap::Args)]
pub(crate) struct Report {
    /// The tenant
    name: Label,
    /// A JSON object, a list of them, or one on each line
    file: PathBuf,
    /// Only queue them, for a later `flush`
    #[arg(long)]
    later: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    way: Way,
}

#[derive(clap::Args)]
pub(crate) struct Flush {
    /// One tenant, instead of all that this home has reports for
    name: Option<Label>,
    /// Keep running, to prefetch and upload at random times, which an upload made at once gives away
    #[arg(long, requires_all = ["name", "from"])]
    follow: bool,
    /// The name of the enrolled key that --follow prefetches with
    #[arg(long, value_name = "NAME", requires = "follow")]
    from: Option<String>,
    #[command(flatten)]
    passphrase: Passphrase,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    way: Way,
}

/// Opens the wallet, and moves its saved trust on if the chain answers. A reporter can do without it.
fn open_and_follow(context: &Context) -> Result<(Wallet, Folder)> {
    let (mut wallet, folder) = open(context)?;
    wallet.head().ok();
    Ok((wallet, folder))
}

impl Fetch {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let ((mut wallet, folder), key) =
            (open_and_follow(context)?, self.passphrase.unlock(&context.keystore(), &self.from)?);
        let (reporter, spinner) = (
            self.limits.reporter(&folder, &self.name, &Way::default())?,
            output::spinner("waiting for the tokens"),
        );
        let fetched = reporter.fetch(wallet.client(), &Credential::Key(&key), self.count as usize)?;
        drop(spinner);
        let tokens = reporter.stock()?.tokens;
        context.print(&json!({ "fetched": fetched, "tokens": tokens }), || {
            format!(
                "Fetched {}, proved to be under the epoch's one key. Unused now: {tokens}.",
                counted(fetched, "token")
            )
        })
    }
}

impl Report {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (reports, (mut wallet, folder)) = (Reports::read(&self.file)?, open_and_follow(context)?);
        let reporter = self.limits.reporter(&folder, &self.name, &self.way)?;
        match reporter.refresh(wallet.client()) {
            Err(TelemetryError::Client(error)) if error.is_of_archives() => {}
            profile => reports.check(&profile?.settings.fields)?,
        }
        if !self.later {
            reporter.check().map_err(|error| Failure::advised(&error, "Nothing was queued."))?;
        }
        reporter.report_all(&reports.into_values())?;
        // Whoever takes this for a failure and runs it again has the reports stored twice.
        upload(context, &mut wallet, &[reporter], !self.later, Some(Exit::Unknown))
    }
}

impl Flush {
    pub(super) fn follows(&self) -> bool {
        self.follow
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (mut wallet, folder) = open_and_follow(context)?;
        let Some(name) = &self.name else {
            let reporters =
                folder.clients().into_iter().map(|name| self.limits.reporter(&folder, &name, &self.way));
            return upload(context, &mut wallet, &reporters.collect::<Result<Vec<_>>>()?, true, None);
        };
        let reporter = self.limits.reporter(&folder, name, &self.way)?;
        if let Err(error @ TelemetryError::NoSuchTenant(_)) = reporter.refresh(wallet.client()) {
            return Err(error.into());
        }
        if let Some(from) = &self.from {
            let (key, stop) = (self.passphrase.unlock(&context.keystore(), from)?, stop_flag()?);
            tracing::info!(
                "fetching tokens and uploading reports for `{name}` at random times, until interrupted"
            );
            reporter.scatter()?;
            let mut next = Instant::now();
            while !stop.load(Ordering::Relaxed) {
                if next <= Instant::now() {
                    next = Instant::now() + reporter.tick(wallet.client(), &Credential::Key(&key))?;
                }
                std::thread::sleep(POLL);
            }
            // Each report went by itself, so there is no count of those that were accepted.
            let stock = reporter.stock()?;
            return context
                .print(&json!({ "running": false, "queued": stock.queued, "tokens": stock.tokens }), || {
                    format!("Stopped. Queued: {}. Unused tokens: {}.", stock.queued, stock.tokens)
                });
        }
        upload(context, &mut wallet, &[reporter], true, None)
    }
}

/// Tells what the reporters hold, after uploading their queues if `is_now`. If a failure leaves reports queued, it ends
/// with the exit code `if_queued`, or else with the failure's own.
fn upload(
    context: &Context,
    wallet: &mut Wallet,
    reporters: &[Reporter],
    is_now: bool,
    if_queued: Option<Exit>,
) -> Result<()> {
    let (mut all, mut queued, mut tokens) = (Flushed::default(), 0, 0);
    for reporter in reporters {
        let before = match reporter.stock() {
            Err(error) if reporters.len() > 1 => {
                all.obstacle = Some(error);
                continue;
            }
            stock => stock?,
        };
        if is_now && before.queued > 0 {
            let _spinner = output::spinner("waiting for the collector");
            match reporter.flush(wallet.client()) {
                Ok(flushed) => {
                    all.accepted += flushed.accepted;
                    all.discarded.extend(flushed.discarded);
                    all.obstacle = flushed.obstacle.or(all.obstacle);
                }
                Err(error) => all.obstacle = Some(error),
            }
        }
        let stock = reporter.stock()?;
        (queued, tokens) = (queued + stock.queued, tokens + stock.tokens);
    }
    let mut fields = json!({ "accepted": all.accepted, "queued": queued, "discarded": all.discarded.len(), "tokens": tokens });
    let summary = format!("Accepted: {}. Queued: {queued}. Unused tokens: {tokens}.", all.accepted);
    let failure = match (&all.discarded[..], &all.obstacle) {
        ([], None) => return context.print(&fields, || summary),
        ([], Some(error)) => unsent(error, format!("{summary} `telemetry flush` sends what is queued.")),
        ([error, ..], _) => unsent(error, format!("Discarded: {}. {summary}", all.discarded.len())),
    };
    let Code { exit, word } = failure.code();
    fields["obstacle"] = json!(word);
    Err(Failure::new(if_queued.filter(|_| queued > 0).unwrap_or(exit), word, failure).with_fields(fields))
}

/// The reports are safe in the queue by now, so neither a file nor the chain makes them bad input.
fn unsent(error: &TelemetryError, advice: String) -> Failure {
    let code = match error {
        TelemetryError::Client(error) if error.is_of_archives() => Code::UNREACHABLE,
        TelemetryError::Client(_) | TelemetryError::File(_) => Code::FAILED,
        other => other.error_code(),
    };
    Failure::coded(code, format!("{error}\n{advice}"))
}
