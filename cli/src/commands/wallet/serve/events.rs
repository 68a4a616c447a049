//! The feed as server-sent events. Each event's id is a cursor, so a reader resumes as that standard has it.

use std::convert::Infallible;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use tamandua_client::{Cursor, Page};
use tamandua_http::ApiError;
use tokio::sync::mpsc;

use super::Service;
use super::routes::{Call, api_error};
use crate::commands::wallet::payments::{follow, payment_fields};
use crate::output::escape_json;

/// The server would cut a longer answer off.
const LIFETIME: Duration = Duration::from_secs(60);
const QUEUED_EVENTS: usize = 256;

fn events(page: &Page) -> impl Iterator<Item = Event> {
    let event = |name, cursor: Cursor| Event::default().event(name).id(cursor.to_string());
    let payments = page
        .payments
        .iter()
        .map(move |one| event("payment", one.cursor).data(escape_json(&payment_fields(one).to_string())));
    payments
        .chain([event("cursor", page.cursor).data(json!({ "cursor": page.cursor.to_string() }).to_string())])
}

pub(super) fn stream(service: Arc<Service>, call: &Call) -> Result<Response, ApiError> {
    let mut feed = call.feed(&service).map_err(api_error)?;
    let place = service.followers.clone().try_acquire_owned().map_err(|_| ApiError::busy())?;
    let ((sender, mut receiver), end) = (mpsc::channel(QUEUED_EVENTS), Instant::now() + LIFETIME);
    let follower = move || {
        let is_over = || sender.is_closed() || Instant::now() > end;
        let pass_on = |page: &Page| events(page).all(|event| sender.blocking_send(event).is_ok());
        if let Err(failure) = service.with_wallet(|wallet| follow(wallet, &mut feed, is_over, pass_on)) {
            let body = json!({ "error": { "code": failure.code().word, "message": failure.to_string() } });
            sender.blocking_send(Event::default().event("error").data(escape_json(&body.to_string()))).ok();
        }
        drop(place);
    };
    thread::Builder::new().name("follower".into()).spawn(follower).map_err(ApiError::internal)?;
    let stream = futures_util::stream::poll_fn(move |task| {
        receiver.poll_recv(task).map(|event| event.map(Ok::<_, Infallible>))
    });
    Ok(Sse::new(stream).into_response())
}
