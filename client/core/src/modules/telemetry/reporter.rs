//! An app's side of one tenant: its queue, and when things happen.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha20Rng;
use serde_json::Value;
use tamandua_ledger::modules::Label;

use super::state::{MAX_QUEUED, Queued, State};
use super::{Backend, Credential, Profile, Report, TelemetryError};
use crate::{Client, Host, Post};
use tamandua_error::HttpError;

/// Above the time that a service waits for the chain.
const TIMEOUT: Duration = Duration::from_secs(60);

/// How a reporter spreads its traffic. Clients that all act at one moment flood their own service (DIT §V-B),
/// and an upload that closely follows an event or a fetch can be tied to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Policy {
    /// The tokens in one prefetch. The next is planned when a quarter of that is left.
    pub batch: u32,
    /// A prefetch waits a random time up to this, or up to half an epoch if that is less.
    pub jitter: Duration,
    /// A report waits a random time up to this before its first try, and before each other.
    pub dither: Duration,
    /// With this PEM, only its authorities are trusted for HTTPS.
    pub authorities: Option<Vec<u8>>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            batch: 32,
            jitter: Duration::from_secs(60),
            dither: Duration::from_secs(600),
            authorities: None,
        }
    }
}

/// What a reporter holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stock {
    /// Tokens that no report has used.
    pub tokens: usize,
    /// Reports that are not yet accepted.
    pub queued: usize,
}

#[derive(Clone, Copy)]
enum Task {
    Upload([u8; 16]),
    Prefetch,
}

/// Tokens and queued reports in a folder, which any number of threads and processes may use at once.
pub struct Reporter<H> {
    host: H,
    dir: PathBuf,
    pub(super) name: Label,
    pub(super) policy: Policy,
}

impl<H: Host> Reporter<H> {
    /// The reporter for the tenant `name`. It keeps its files in the folder of that name in `dir`.
    pub fn new(host: H, dir: &Path, name: Label) -> Self {
        Self { host, dir: dir.join(name.as_str()), name, policy: Policy::default() }
    }

    /// With another policy.
    pub fn with_policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// On another host.
    pub fn with_host(self, host: H) -> Self {
        Self { host, ..self }
    }

    /// Queues all of `reports` or none, durably and with no network.
    pub async fn report_all(&self, reports: &[Value]) -> Result<(), TelemetryError> {
        let rng = &mut self.rng()?;
        self.update(|state| {
            if state.queue.len() + reports.len() > MAX_QUEUED {
                return Err(TelemetryError::QueueFull(MAX_QUEUED));
            }
            for report in reports {
                let mut report = Report::parse(&report.to_string())?;
                if let Some(profile) = &state.profile {
                    report = report.allowed(&profile.settings.fields)?;
                }
                let (id, due_ms) = (rng.random(), self.within(self.policy.dither, rng));
                state.queue.push(Queued {
                    id,
                    report: report.to_text(),
                    due_ms,
                    sealed: None,
                    doubts: 0,
                    bad_tokens: 0,
                });
            }
            Ok(())
        })
        .await
    }

    /// What it holds now.
    pub async fn stock(&self) -> Result<Stock, TelemetryError> {
        self.update(|state| {
            let tokens = state.tokens.iter().filter(|cached| cached.uses == 0).count();
            Ok(Stock { tokens, queued: state.queue.len() })
        })
        .await
    }

    /// Reads the tenant from the chain. If no archive can help, it gives the tenant as it was last read.
    pub async fn refresh(&self, client: &mut Client<H>) -> Result<Profile, TelemetryError> {
        let known = self.update(|state| Ok(state.profile.clone())).await?;
        let known = known.filter(|known| known.chain == client.chain().hash);
        let read = async {
            let head = client.head().await?;
            Profile::read(client, &head, &self.name, known.as_ref()).await
        };
        match (read.await, known) {
            (Ok(profile), _) => {
                self.update(|state| {
                    state.learn(profile.clone());
                    Ok(profile)
                })
                .await
            }
            // Its epochs go on by this computer's clock.
            (Err(TelemetryError::Client(error)), Some(known)) if error.is_of_archives() => {
                Ok(Profile { time_ms: known.time_ms.max(self.host.now_ms()), ..known })
            }
            (Err(error), _) => Err(error),
        }
    }

    /// Does one thing that is due, an upload or a prefetch, and gives the time until the next may be. All else
    /// that is due by then gets a new random time: after a pause it would go in one burst, which a fetch would sign.
    ///
    /// Being offline or refused is no error here. It is logged, and tried again at a random later time.
    pub async fn tick(
        &self,
        client: &mut Client<H>,
        credential: &Credential<'_, impl Backend>,
    ) -> Result<Duration, TelemetryError> {
        let (now_ms, rng) = (self.host.now_ms(), &mut self.rng()?);
        let task = self
            .update(|state| {
                self.plan(state, rng);
                let report = state
                    .queue
                    .iter()
                    .filter(|queued| queued.due_ms <= now_ms)
                    .min_by_key(|queued| queued.due_ms);
                let prefetch = state.prefetch_ms.filter(|due_ms| *due_ms <= now_ms).map(|_| Task::Prefetch);
                // By lot, so that one which keeps failing cannot starve the other.
                let due: Vec<_> =
                    report.map(|queued| Task::Upload(queued.id)).into_iter().chain(prefetch).collect();
                Ok(due.choose(rng).copied())
            })
            .await?;
        if let Some(task) = task
            && let Err(error) = self.work(client, credential, task).await
        {
            // Being offline is usual. Being refused may last until someone acts.
            if matches!(error, TelemetryError::Http(HttpError::Refused { status: 400..500, .. })) {
                tracing::warn!("telemetry for {} waits: {error}", self.name);
            } else {
                tracing::debug!("telemetry for {} waits: {error}", self.name);
            }
        }
        let done_ms = if task.is_some() { self.host.now_ms().max(now_ms) } else { now_ms };
        let next_ms = self
            .update(|state| {
                state.prefetch_ms.take_if(|due_ms| *due_ms <= done_ms);
                let overdue = state.queue.iter_mut().filter(|queued| queued.due_ms <= done_ms);
                overdue.for_each(|queued| queued.due_ms = self.within(self.policy.dither, rng));
                Ok(self.plan(state, rng))
            })
            .await?;
        Ok(Duration::from_millis(next_ms.saturating_sub(self.host.now_ms())).min(self.policy.jitter))
    }

    async fn work(
        &self,
        client: &mut Client<H>,
        credential: &Credential<'_, impl Backend>,
        task: Task,
    ) -> Result<(), TelemetryError> {
        let profile = self.refresh(client).await?;
        let Task::Upload(id) = task else {
            let wanted = self.update(|state| Ok(self.wanted(state, &profile, profile.epoch()))).await?;
            return self.fetch_from(client, &profile, credential, wanted as usize).await.map(drop);
        };
        let flushed = self.upload(&profile, Some(id)).await?;
        flushed
            .discarded
            .iter()
            .for_each(|error| tracing::warn!("a report for {} is discarded: {error}", self.name));
        flushed.obstacle.map_or(Ok(()), Err)
    }

    /// Plans a prefetch if one is wanted, and gives the time of the first thing that is planned.
    fn plan(&self, state: &mut State, rng: &mut ChaCha20Rng) -> u64 {
        let jitter = match &state.profile {
            Some(profile) => {
                let epoch = profile.tenant.schedule.epoch_at(self.host.now_ms());
                let half_epoch = Duration::from_secs(profile.settings.epoch_seconds.into()) / 2;
                (self.wanted(state, profile, epoch) > 0).then_some(self.policy.jitter.min(half_epoch))
            }
            None => Some(self.policy.jitter),
        };
        state.prefetch_ms =
            jitter.map(|jitter| state.prefetch_ms.unwrap_or_else(|| self.within(jitter, rng)));
        state.queue.iter().map(|queued| queued.due_ms).chain(state.prefetch_ms).min().unwrap_or(u64::MAX)
    }

    /// How many tokens to prefetch in `epoch`. Those of the epoch before are about to expire, and do not count.
    fn wanted(&self, state: &State, profile: &Profile, epoch: u32) -> u32 {
        let fresh =
            state.tokens.iter().filter(|cached| cached.uses == 0 && cached.token.epoch >= epoch).count();
        let gone = state.gone_in(epoch);
        let is_low = fresh <= self.policy.batch as usize / 4;
        if is_low { self.policy.batch.min(profile.settings.quota.saturating_sub(gone)) } else { 0 }
    }

    /// A random time after now, and at most `span` later.
    fn within(&self, span: Duration, rng: &mut ChaCha20Rng) -> u64 {
        let span_ms = u64::try_from(span.as_millis()).unwrap_or(u64::MAX).max(1);
        self.host.now_ms().saturating_add(rng.random_range(1..=span_ms))
    }

    pub(super) async fn update<T>(
        &self,
        change: impl FnOnce(&mut State) -> Result<T, TelemetryError>,
    ) -> Result<T, TelemetryError> {
        State::update(&self.host, &self.dir, change).await
    }

    /// Posts each of `bodies` to the tenant's `resource` at the service `url`.
    pub(super) async fn post_each(
        &self,
        url: &str,
        resource: &str,
        bodies: impl IntoIterator<Item = impl serde::Serialize>,
        limit_bytes: usize,
    ) -> Vec<Result<Vec<u8>, HttpError>> {
        let json = |body| serde_json::to_vec(&body).expect("it has a JSON form");
        let (path, authorities) =
            (&super::wire::path(&self.name, resource), self.policy.authorities.as_deref());
        let post = Post { url, path, authorities, timeout: TIMEOUT, limit_bytes };
        self.host.post_each(&post, &Vec::from_iter(bodies.into_iter().map(json))).await
    }

    pub(super) fn rng(&self) -> Result<ChaCha20Rng, TelemetryError> {
        let mut seed = [0; 32];
        self.host.fill_random(&mut seed).map_err(TelemetryError::Randomness)?;
        Ok(ChaCha20Rng::from_seed(seed))
    }
}
