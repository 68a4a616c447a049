//! A request on its way to a handler, and a handler's tools.

use std::sync::Arc;

use axum::Router;
use axum::body::{self, Body, HttpBody};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use tokio::{sync::Semaphore, time::timeout};

use crate::places::Place;
use crate::{ApiError, Limits};

tokio::task_local! {
    /// One permit for each of the server's workers.
    static WORKERS: Arc<Semaphore>;
}

/// Parses a body. Its errors say where, and have the form of all others.
pub fn json<T: DeserializeOwned>(body: &[u8]) -> Result<T, ApiError> {
    serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body))
        .map_err(|error| ApiError::bad_request(format!("the body is not the JSON that this takes: {error}")))
}

/// Runs `work` on a worker thread. If the caller goes or its time runs out first, the work never starts.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    // It waits here, in its connection, and so no more can wait than there are connections.
    let worker = match WORKERS.try_with(Arc::clone) {
        Ok(workers) => workers.acquire_owned().await.ok(),
        Err(_) => None,
    };
    let result = tokio::task::spawn_blocking(move || (work(), worker).0).await;
    result.map_err(|_| ApiError::internal("a worker ended"))?
}

/// `routes`, with every body read whole and within the limits before its handler starts.
pub(crate) fn bounded(routes: Router, limits: Limits) -> Router {
    let wrong_method = async || {
        ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", "this path takes another method")
    };
    routes
        .fallback(async || ApiError::not_found("there is no such path"))
        .method_not_allowed_fallback(wrong_method)
        .layer(DefaultBodyLimit::disable())
        .layer(middleware::from_fn_with_state(
            (limits, Arc::new(Semaphore::new(limits.workers.max(1)))),
            handle,
        ))
}

async fn handle(
    State((limits, workers)): State<(Limits, Arc<Semaphore>)>,
    request: Request,
    next: Next,
) -> Response {
    let is_public = (limits.is_public)(request.uri().path());
    let answer = async {
        if is_public && request.method() == Method::OPTIONS {
            return Ok(preflight());
        }
        let (parts, body) = request.into_parts();
        let request = Request::from_parts(parts, read(body, &limits).await?);
        let _working = request.extensions().get::<Arc<Place>>().map(Place::work).transpose()?;
        timeout(limits.answer_timeout, WORKERS.scope(workers, next.run(request)))
            .await
            .map_err(|_| ApiError::busy())
    };
    let mut response = answer.await.into_response();
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if is_public {
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    }
    response
}

/// A browser asks this before a page sends JSON or a token.
fn preflight() -> Response {
    let headers = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST"),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "content-type, authorization"),
        (header::ACCESS_CONTROL_MAX_AGE, "86400"),
    ];
    (StatusCode::NO_CONTENT, headers).into_response()
}

async fn read(body: Body, limits: &Limits) -> Result<Body, ApiError> {
    let too_large = || {
        let message = format!("the body is cut short, or over the limit of {} bytes", limits.body_bytes);
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    };
    if body.size_hint().lower() > limits.body_bytes as u64 {
        return Err(too_large());
    }
    match timeout(limits.read_timeout, body::to_bytes(body, limits.body_bytes)).await {
        Ok(bytes) => bytes.map(Body::from).map_err(|_| too_large()),
        Err(_) => Err(ApiError::new(StatusCode::REQUEST_TIMEOUT, "too_slow", "the body came too slowly")),
    }
}
