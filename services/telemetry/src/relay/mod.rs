//! The relay of Oblivious HTTP (RFC 9458 §6.2). It sees who uploads, and passes on only the sealed bytes.
//!
//! It has no secret, no store and no link to the chain. It sends only where its settings say: anyone can put an address
//! on chain. A caller's address goes to the rate limit and no further.

mod config;
mod upstream;

use std::{path::Path, sync::Arc};

use axum::extract::{self, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Router, body::Bytes};
use prometheus::{IntCounterVec, Opts, TextEncoder, core::Collector};
use tamandua_http::{ApiError, Caller, IpNet, Limits, RateLimit, Server};
use tamandua_oblivious::ANSWER_TYPE;

pub use self::config::Config;
use self::upstream::Upstream;
use crate::collector::MAX_BODY_BYTES;
use crate::refusal::Refusal;
use crate::service::BURST_SECONDS;
use crate::{Error, OPENAPI};

struct Relay {
    upstream: Upstream,
    rate: RateLimit,
    requests: IntCounterVec,
    metrics_from: Vec<IpNet>,
}

/// Starts a relay, which runs until it is dropped. The paths in `config` are relative to `base`.
pub fn start(config: &Config, base: &Path) -> Result<Server, Error> {
    let (rate, opts) = (
        config.requests_per_second,
        Opts::new("tamandua_relay_requests_total", "Uploads, by how they ended."),
    );
    let relay = Relay {
        upstream: Upstream::new(config, base)?,
        rate: RateLimit::new(rate, rate.saturating_mul(BURST_SECONDS)),
        requests: IntCounterVec::new(opts, &["outcome"]).expect("the name is valid"),
        metrics_from: config.metrics_from.clone(),
    };
    // A metric with no line cannot be printed.
    relay.requests.with_label_values(&["ok"]);
    let routes = Router::new()
        .route("/v1/relay/{name}", post(pass_on))
        .route("/metrics", get(metrics))
        .route("/health", get(async || "ok\n"))
        .route("/openapi.yaml", get(async || OPENAPI));
    let limits = Limits {
        connections: config.connections,
        body_bytes: MAX_BODY_BYTES,
        is_public: |path| path != "/metrics",
        ..Limits::default()
    };
    Ok(Server::start(&config.http, base, limits, routes.with_state(Arc::new(relay)))?)
}

async fn pass_on(
    State(relay): State<Arc<Relay>>,
    extract::Path(name): extract::Path<String>,
    caller: Caller,
    sealed: Bytes,
) -> Result<impl IntoResponse, ApiError> {
    let work = async {
        relay.rate.admit(caller).map_err(|_| Refusal::RateLimited)?;
        relay.upstream.send(&name.parse().map_err(|_| Refusal::UnknownTenant)?, sealed).await
    };
    let result = work.await;
    relay
        .requests
        .with_label_values(&[result.as_ref().map_or_else(|refusal| refusal.kind().1, |_| "ok")])
        .inc();
    Ok(([(CONTENT_TYPE, ANSWER_TYPE), (CACHE_CONTROL, "no-store")], result?))
}

async fn metrics(State(relay): State<Arc<Relay>>, caller: Caller) -> Result<String, ApiError> {
    if !caller.is_in(&relay.metrics_from) {
        return Err(ApiError::not_found("there is no such path"));
    }
    TextEncoder::new().encode_to_string(&relay.requests.collect()).map_err(ApiError::internal)
}
