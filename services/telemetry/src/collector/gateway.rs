//! `…/gateway`: uploads that come sealed, through a relay. One that is replayed counts once, so none needs a date.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use tamandua_client_core::modules::telemetry::wire;
use tamandua_http::{ApiError, Caller};
use tamandua_oblivious::{ANSWER_TYPE, key_config};

use super::{Collector, uploads};
use crate::refusal::Refusal;

pub(super) async fn handle(
    State(collector): State<Arc<Collector>>,
    Path(name): Path<String>,
    caller: Caller,
    body: Bytes,
) -> Result<impl IntoResponse, ApiError> {
    let open = async {
        collector.shared.admit(caller)?;
        let served = collector.tenants.get(&collector.shared, &name).await?;
        let opened = served.own.gateway.open(&body).map_err(|_| Refusal::WrongKey)?;
        Ok((opened, wire::path(&served.profile.name, "reports")))
    };
    let ((request, reply), path) = collector.shared.answer("gateway", open).await?.0;
    let work = async {
        let body = request
            .post_to(&path)
            .ok_or_else(|| Refusal::BadRequest(format!("this takes only POST {path}")))?;
        uploads::take(&collector, &name, body).await
    };
    let (status, answer) = match collector.shared.answer("reports", work).await {
        Ok(accepted) => (200, accepted.0),
        Err(refusal) => (refusal.status().as_u16(), refusal.body()),
    };
    let headers = [(CONTENT_TYPE, ANSWER_TYPE), (CACHE_CONTROL, "no-store")];
    Ok((headers, reply.seal(status, answer.to_string().as_bytes())))
}

/// The list of RFC 9458 §3.2, for a relay's operator or a tool. A client takes the key from the chain.
pub(super) async fn keys(
    State(collector): State<Arc<Collector>>,
    Path(name): Path<String>,
    caller: Caller,
) -> Result<impl IntoResponse, ApiError> {
    collector.shared.admit(caller)?;
    let config = key_config(&collector.tenants.get(&collector.shared, &name).await?.own.gateway.public_key());
    Ok((
        [(CONTENT_TYPE, "application/ohttp-keys")],
        [&(config.len() as u16).to_be_bytes(), &config[..]].concat(),
    ))
}
