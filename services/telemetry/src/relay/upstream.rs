//! A relay's connections to its collectors, which all its callers share.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{path::Path, time::Duration};

use axum::body::Bytes;
use reqwest::{Certificate, Client, Url, header::CONTENT_TYPE, redirect};
use tamandua_client_core::{is_private_url, modules::telemetry::wire};
use tamandua_fetch::HttpError;
use tamandua_ledger::modules::Label;
use tamandua_oblivious::{MAX_ANSWER_BYTES, REQUEST_TYPE};

use super::Config;
use crate::refusal::Refusal;
use crate::{Error, config::read_authorities};

/// Above a collector's own limit, and below that of this server, whose answer would say that nothing was counted.
const ANSWER_WITHIN: Duration = Duration::from_secs(55);
const CONNECT_WITHIN: Duration = Duration::from_secs(10);
/// Below the time after which a collector closes a silent connection.
const MAX_IDLE: Duration = Duration::from_secs(5);
const NO_COLLECTOR: Refusal = Refusal::Unavailable("the relay reaches no collector that can take it");

pub(super) struct Upstream {
    client: Client,
    collectors: Vec<String>,
    turn: AtomicUsize,
}

impl Upstream {
    pub(super) fn new(config: &Config, base: &Path) -> Result<Self, Error> {
        let collectors =
            Vec::from_iter(config.collectors.iter().map(|url| url.trim().trim_end_matches('/').to_owned()));
        if collectors.is_empty() {
            return Err(Error::Relay("it has no collector to send to".into()));
        }
        if let Some(url) = collectors.iter().find(|url| Url::parse(url).is_err() || !is_private_url(url)) {
            return Err(Error::Relay(HttpError::in_the_clear(url).to_string()));
        }
        let mut client = Client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .http1_only()
            .connect_timeout(CONNECT_WITHIN)
            .pool_idle_timeout(MAX_IDLE);
        if let Some(pem) = read_authorities(base, config.authorities.as_deref())? {
            let roots = Certificate::from_pem_bundle(&pem).ok().filter(|roots| !roots.is_empty());
            let no_roots = || Error::Relay("the file of authorities holds no certificate in PEM".into());
            client = client.tls_certs_only(roots.ok_or_else(no_roots)?);
        } else if collectors.iter().all(|url| url.starts_with("http:")) {
            // The system may have no authorities to load.
            client = client.tls_certs_only([]);
        }
        let client = client.build().map_err(|error| Error::Relay(error.to_string()))?;
        Ok(Self { client, collectors, turn: AtomicUsize::new(0) })
    }

    /// The sealed answer. A request goes to a second collector only if the first is known not to have opened it (§6.5).
    pub(super) async fn send(&self, tenant: &Label, sealed: Bytes) -> Result<Vec<u8>, Refusal> {
        let (count, path) = (self.collectors.len(), wire::path(tenant, "gateway"));
        let first = self.turn.fetch_add(1, Ordering::Relaxed) % count;
        let each = async {
            let mut refusal = Refusal::UnknownTenant;
            for collector in self.collectors.iter().cycle().skip(first).take(count) {
                match self.ask([collector, path.as_str()].concat(), sealed.clone()).await {
                    Err(Refusal::UnknownTenant) => {}
                    Err(Refusal::Unavailable(_)) if matches!(refusal, Refusal::WrongKey) => {}
                    Err(unopened @ (Refusal::Unavailable(_) | Refusal::WrongKey)) => refusal = unopened,
                    answer => return answer,
                }
            }
            Err(refusal)
        };
        tokio::time::timeout(ANSWER_WITHIN, each).await.unwrap_or(Err(Refusal::Undecided))
    }

    async fn ask(&self, url: String, sealed: Bytes) -> Result<Vec<u8>, Refusal> {
        let sent = self.client.post(url).header(CONTENT_TYPE, REQUEST_TYPE).body(sealed).send().await;
        let mut response =
            sent.map_err(|error| if error.is_connect() { NO_COLLECTOR } else { Refusal::Undecided })?;
        match response.status().as_u16() {
            200 => {}
            400 => return Err(Refusal::WrongKey),
            404 => return Err(Refusal::UnknownTenant),
            401..500 | 503 => return Err(NO_COLLECTOR),
            _ => return Err(Refusal::Undecided),
        }
        let mut answer = Vec::new();
        while let Some(part) = response.chunk().await.map_err(|_| Refusal::Undecided)? {
            answer.extend(part);
            if answer.len() > MAX_ANSWER_BYTES {
                return Err(Refusal::Undecided);
            }
        }
        Ok(answer)
    }
}
