//! JSON-RPC 2.0 over HTTP or HTTPS, to the one address that was given.

use std::{fmt::Display, time::Duration};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, http::Uri};

use super::RpcError;
use tamandua_error::printable;

/// Room for a block's worth of bytes in base64.
const MAX_RESPONSE_BYTES: u64 = 16 << 20;

/// CometBFT closes a connection that has been idle for ten seconds.
const MAX_IDLE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub(super) struct Transport {
    agent: Agent,
    url: String,
}

#[derive(Deserialize)]
struct Reply<T> {
    result: T,
}

#[derive(Deserialize)]
struct Outcome {
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
    data: Option<String>,
}

impl Transport {
    pub(super) fn new(address: &str, timeout: Duration) -> Result<Self, RpcError> {
        let bad = || RpcError::BadUrl(printable(address));
        let url = match address.split_once("://") {
            Some(("http" | "tcp", rest)) => format!("http://{rest}"),
            Some(("https", _)) => address.to_owned(),
            Some(_) => return Err(bad()),
            None => format!("http://{address}"),
        };
        if !url.parse::<Uri>().is_ok_and(|uri| uri.host().is_some_and(|host| !host.is_empty())) {
            return Err(bad());
        }
        let config = Agent::config_builder()
            .proxy(None)
            // The system's authorities, which are also those that CometBFT believes when it joins.
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .max_redirects(0)
            .http_status_as_error(false)
            .max_idle_age(MAX_IDLE)
            .timeout_global(Some(timeout));
        Ok(Self { agent: config.build().new_agent(), url })
    }

    pub(super) fn url(&self) -> &str {
        &self.url
    }

    pub(super) fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, RpcError> {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let (status, body) = self.post(request.to_string()).map_err(|error| match error {
            ureq::Error::BodyExceedsLimit(_) | ureq::Error::Protocol(_) => self.malformed(error),
            _ => RpcError::Unreachable { url: self.url.clone(), cause: error.to_string() },
        })?;
        let malformed = |error| self.malformed(format!("HTTP {status}, {error}"));
        if let Some(failure) = serde_json::from_slice::<Outcome>(&body).map_err(malformed)?.error {
            let message = printable(&failure.data.unwrap_or(failure.message));
            return Err(RpcError::Node { url: self.url.clone(), message });
        }
        Ok(serde_json::from_slice::<Reply<T>>(&body).map_err(malformed)?.result)
    }

    pub(super) fn malformed(&self, reason: impl Display) -> RpcError {
        RpcError::Malformed { url: self.url.clone(), reason: printable(&reason.to_string()) }
    }

    fn post(&self, request: String) -> Result<(u16, Vec<u8>), ureq::Error> {
        let mut response = self.agent.post(&self.url).content_type("application/json").send(request)?;
        let body = response.body_mut().with_config().limit(MAX_RESPONSE_BYTES).read_to_vec()?;
        Ok((response.status().as_u16(), body))
    }
}
