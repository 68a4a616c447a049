//! When a reporter reads, fetches and uploads. Each has a random time of its own, so that none announces another.

use std::time::Duration;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha20Rng;
use tamandua_error::HttpError;

use super::state::State;
use super::{Backend, Credential, Profile, Reporter, TelemetryError};
use crate::{Client, Host};

/// The longest time between two reads of the tenant.
const READ_WITHIN: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
enum Task {
    Upload([u8; 16]),
    Prefetch,
    Read,
}

impl<H: Host> Reporter<H> {
    /// Does one thing that is due, and gives the time until the next may be. All else that is due by then gets a new
    /// random time: after a pause it would go in one burst, which a fetch would sign.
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
                let report =
                    state.queue.iter().min_by_key(|queued| queued.due_ms).filter(|_| self.may_upload(state));
                let planned = [
                    report.map(|queued| (queued.due_ms, Task::Upload(queued.id))),
                    state.prefetch_ms.zip(Some(Task::Prefetch)),
                    state.reading.next_ms.zip(Some(Task::Read)),
                ];
                // By lot, so that one which keeps failing cannot starve the others.
                let due =
                    Vec::from_iter(planned.into_iter().flatten().filter(|(due_ms, _)| *due_ms <= now_ms));
                Ok(due.choose(rng).map(|(_, task)| *task))
            })
            .await?;
        if let Some(task) = task
            && let Err(error) = self.work(client, credential, task).await
        {
            // Being offline is usual. A refusal may last until someone acts.
            match error {
                TelemetryError::Http(HttpError::Refused { status: 400..500, .. } | HttpError::BadUrl(_))
                | TelemetryError::ShortEpochs { .. }
                | TelemetryError::LongPseudonyms { .. }
                | TelemetryError::OtherGateway
                | TelemetryError::NoRelay => tracing::warn!("telemetry for {} waits: {error}", self.name),
                _ => tracing::debug!("telemetry for {} waits: {error}", self.name),
            }
        }
        let done_ms = if task.is_some() { self.host.now_ms().max(now_ms) } else { now_ms };
        let next_ms = self
            .update(|state| {
                self.redraw(state, done_ms, rng);
                Ok(self.plan(state, rng))
            })
            .await?;
        Ok(Duration::from_millis(next_ms.saturating_sub(self.host.now_ms())).min(self.policy.jitter))
    }

    /// Gives all that is overdue a new random time. Call it after whatever else has just shown an archive that this client
    /// is awake, such as an app's start, so that the next [`tick`](Self::tick) does not upload at once.
    pub async fn scatter(&self) -> Result<(), TelemetryError> {
        let rng = &mut self.rng()?;
        self.update(|state| {
            self.redraw(state, self.host.now_ms(), rng);
            Ok(())
        })
        .await
    }

    fn redraw(&self, state: &mut State, until_ms: u64, rng: &mut ChaCha20Rng) {
        state.prefetch_ms.take_if(|due_ms| *due_ms <= until_ms);
        state.reading.next_ms.take_if(|due_ms| *due_ms <= until_ms);
        let overdue = state.queue.iter_mut().filter(|queued| queued.due_ms <= until_ms);
        overdue.for_each(|queued| queued.due_ms = self.within(self.policy.dither, rng));
    }

    /// Archives that have stopped answering may be keeping this client on settings that all others have left.
    fn may_upload(&self, state: &State) -> bool {
        let age_ms = self.host.now_ms().saturating_sub(state.reading.local_ms.unwrap_or(0));
        state.reading.is_steady && age_ms / 2 <= millis(READ_WITHIN.max(self.policy.jitter))
    }

    async fn work(
        &self,
        client: &mut Client<H>,
        credential: &Credential<'_, impl Backend>,
        task: Task,
    ) -> Result<(), TelemetryError> {
        match task {
            Task::Read => self.read(client, true).await.map(drop),
            Task::Prefetch => {
                let profile = self.refresh(client).await?;
                let wanted = self.update(|state| Ok(self.wanted(state, &profile, profile.epoch()))).await?;
                self.fetch_from(client, &profile, credential, wanted as usize).await.map(drop)
            }
            Task::Upload(id) => {
                let saved = self.update(|state| Ok(state.profile_at(self.host.now_ms()))).await?;
                let mut saved = saved.ok_or(TelemetryError::NoTokens)?;
                // An old head makes a client's epochs turn late, so each upload takes them to turn early, by its own margin.
                let margin_ms = self.rng()?.random_range(..millis(half_epoch(&saved) / 2));
                saved.time_ms = saved.time_ms.saturating_add(margin_ms);
                let flushed = self.upload(&saved, Some(id)).await?;
                for error in flushed.discarded {
                    tracing::warn!("a report for {} is discarded: {error}", self.name);
                }
                flushed.obstacle.map_or(Ok(()), Err)
            }
        }
    }

    /// Plans a read, and a prefetch if one is wanted. Gives the time of the first thing that is planned.
    fn plan(&self, state: &mut State, rng: &mut ChaCha20Rng) -> u64 {
        let (prefetch, read) = match &state.profile {
            Some(profile) => (self.prefetch_span(state, profile), Some(self.read_span(state, profile))),
            None => (Some(self.policy.jitter), None),
        };
        for (due_ms, span) in [(&mut state.prefetch_ms, prefetch), (&mut state.reading.next_ms, read)] {
            // A time is drawn once, unless its span has shrunk.
            *due_ms = span.map(|span| {
                let last_ms = self.host.now_ms().saturating_add(millis(span));
                due_ms.filter(|due_ms| *due_ms <= last_ms).unwrap_or_else(|| self.within(span, rng))
            });
        }
        // The clock may have been ahead when their times were drawn.
        let last_ms = self.host.now_ms().saturating_add(millis(self.policy.dither));
        let stranded = state.queue.iter_mut().filter(|queued| queued.due_ms > last_ms);
        stranded.for_each(|queued| queued.due_ms = self.within(self.policy.dither, rng));
        let reports = state.queue.iter().map(|queued| queued.due_ms);
        reports.chain(state.prefetch_ms).chain(state.reading.next_ms).min().unwrap_or(u64::MAX)
    }

    /// The longer that the tokens at hand will do, the more widely prefetches are spread: those at an epoch's turn would
    /// come in a herd, and one that closely follows an upload would sign it.
    fn prefetch_span(&self, state: &State, profile: &Profile) -> Option<Duration> {
        let (schedule, time_ms) = (profile.tenant.schedule, state.chain_ms(self.host.now_ms()));
        if self.wanted(state, profile, schedule.epoch_at(time_ms)) == 0 {
            return None;
        }
        if self.policy.admit(profile, state.reading.gateway.as_ref()).is_err() {
            return Some(READ_WITHIN);
        }
        let live = || state.tokens.iter().filter(|cached| !schedule.has_expired(cached.token.epoch, time_ms));
        let span = match live().filter(|cached| cached.uses == 0).count() {
            fresh if fresh > self.policy.batch as usize / 4 => Duration::MAX,
            _ if live().next().is_some() => self.policy.dither.max(self.policy.jitter),
            _ => self.policy.jitter,
        };
        Some(span.min(half_epoch(profile)))
    }

    fn read_span(&self, state: &State, profile: &Profile) -> Duration {
        match state.reading.is_steady {
            true => half_epoch(profile).max(self.policy.dither).min(READ_WITHIN),
            false => self.policy.dither.min(READ_WITHIN),
        }
        .max(self.policy.jitter)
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
    pub(super) fn within(&self, span: Duration, rng: &mut ChaCha20Rng) -> u64 {
        self.host.now_ms().saturating_add(rng.random_range(1..=millis(span)))
    }
}

fn half_epoch(profile: &Profile) -> Duration {
    Duration::from_secs(profile.settings.epoch_seconds.into()) / 2
}

fn millis(span: Duration) -> u64 {
    u64::try_from(span.as_millis()).unwrap_or(u64::MAX).max(1)
}
