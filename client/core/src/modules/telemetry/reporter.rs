//! An app's side of one tenant: its queue, and its view of the chain.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha20Rng;
use serde_json::Value;
use tamandua_ledger::modules::Label;

use super::state::{MAX_QUEUED, Queued, State};
use super::{Gateway, Policy, Profile, Report, TelemetryError};
use crate::{Client, Host, Post, is_private_url};
use tamandua_error::HttpError;

/// Above the time that a service waits for the chain.
const TIMEOUT: Duration = Duration::from_secs(60);

/// What a reporter holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stock {
    /// Tokens that no report has used.
    pub tokens: usize,
    /// Reports that are not yet accepted.
    pub queued: usize,
}

/// Tokens and queued reports in a folder, which any number of threads and processes may use at once.
pub struct Reporter<H> {
    pub(super) host: H,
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

    /// Refuses what would keep every report in the queue now: the policy, or the lack of a token.
    pub async fn check(&self) -> Result<(), TelemetryError> {
        self.update(|state| {
            let profile = state.profile_at(self.host.now_ms()).ok_or(TelemetryError::NoTokens)?;
            self.policy.way(&profile, state.reading.gateway.as_ref())?;
            let has_token = state.tokens.iter().any(|cached| !profile.has_expired(cached.token.epoch));
            has_token.then_some(()).ok_or(TelemetryError::NoTokens)
        })
        .await
    }

    /// Reads the tenant from the chain. If no archive can help, it gives the tenant as it was last read.
    pub async fn refresh(&self, client: &mut Client<H>) -> Result<Profile, TelemetryError> {
        self.read(client, false).await
    }

    pub(super) async fn read(
        &self,
        client: &mut Client<H>,
        is_by_chance: bool,
    ) -> Result<Profile, TelemetryError> {
        let known = self.update(|state| Ok(state.profile_at(self.host.now_ms()))).await?;
        let known = known.filter(|known| known.chain == client.chain().hash);
        let read = async {
            let head = client.head().await?;
            let profile = Profile::read(client, &head, &self.name, known.as_ref()).await?;
            let gateway =
                Gateway::of(client.values(&head, &Gateway::keys(&self.name, &profile.settings)).await?);
            Ok((profile, gateway))
        };
        match (read.await, known) {
            (Ok((profile, gateway)), _) => {
                self.update(|state| {
                    let is_same = state.learn(profile.clone(), gateway, self.host.now_ms());
                    state.reading.is_steady |= is_same && is_by_chance;
                    Ok(profile)
                })
                .await
            }
            (Err(TelemetryError::Client(error)), Some(known)) if error.is_of_archives() => Ok(known),
            (Err(error), _) => Err(error),
        }
    }

    pub(super) async fn update<T>(
        &self,
        change: impl FnOnce(&mut State) -> Result<T, TelemetryError>,
    ) -> Result<T, TelemetryError> {
        State::update(&self.host, &self.dir, change).await
    }

    /// Posts each of `bodies` to a service, unless they would cross a network in the clear.
    pub(super) async fn post_each(
        &self,
        (url, path): (&str, &str),
        content_type: &str,
        bodies: &[Vec<u8>],
        limit_bytes: usize,
    ) -> Vec<Result<Vec<u8>, HttpError>> {
        if !is_private_url(url) {
            return vec![Err(HttpError::in_the_clear(url)); bodies.len()];
        }
        let authorities = self.policy.authorities.as_deref();
        let post = Post { url, path, content_type, authorities, timeout: TIMEOUT, limit_bytes };
        self.host.post_each(&post, bodies).await
    }

    pub(super) fn rng(&self) -> Result<ChaCha20Rng, TelemetryError> {
        let mut seed = [0; 32];
        self.host.fill_random(&mut seed).map_err(TelemetryError::Randomness)?;
        Ok(ChaCha20Rng::from_seed(seed))
    }
}
