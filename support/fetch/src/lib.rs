//! Calls to a service, over HTTP or HTTPS, to the one address that was given.

use std::{io::ErrorKind, time::Duration};

use serde::Deserialize;
pub use tamandua_error::HttpError;
use tamandua_error::printable;
use ureq::http::{Request, Uri, header, request::Builder};
use ureq::tls::{self, PemItem, TlsConfig};
use ureq::{Agent, AsSendBody, SendBody};
use zeroize::Zeroizing;

const MAX_REFUSAL_BYTES: usize = 1 << 14;
/// Below the time after which a service closes a silent connection.
const MAX_IDLE: Duration = Duration::from_secs(5);

/// A service's address. It uses no proxy, follows no redirect, and says nothing about this computer.
#[derive(Clone)]
pub struct Http {
    agent: Agent,
    url: String,
    authorization: Option<Zeroizing<String>>,
    keeps_alive: bool,
}

#[derive(Deserialize)]
struct Refusal {
    error: Cause,
}

#[derive(Deserialize)]
struct Cause {
    code: String,
    message: String,
}

impl Http {
    /// The service at `url`. With `ca_pem`, only those authorities are trusted, and not the web's.
    pub fn new(url: &str, ca_pem: Option<&[u8]>, timeout: Duration) -> Result<Self, HttpError> {
        let is_usable = url.parse::<Uri>().is_ok_and(|uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.host().is_some_and(|host| !host.is_empty())
        });
        if !is_usable {
            return Err(HttpError::BadUrl(format!("`{}` is not an http:// or https:// URL", printable(url))));
        }
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .user_agent("")
            .http_status_as_error(false)
            .max_idle_age(MAX_IDLE)
            .timeout_global(Some(timeout))
            .tls_config(ca_pem.map_or(Ok(TlsConfig::default()), trusting)?);
        let (agent, url) = (config.build().new_agent(), url.trim_end_matches('/').to_owned());
        Ok(Self { agent, url, authorization: None, keeps_alive: false })
    }

    /// Sends a bearer token with every call.
    pub fn with_token(self, token: &str) -> Self {
        Self { authorization: Some(["Bearer ", token.trim()].concat().into()), ..self }
    }

    /// Lets calls share a connection, by which the service can tell that they are one caller's.
    pub fn keep_alive(self) -> Self {
        Self { keeps_alive: true, ..self }
    }

    /// The body at `path`, of at most `limit` bytes.
    pub fn get(&self, path: &str, limit: usize) -> Result<Vec<u8>, HttpError> {
        self.call(Request::get(format!("{}{path}", self.url)), (), limit)
    }

    /// Posts `body`, and gives the answer, of at most `limit` bytes.
    pub fn post(
        &self,
        path: &str,
        content_type: &str,
        body: &[u8],
        limit: usize,
    ) -> Result<Vec<u8>, HttpError> {
        let request = Request::post(format!("{}{path}", self.url)).header(header::CONTENT_TYPE, content_type);
        let (request, mut unsent) = (request.header(header::CONTENT_LENGTH, body.len()), body);
        match self.call(request, SendBody::from_reader(&mut unsent), limit) {
            // The connection timed out or its handshake failed, before the body was asked for.
            Err(HttpError::NoAnswer(cause)) if !body.is_empty() && unsent.len() == body.len() => {
                Err(HttpError::Unreachable(cause))
            }
            answer => answer,
        }
    }

    /// Posts `body` to a service whose refusals are of its own kind, and gives the status with the answer.
    pub fn exchange(&self, path: &str, body: &[u8], limit: usize) -> Result<(u16, Vec<u8>), HttpError> {
        let mut response = self.run(Request::post(format!("{}{path}", self.url)), body)?;
        let answer = response.body_mut().with_config().limit((limit as u64).saturating_add(1)).read_to_vec();
        Ok((response.status().as_u16(), answer.map_err(|error| self.silent(&error))?))
    }

    fn silent(&self, error: &ureq::Error) -> HttpError {
        use ErrorKind::{ConnectionRefused, HostUnreachable, NetworkUnreachable};
        let is_unsent = match error {
            ureq::Error::Io(cause) => {
                // The resolver's failure has no kind of its own.
                matches!(cause.kind(), ConnectionRefused | HostUnreachable | NetworkUnreachable)
                    || cause.to_string().starts_with("failed to lookup address")
            }
            other => matches!(other, ureq::Error::HostNotFound | ureq::Error::ConnectionFailed),
        };
        let message = printable(&format!("no answer from {}: {error}", self.url));
        if is_unsent { HttpError::Unreachable(message) } else { HttpError::NoAnswer(message) }
    }

    fn run(
        &self,
        mut request: Builder,
        body: impl AsSendBody,
    ) -> Result<ureq::http::Response<ureq::Body>, HttpError> {
        if let Some(authorization) = &self.authorization {
            request = request.header(header::AUTHORIZATION, authorization.as_str());
        }
        if !self.keeps_alive {
            request = request.header(header::CONNECTION, "close");
        }
        let request = request.body(body).map_err(|error| HttpError::BadUrl(error.to_string()))?;
        self.agent.run(request).map_err(|error| self.silent(&error))
    }

    fn call(&self, request: Builder, body: impl AsSendBody, limit: usize) -> Result<Vec<u8>, HttpError> {
        let mut response = self.run(request, body)?;
        let status = response.status();
        let limit = if status.is_success() { limit } else { MAX_REFUSAL_BYTES };
        let body = response.body_mut().with_config().limit((limit as u64).saturating_add(1)).read_to_vec();
        if status.is_success() {
            return body.map_err(|error| self.silent(&error));
        }
        let cause = body.ok().and_then(|body| serde_json::from_slice::<Refusal>(&body).ok());
        let Cause { code, message } = cause.map_or_else(
            || Cause { code: String::new(), message: format!("HTTP {status}") },
            |refusal| refusal.error,
        );
        Err(HttpError::Refused {
            status: status.as_u16(),
            code: printable(&code),
            message: printable(&message),
        })
    }
}

fn trusting(pem: &[u8]) -> Result<TlsConfig, HttpError> {
    let certificate =
        |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    let roots: Vec<_> = tls::parse_pem(pem).filter_map(certificate).collect();
    if roots.is_empty() {
        return Err(HttpError::BadUrl("the file of authorities holds no certificate in PEM".into()));
    }
    Ok(TlsConfig::builder().root_certs(roots.into()).build())
}
