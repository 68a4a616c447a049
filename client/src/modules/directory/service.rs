//! An operator's HTTP API, from the caller's side.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tamandua_client_core::modules::directory::MAX_ANSWER_BYTES;
use tamandua_fetch::Http;
use tamandua_ledger::modules::{Label, directory::State};
use tamandua_primitives::Hash;

use super::{Answer, DirectoryError, Query, Update, UpdateResult};

/// Longer than a service lets an update wait for its epoch.
const TIMEOUT: Duration = Duration::from_secs(75);
const MAX_REPLY_BYTES: usize = 1 << 20;

/// Whatever gives a directory's answers: its own API, or a messaging service that relays them.
pub trait Operator: Send {
    /// The answer to `query`, unverified.
    fn ask(&self, query: &Query) -> Result<Answer, DirectoryError>;
}

/// A directory's operator or one of its replicas.
#[derive(Clone)]
pub struct Service {
    http: Http,
    url: String,
}

/// How far a service says it has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// The hash of its chain's genesis.
    pub chain: Hash,
    /// Its directory.
    pub name: Label,
    /// The epoch that it answers from, which is on chain.
    pub epoch: u64,
    /// That epoch's period.
    pub period: u64,
    /// The last epoch on its disk.
    pub written_epoch: u64,
}

impl Progress {
    /// That of a service which answers from `served`.
    #[doc(hidden)]
    pub fn new(chain: Hash, name: Label, served: &State, written_epoch: u64) -> Self {
        Self { chain, name, epoch: served.epoch, period: served.period, written_epoch }
    }
}

impl Service {
    /// The service at `url`. With `ca_pem`, only those authorities are trusted.
    pub fn new(url: &str, ca_pem: Option<&[u8]>) -> Result<Self, DirectoryError> {
        Ok(Self { http: Http::new(url, ca_pem, TIMEOUT)?.keep_alive(), url: url.into() })
    }

    /// Sends `token` with every call, unless it would cross a network in the clear.
    pub fn with_token(self, token: &str) -> Result<Self, DirectoryError> {
        match tamandua_client_core::is_private_url(&self.url) {
            true => Ok(Self { http: self.http.with_token(token), ..self }),
            false => Err(DirectoryError::Insecure(self.url)),
        }
    }

    /// Its connection, for calls that only a replica makes.
    #[doc(hidden)]
    pub fn http(&self) -> &Http {
        &self.http
    }

    /// Asks how far it has come.
    pub fn progress(&self) -> Result<Progress, DirectoryError> {
        parse(&self.http.get("/v1/status", MAX_REPLY_BYTES)?)
    }

    /// Sends up to [`MAX_UPDATES`](super::MAX_UPDATES), and waits until each is on the operator's disk or refused.
    /// After an error, any of them may still take effect.
    pub fn update(&self, updates: &[Update]) -> Result<Vec<UpdateResult>, DirectoryError> {
        #[derive(Serialize)]
        struct Request<'a> {
            updates: &'a [Update],
        }
        #[derive(Deserialize)]
        struct Reply {
            results: Vec<UpdateResult>,
        }
        let Reply { results } = self.post("/v1/updates", &Request { updates }, MAX_REPLY_BYTES)?;
        let wrong = || DirectoryError::Unreadable("it does not have one result for each update".into());
        Some(results).filter(|results| results.len() == updates.len()).ok_or_else(wrong)
    }

    fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        limit: usize,
    ) -> Result<T, DirectoryError> {
        let body = serde_json::to_vec(body).expect("a request has a JSON form");
        parse(&self.http.post(path, "application/json", &body, limit)?)
    }
}

impl Operator for Service {
    fn ask(&self, query: &Query) -> Result<Answer, DirectoryError> {
        let body = serde_json::to_vec(query).expect("a query has a JSON form");
        Answer::from_reply(&self.http.post(
            "/v1/lookup",
            "application/json",
            &body,
            3 * MAX_ANSWER_BYTES / 2,
        )?)
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, DirectoryError> {
    serde_json::from_slice(body)
        .map_err(|error| DirectoryError::Unreadable(format!("{:.200}", error.to_string())))
}
