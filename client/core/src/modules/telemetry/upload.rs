//! Sending reports, so that each is stored at most once and none that was accepted is sent as another.
//!
//! A report keeps its token for as long as any try may have been counted, since the same upload counts once
//! at whichever collector. It gets another token only when the first is known to have carried nothing.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha20Rng;

use super::policy::Way;
use super::state::{Queued, State};
use super::wire::{self, JSON, Upload};
use super::{Profile, Report, Reporter, TelemetryError};
use crate::{Client, Host};
use tamandua_error::{HttpError, printable};
use tamandua_oblivious::{MAX_ANSWER_BYTES, Pending, REQUEST_TYPE};

/// A collector that refused token after token could follow a client through them by the report's text.
const MAX_BAD_TOKENS: u8 = 3;
const USELESS_TOKEN: [&str; 3] = ["token_spent", "forged_token", "expired_epoch"];

/// What came of some uploads.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Flushed {
    /// The reports that a collector accepted.
    pub accepted: usize,
    /// Why each report that will never be accepted has left the queue.
    pub discarded: Vec<TelemetryError>,
    /// Why some reports are still queued.
    pub obstacle: Option<TelemetryError>,
}

/// What came of one upload, at all the collectors that it was offered to.
struct Tried {
    result: Result<(), TelemetryError>,
    may_have_counted: bool,
}

impl<H: Host> Reporter<H> {
    /// Uploads every queued report now. Their timing then shows that they are one client's, which
    /// [`tick`](Self::tick) avoids.
    pub async fn flush(&self, client: &mut Client<H>) -> Result<Flushed, TelemetryError> {
        self.upload(&self.refresh(client).await?, None).await
    }

    /// Uploads the report with the id `only`, or all.
    pub(super) async fn upload(
        &self,
        profile: &Profile,
        only: Option<[u8; 16]>,
    ) -> Result<Flushed, TelemetryError> {
        let (mut flushed, rng) = (Flushed::default(), &mut self.rng()?);
        let (way, mut uploads) = self
            .update(|state| {
                let way = self.policy.way(profile, state.reading.gateway.as_ref())?;
                state.limit_pseudonym(profile.time_ms, self.policy.longest_pseudonym);
                let uploads = seal_all(state, profile, only, rng, &mut flushed);
                // A new one's age counts from here.
                state.limit_pseudonym(profile.time_ms, self.policy.longest_pseudonym);
                Ok((way, uploads))
            })
            .await?;
        uploads.shuffle(rng);
        let tried = self.send(&way, rng.random_range(..way.urls.len().max(1)), &uploads).await;
        self.update(|state| {
            uploads.iter().zip(tried).for_each(|(upload, tried)| settle(state, upload, tried, &mut flushed));
            Ok(())
        })
        .await?;
        Ok(flushed)
    }

    /// Tries the addresses in turn, from the one at `first`. Each gets the uploads that those before it left open.
    async fn send(&self, way: &Way, first: usize, uploads: &[Upload]) -> Vec<Tried> {
        let untried = |_| Tried { result: Err(TelemetryError::Unreadable), may_have_counted: false };
        let mut tried = Vec::from_iter(uploads.iter().map(untried));
        for url in way.urls.iter().cycle().skip(first).take(way.urls.len()) {
            let open: Vec<_> = uploads.iter().zip(&mut tried).filter(|(_, tried)| tried.is_open()).collect();
            let bodies = Vec::from_iter(open.iter().map(|(upload, _)| wire::json(upload)));
            let answers = self.post_uploads(url, way.key, &bodies).await;
            open.into_iter().zip(answers).for_each(|((_, tried), answer)| tried.hear(answer));
        }
        tried
    }

    async fn post_uploads(&self, url: &str, key: Option<[u8; 32]>, bodies: &[Vec<u8>]) -> Vec<Answer> {
        let path = wire::path(&self.name, "reports");
        let Some(key) = key else { return self.post_each((url, &path), JSON, bodies, 1024).await };
        let sealed: Result<(Vec<_>, Vec<_>), _> =
            bodies.iter().map(|body| tamandua_oblivious::seal(&key, &path, body)).collect();
        match sealed {
            Ok((requests, pending)) => {
                let answers = self.post_each((url, ""), REQUEST_TYPE, &requests, MAX_ANSWER_BYTES).await;
                pending.into_iter().zip(answers).map(|(pending, answer)| unseal(pending, answer)).collect()
            }
            Err(error) => vec![Err(HttpError::BadUrl(error.to_string())); bodies.len()],
        }
    }
}

type Answer = Result<Vec<u8>, HttpError>;

/// The collector's answer within a relay's. Only a sealed one may speak of a token, or a relay could have it thrown away.
fn unseal(pending: Pending, answer: Answer) -> Answer {
    let sealed = answer.map_err(|error| match error {
        HttpError::Refused { status, code, message } if USELESS_TOKEN.contains(&code.as_str()) => {
            HttpError::NoAnswer(format!("the relay said {status}: {message}"))
        }
        error => error,
    })?;
    match pending
        .open(&sealed)
        .map_err(|error| HttpError::NoAnswer(format!("the relay's answer is false: {error}")))?
    {
        (200..300, body) => Ok(body),
        (status, body) => {
            let body: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
            let [code, message] =
                ["code", "message"].map(|field| printable(body["error"][field].as_str().unwrap_or_default()));
            Err(HttpError::Refused { status, code, message })
        }
    }
}

impl Tried {
    /// Whether another collector might take it.
    fn is_open(&self) -> bool {
        self.result.as_ref().is_err_and(|error| !is_token_useless(error))
    }

    fn hear(&mut self, answer: Answer) {
        // A portal that answers every request with a page of its own has accepted nothing.
        self.result = answer.map_err(TelemetryError::from).and_then(|answer| {
            let answer: serde_json::Value = serde_json::from_slice(&answer).unwrap_or_default();
            (answer["accepted"] == true).then_some(()).ok_or(TelemetryError::Unreadable)
        });
        self.may_have_counted |= self.result.as_ref().is_err_and(may_have_counted);
    }
}

fn may_have_counted(error: &TelemetryError) -> bool {
    match error {
        TelemetryError::Http(HttpError::BadUrl(_) | HttpError::Unreachable(_)) => false,
        TelemetryError::Http(HttpError::Refused { status, code, .. }) => {
            *status >= 500 && !["busy", "unavailable"].contains(&code.as_str())
        }
        _ => true,
    }
}

fn is_token_useless(error: &TelemetryError) -> bool {
    error.refusal().is_some_and(|code| USELESS_TOKEN.contains(&code))
}

/// Gives each report, or `only` one, a token, and notes that it is about to leave.
fn seal_all(
    state: &mut State,
    profile: &Profile,
    only: Option<[u8; 16]>,
    rng: &mut ChaCha20Rng,
    flushed: &mut Flushed,
) -> Vec<Upload> {
    let mut uploads = Vec::new();
    for mut queued in std::mem::take(&mut state.queue) {
        if only.is_none_or(|id| id == queued.id) {
            match seal(state, profile, &mut queued, rng) {
                Ok(upload) => uploads.push(upload),
                Err(error @ TelemetryError::NoTokens) => flushed.obstacle = Some(error),
                Err(error) => {
                    flushed.discarded.push(error);
                    continue;
                }
            }
        }
        state.queue.push(queued);
    }
    uploads
}

fn seal(
    state: &mut State,
    profile: &Profile,
    queued: &mut Queued,
    rng: &mut ChaCha20Rng,
) -> Result<Upload, TelemetryError> {
    // One that may have been counted must go again exactly as it was.
    if queued.doubts == 0 {
        queued.report = Report::parse(&queued.report)?.allowed(&profile.settings.fields)?.to_text();
        queued.sealed.take_if(|(token, _)| profile.has_expired(token.epoch));
    }
    let (token, pseudonym) = match queued.sealed.take() {
        Some(sealed) => sealed,
        None => {
            // A pseudonym goes by its token's epoch, or one token used in two periods would join two of them.
            let period = |epoch: u32| epoch.checked_div(profile.settings.pseudonym_epochs);
            let current = state.pseudonym.and_then(|(epoch, _)| period(epoch));
            let token = state.take_token(|epoch| !profile.has_expired(epoch) && period(epoch) >= current);
            let token = token.ok_or(TelemetryError::NoTokens)?;
            if period(token.epoch) != current {
                state.pseudonym = Some((token.epoch, rng.random()));
            }
            // The old id would tie this token to the last.
            queued.id = rng.random();
            let pseudonym = period(token.epoch).and(state.pseudonym).map(|(_, pseudonym)| pseudonym);
            (token, pseudonym)
        }
    };
    let upload = token.upload(&profile.name, queued.id, pseudonym, queued.report.clone());
    (queued.sealed, queued.doubts) = (Some((token, pseudonym)), queued.doubts.saturating_add(1));
    Ok(upload)
}

fn settle(state: &mut State, upload: &Upload, tried: Tried, flushed: &mut Flushed) {
    let nonce = upload.token.nonce.0;
    let is_this = |queued: &Queued| {
        queued.id == upload.id.0 && queued.sealed.as_ref().is_some_and(|(token, _)| token.nonce == nonce)
    };
    // Another process may have settled it.
    let Some(place) = state.queue.iter().position(is_this) else { return };
    let Err(error) = tried.result else {
        state.queue.remove(place);
        flushed.accepted += 1;
        return;
    };
    let queued = &mut state.queue[place];
    queued.doubts = queued.doubts.saturating_sub((!tried.may_have_counted).into());
    if error.refusal() == Some("expired_epoch") && queued.doubts > 0 {
        state.queue.remove(place);
        return flushed.discarded.push(TelemetryError::Abandoned);
    }
    if is_token_useless(&error) {
        (queued.sealed, queued.doubts) = (None, 0);
        queued.bad_tokens += 1;
        state.tokens.retain(|cached| cached.token.nonce != nonce);
        if state.queue[place].bad_tokens >= MAX_BAD_TOKENS {
            state.queue.remove(place);
            return flushed.discarded.push(error);
        }
    }
    flushed.obstacle = Some(error);
}
