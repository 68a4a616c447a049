//! Asking a tenant's issuers for tokens' keys, in batches. Each tenant has a thread, so that one whose
//! issuers hang holds up no other.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{iter, thread, time::Duration};

use tamandua_client::modules::telemetry::Profile;
use tamandua_client_core::is_private_url;
use tamandua_client_core::modules::telemetry::wire::{self, MAX_BATCH, Shown};
use tamandua_fetch::{Http, HttpError};
use tokio::sync::oneshot;
use zeroize::Zeroizing;

use super::Own;
use crate::config::read_authorities;
use crate::issuer::redemptions::{Real, Redeemed, Redemptions};
use crate::refusal::Refusal;

use crate::service::spawn;
use crate::tenants::Served;
use crate::{Error, Setup};

const MAX_WAITING: usize = 1 << 14;
/// How long the first token of a batch waits for others.
const LINGER: Duration = Duration::from_millis(10);
/// Above the time that an issuer which has just started takes to read the tenant.
const TIMEOUT: Duration = Duration::from_secs(12);
const MAX_ANSWER_BYTES: usize = 256 * MAX_BATCH;

struct Request {
    served: Arc<Served<Own>>,
    token: Shown,
    reply: oneshot::Sender<Result<Real, Refusal>>,
}

/// Its thread ends when this is dropped.
pub(super) struct Redeemer(SyncSender<Request>);

struct Link {
    token: Zeroizing<String>,
    authorities: Option<Vec<u8>>,
    /// The issuer that answered last.
    current: Option<(String, Http)>,
    is_failing: bool,
}

impl Redeemer {
    pub(super) fn start(Setup { folder, config, .. }: &Setup, profile: &Profile) -> Result<Self, Error> {
        let token = folder.collector_token(profile)?;
        let authorities = read_authorities(folder.path(), config.authorities.as_deref())?;
        let (sender, requests) = mpsc::sync_channel(MAX_WAITING);
        spawn("redeemer", move || {
            Link { token, authorities, current: None, is_failing: false }.run(&requests)
        })?;
        Ok(Self(sender))
    }

    pub(super) async fn redeem(&self, served: Arc<Served<Own>>, token: Shown) -> Result<Real, Refusal> {
        let (reply, real) = oneshot::channel();
        self.0.try_send(Request { served, token, reply }).map_err(|_| Refusal::Busy)?;
        real.await.unwrap_or(Err(Refusal::Unavailable("no issuer of the tenant answers")))
    }
}

impl Link {
    fn run(mut self, requests: &Receiver<Request>) {
        while let Ok(first) = requests.recv() {
            thread::sleep(LINGER);
            let served = first.served.clone();
            let waiting =
                iter::once(first).chain(requests.try_iter()).filter(|request| !request.reply.is_closed());
            let mut batch: Vec<_> = waiting.take(MAX_BATCH).collect();
            // The issuer is not shown the order of arrival.
            batch.sort_unstable_by_key(|request| request.token.nonce.0);
            let (tokens, replies): (_, Vec<_>) =
                batch.into_iter().map(|request| (request.token, request.reply)).unzip();
            for (reply, real) in
                replies.into_iter().zip(self.ask_any(&served.profile, &Redemptions { tokens }))
            {
                reply.send(real.ok_or(Refusal::ForgedToken)).ok();
            }
        }
    }

    /// One answer for each token, or none at all.
    fn ask_any(&mut self, profile: &Profile, request: &Redemptions) -> Vec<Option<Real>> {
        let mut urls: Vec<_> = profile.settings.issuers.iter().map(|site| &site.url).collect();
        urls.sort_by_key(|url| self.current.as_ref().is_none_or(|(current, _)| current != *url));
        for url in urls {
            match self.ask(url, profile, request) {
                Ok(answers) => {
                    self.is_failing = false;
                    return answers;
                }
                // Said once, since a line for each batch would record when uploads came.
                Err(error) if !self.is_failing => tracing::warn!("an issuer of {}: {error}", profile.name),
                Err(_) => {}
            }
        }
        self.is_failing = true;
        Vec::new()
    }

    fn ask(
        &mut self,
        url: &str,
        profile: &Profile,
        request: &Redemptions,
    ) -> Result<Vec<Option<Real>>, HttpError> {
        let http = match self.current.take().filter(|(current, _)| current == url) {
            Some((_, http)) => http,
            None if !is_private_url(url) => return Err(HttpError::in_the_clear(url)),
            None => {
                Http::new(url, self.authorities.as_deref(), TIMEOUT)?.with_token(&self.token).keep_alive()
            }
        };
        let (path, body) = (
            wire::path(&profile.name, "redemptions"),
            serde_json::to_vec(request).expect("it has a JSON form"),
        );
        let post = || http.post(&path, "application/json", &body, MAX_ANSWER_BYTES);
        // The issuer may have closed the connection just then.
        let answer =
            Zeroizing::new(post().or_else(|error| {
                if matches!(error, HttpError::NoAnswer(_)) { post() } else { Err(error) }
            })?);
        let answers = serde_json::from_slice::<Redeemed>(&answer).ok().map(|redeemed| redeemed.tokens);
        let answers = answers.filter(|answers| answers.len() == request.tokens.len());
        self.current = Some((url.to_owned(), http));
        answers.ok_or_else(|| HttpError::NoAnswer(format!("the answer of {url} cannot be read")))
    }
}
