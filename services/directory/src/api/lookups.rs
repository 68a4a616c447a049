//! Who may look up, and how much memory their answers may take.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use tamandua_client::modules::directory::Query;
use tamandua_http::{ApiError, Caller, IpNet, RateLimit, Token, blocking, json};
use tamandua_ozks::Error;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::check_network;
use crate::Lookups;
use crate::shared::Shared;

/// Above a query that names every device.
const MAX_QUERY_BYTES: usize = 16 << 10;
/// The limit on connections bounds answers up to this size, so longer ones cannot crowd them out.
const SHORT_ANSWER_BYTES: usize = 128 << 10;
/// For all longer answers that their callers have yet to take.
const LONG_ANSWERS_BYTES: usize = 128 << 20;

pub(super) struct Desk {
    token: Option<Token>,
    networks: Option<Vec<IpNet>>,
    rate: Option<RateLimit>,
    room: Arc<Semaphore>,
}

/// An answer that gives its room back once it has been sent.
struct Held {
    body: Vec<u8>,
    _room: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}

impl Desk {
    pub(super) fn new(config: &Lookups, token: Option<Token>) -> Self {
        let rate = config.per_second.map(|rate| RateLimit::new(rate, config.burst.unwrap_or(rate)));
        Self { token, networks: config.from.clone(), rate, room: Semaphore::new(LONG_ANSWERS_BYTES).into() }
    }

    pub(super) fn admit(&self, caller: Caller, headers: &HeaderMap) -> Result<(), ApiError> {
        self.networks.iter().try_for_each(|networks| check_network(caller, networks))?;
        // The rate comes before the token, so that it also limits guessing.
        self.rate.iter().try_for_each(|rate| rate.admit(caller))?;
        self.token.iter().try_for_each(|token| token.check(headers))
    }

    pub(super) async fn answer(&self, shared: &Arc<Shared>, body: Bytes) -> Result<Bytes, ApiError> {
        if body.len() > MAX_QUERY_BYTES {
            let message = format!("a query has at most {MAX_QUERY_BYTES} bytes");
            return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message));
        }
        let (shared, room) = (shared.clone(), self.room.clone());
        blocking(move || hold(room, prove(&shared, &json(&body)?)?)).await
    }
}

fn prove(shared: &Shared, query: &Query) -> Result<Vec<u8>, ApiError> {
    let (epochs, view) = (&shared.epochs, shared.epochs.served());
    let mut reply = view.answer(&epochs.disk, query);
    // The older of the view's periods may have been deleted under it.
    if query.history && epochs.served().state.period != view.state.period {
        reply = epochs.served().answer(&epochs.disk, query);
    }
    match reply {
        Ok(reply) => serde_json::to_vec(&reply).map_err(ApiError::internal),
        Err(Error::TooManyVersions) => {
            Err(ApiError::bad_request("`known` has a version that no label can have"))
        }
        Err(error) => Err(ApiError::internal(error)),
    }
}

fn hold(room: Arc<Semaphore>, body: Vec<u8>) -> Result<Bytes, ApiError> {
    if body.len() <= SHORT_ANSWER_BYTES {
        return Ok(body.into());
    }
    let permit =
        u32::try_from(body.capacity()).ok().and_then(|bytes| room.try_acquire_many_owned(bytes).ok());
    Ok(Bytes::from_owner(Held { body, _room: permit.ok_or_else(ApiError::busy)? }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_answers_share_their_room_until_they_are_sent_and_short_ones_need_none() {
        let (room, long) =
            (Arc::new(Semaphore::new(3 * SHORT_ANSWER_BYTES)), || vec![0; 2 * SHORT_ANSWER_BYTES]);
        let unsent = hold(room.clone(), long()).unwrap();
        assert_eq!(hold(room.clone(), long()), Err(ApiError::busy()));
        assert!(hold(Arc::new(Semaphore::new(0)), vec![0; SHORT_ANSWER_BYTES]).is_ok());
        drop(unsent);
        assert!(hold(room, long()).is_ok());
    }
}
