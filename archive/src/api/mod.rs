//! The HTTP API, which `openapi.json` describes, and the pages on top of it. But for the proofs and the wallets'
//! protocol, all that it says is this archive's word.

mod blocks;
mod files;
mod params;
mod proofs;
mod records;
mod status;
mod transactions;

use std::num::NonZeroU32;
use std::{path::Path, sync::Arc, time::Instant};

use axum::extract::{RawPathParams, rejection::RawPathParamsRejection};
use axum::http::{StatusCode, Uri};
use axum::routing::{MethodFilter, on, post};
use axum::{Json, Router, body::Bytes};
use serde_json::Value;
use tamandua_http::{ApiError, Caller, Config, Limits, RateLimit, Server, blocking};
use tamandua_protocol::{MAX_REQUEST_BYTES, Refusal, Request, Response};
use tamandua_replica::engine::Engine;

use self::params::Params;
use crate::history::{History, State};
use crate::server::Door;
use crate::{Archive, ArchiveError};

const REQUESTS_PER_SECOND: NonZeroU32 = NonZeroU32::new(50).unwrap();
const BURST: NonZeroU32 = NonZeroU32::new(200).unwrap();
const MAX_CONNECTIONS: usize = 128;
const MAX_CONNECTIONS_PER_HOST: usize = 12;
const WORKERS: usize = 2;

/// Where the messages of the libp2p protocol are taken too.
const PROTOCOL_PATH: &str = "/v1/protocol";

type Answer = Result<Value, Refusal>;
type Handler = fn(&Api, &Params) -> Answer;

const ROUTES: [(MethodFilter, &str, Handler); 18] = [
    (MethodFilter::GET, "/config.json", status::config),
    (MethodFilter::GET, "/v1/status", status::status),
    (MethodFilter::GET, "/v1/validators", status::validators),
    (MethodFilter::GET, "/v1/buckets", status::buckets),
    (MethodFilter::GET, "/v1/blocks", blocks::list),
    (MethodFilter::GET, "/v1/blocks/{height}", blocks::one),
    (MethodFilter::GET, "/v1/accounts/{address}", transactions::account),
    (MethodFilter::GET, "/v1/receipts/{id}", transactions::receipt),
    (MethodFilter::POST, "/v1/transactions", transactions::submit),
    (MethodFilter::POST, "/v1/fees", transactions::fee),
    (MethodFilter::GET, "/v1/headers/{height}", proofs::header),
    (MethodFilter::GET, "/v1/records/{kind}", records::list),
    (MethodFilter::GET, "/v1/records/{kind}/{id}", records::one),
    (MethodFilter::GET, "/v1/logs/{name}/leaves", records::leaves),
    (MethodFilter::GET, "/v1/tenants/{name}/settings", records::tenant_settings),
    (MethodFilter::GET, "/v1/proofs/values/{key}", proofs::value),
    (MethodFilter::GET, "/v1/proofs/receipts/{id}", proofs::receipt),
    (MethodFilter::GET, "/v1/proofs/expiries/{id}", proofs::expiry),
];

#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) archive: Arc<Archive>,
    pub(crate) engine: Arc<dyn Engine>,
    pub(crate) provers: Arc<rayon::ThreadPool>,
}

impl Api {
    /// Starts serving. The paths in `config` are relative to `home`.
    pub(crate) fn serve(self, door: Door, config: &Config, home: &Path) -> Result<Server, ArchiveError> {
        let shared = Arc::new((self, RateLimit::new(REQUESTS_PER_SECOND, BURST)));
        let route = |routes: Router, (method, path, handler): (MethodFilter, &str, Handler)| {
            let shared = shared.clone();
            let answer = async move |caller: Caller,
                                     path: Result<RawPathParams, RawPathParamsRejection>,
                                     uri: Uri,
                                     body: Bytes| {
                let answer = async {
                    shared.1.admit(caller)?;
                    let params = Params::new(&path.map_err(ApiError::bad_request)?, &uri, body)?;
                    blocking(move || {
                        let start = Instant::now();
                        let answer = shared.0.provers.install(|| handler(&shared.0, &params));
                        shared.1.charge(caller, start.elapsed());
                        answer.map_err(api_error)
                    })
                    .await
                };
                answer.await.map(Json)
            };
            routes.route(path, on(method, answer))
        };
        let body_bytes = 2 * MAX_REQUEST_BYTES;
        let limits = Limits {
            connections: MAX_CONNECTIONS,
            connections_per_host: MAX_CONNECTIONS_PER_HOST,
            body_bytes,
            workers: WORKERS,
            is_public: |_| true,
            ..Limits::default()
        };
        let exchange = async move |caller: Caller, request: Bytes| door.exchange(caller, &request).await;
        let routes = ROUTES.into_iter().fold(files::routes(), route).route(PROTOCOL_PATH, post(exchange));
        Ok(Server::start(config, home, limits, routes)?)
    }

    fn history(&self) -> &History {
        &self.archive.shared.history
    }

    fn latest(&self) -> Result<State<'_>, ArchiveError> {
        self.history().at(self.history().latest())
    }

    fn ask(&self, request: Request) -> Result<Response, Refusal> {
        self.archive.reply(&*self.engine, request)
    }
}

fn api_error(refusal: Refusal) -> ApiError {
    match refusal {
        Refusal::BadRequest(reason) => ApiError::bad_request(reason),
        Refusal::NotFound => ApiError::not_found("this archive has no such thing"),
        Refusal::NoSuchHeight { earliest, latest } => {
            let message = format!("this archive holds heights {earliest} to {latest}");
            ApiError::new(StatusCode::NOT_FOUND, "no_such_height", message)
        }
        Refusal::Failed(reason) => ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", reason),
        Refusal::TooLarge => ApiError::bad_request("that is more than one request may ask for"),
        other => ApiError::internal(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn openapi_file_has_exactly_the_routes() {
        let file: Value = serde_json::from_str(include_str!("openapi.json")).unwrap();
        assert_eq!(file["paths"].as_object().unwrap().len(), ROUTES.len() + 1);
        assert!(file["paths"][PROTOCOL_PATH]["post"].is_object());
        for (method, path, _) in ROUTES {
            assert!(
                file["paths"][path][if method == MethodFilter::GET { "get" } else { "post" }].is_object(),
                "{path}"
            );
        }
    }
}
