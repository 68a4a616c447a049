//! The HTTP API, which `openapi.json` describes. Usernames travel in bodies, so that no proxy logs them.

pub(crate) mod feed;
mod lookups;

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header::CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use tamandua_client::modules::directory::{MAX_UPDATES, Progress, Update, UpdateResult};
use tamandua_http::{ApiError, Caller, IpNet, Token, blocking, json};

use self::lookups::Desk;
use crate::shared::Shared;
use crate::{Config, Folder, ServiceError, TokenKind};

const OPENAPI: &str = include_str!("../../openapi.json");

struct Api {
    shared: Arc<Shared>,
    /// The token for updates, and the folder with those for the feed. A replica takes neither.
    operator: Option<(Token, Folder)>,
    replicas_from: Option<Vec<IpNet>>,
    lookups: Desk,
    metrics_from: Vec<IpNet>,
}

pub(crate) fn routes(
    shared: Arc<Shared>,
    folder: &Folder,
    config: &Config,
    is_operator: bool,
) -> Result<Router, ServiceError> {
    let token = |kind| folder.ensure_token(kind).and_then(|()| Ok(Token::new(&folder.token(kind)?)));
    if is_operator {
        folder.ensure_token(TokenKind::Replica)?;
    }
    let api = Api {
        shared,
        operator: if is_operator { Some((token(TokenKind::Update)?, folder.clone())) } else { None },
        replicas_from: config.replicas_from.clone(),
        lookups: Desk::new(
            &config.lookups,
            config.lookups.token.then(|| token(TokenKind::Lookup)).transpose()?,
        ),
        metrics_from: config.metrics_from.clone(),
    };
    Ok(Router::new()
        .route("/v1/lookup", post(lookup))
        .route("/v1/updates", post(updates))
        .route("/v1/status", get(status))
        .route(feed::PATH, post(feed))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(async || ([(CONTENT_TYPE, "application/json")], OPENAPI)))
        .with_state(Arc::new(api)))
}

/// What web pages may call. Look-ups that only the caller's network guards are not among it.
pub(crate) fn public_paths(config: &Config) -> fn(&str) -> bool {
    if config.lookups.from.is_none() || config.lookups.token {
        |path| matches!(path, "/v1/status" | "/openapi.json" | "/v1/lookup")
    } else {
        |path| matches!(path, "/v1/status" | "/openapi.json")
    }
}

impl Api {
    fn operator(&self) -> Result<&(Token, Folder), ApiError> {
        let message = "this is a replica; send that to the operator";
        self.operator.as_ref().ok_or_else(|| ApiError::new(StatusCode::FORBIDDEN, "replica", message))
    }
}

fn check_network(caller: Caller, networks: &[IpNet]) -> Result<(), ApiError> {
    let forbidden = || ApiError::new(StatusCode::FORBIDDEN, "forbidden", "this is not open to your address");
    caller.is_in(networks).then_some(()).ok_or_else(forbidden)
}

async fn lookup(
    State(api): State<Arc<Api>>,
    caller: Caller,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, ApiError> {
    // Whoever may update must be able to see it proved.
    let may_update = api.operator.as_ref().is_some_and(|(token, _)| token.check(&headers).is_ok());
    let admitted = if may_update { Ok(()) } else { api.lookups.admit(caller, &headers) };
    let reply = async {
        admitted?;
        api.lookups.answer(&api.shared, body).await
    }
    .await;
    api.shared.metrics.count_lookup(reply.is_ok());
    Ok(([(CONTENT_TYPE, "application/json")], reply?).into_response())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Updates {
    updates: Vec<Update>,
}

#[derive(Serialize)]
struct Results {
    results: Vec<UpdateResult>,
}

async fn updates(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Results>, ApiError> {
    api.operator()?.0.check(&headers)?;
    let Updates { updates } = blocking(move || json(&body)).await?;
    if updates.len() > MAX_UPDATES {
        return Err(ApiError::bad_request(format!("a request has at most {MAX_UPDATES} updates")));
    }
    let waiting = api.shared.queue.push(updates).ok_or_else(ApiError::busy)?;
    api.shared.wake();
    let mut results = Vec::new();
    for result in waiting {
        results.push(result.await.map_err(|_| ApiError::busy())?);
    }
    Ok(Json(Results { results }))
}

async fn status(State(api): State<Arc<Api>>) -> Json<Progress> {
    let (epochs, state) = (&api.shared.epochs, api.shared.epochs.served().state);
    Json(Progress::new(epochs.chain, epochs.name.clone(), &state, epochs.tip().state.epoch))
}

async fn feed(
    State(api): State<Arc<Api>>,
    RawQuery(query): RawQuery,
    caller: Caller,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Vec<u8>, ApiError> {
    api.replicas_from.iter().try_for_each(|networks| check_network(caller, networks))?;
    blocking(move || {
        let checks = api.operator()?.1.feed_tokens().map(|token| Token::new(&token).check(&headers));
        checks.fold(Token::new("").check(&headers), Result::or)?;
        feed::answer(&api.shared, query.as_deref(), &body)
    })
    .await
}

async fn metrics(State(api): State<Arc<Api>>, caller: Caller) -> Result<String, ApiError> {
    check_network(caller, &api.metrics_from)?;
    api.shared.metrics.render(&api.shared.epochs, api.shared.queue.len()).map_err(ApiError::internal)
}
