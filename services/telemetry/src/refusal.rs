//! Every way in which a service says no. A code never changes, since clients act on it.

use std::fmt;

use axum::http::StatusCode;
use tamandua_client::modules::telemetry::InvalidReport;
use tamandua_http::ApiError;
use tamandua_ledger::Failure;
use tamandua_ledger::modules::telemetry::{EXPIRED_EPOCH, FUTURE_EPOCH, UNOPENED_EPOCH};

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("{0}")]
    BadRequest(String),
    #[error("too many requests from this address; slow down")]
    RateLimited,
    #[error("this service has no such tenant")]
    UnknownTenant,
    #[error("{0}")]
    Unauthorized(&'static str),
    #[error("the client is not enrolled; the tenant's owner can run `telemetry enrol`")]
    NotEnrolled,
    #[error("the client is revoked")]
    Revoked,
    #[error("that would take the client over its quota for this epoch; ask for fewer, or wait for the next")]
    OverQuota,
    #[error("the change is older than one that is in force, or is dated in the future; check the clock")]
    StaleChange,
    #[error("the epoch has expired")]
    ExpiredEpoch,
    #[error("the epoch has not begun")]
    FutureEpoch,
    #[error("the request is not sealed to this gateway's key; the tenant may have to publish that again")]
    WrongKey,
    #[error("the token is another tenant's")]
    WrongTenant,
    #[error("the token was not issued by this tenant")]
    ForgedToken,
    #[error("the report is not the one that the token's holder sent")]
    AlteredReport,
    #[error("the token has been used as often as it may be")]
    TokenSpent,
    #[error("the epoch has as many reports as its issued tokens can account for")]
    OverTotal,
    #[error(transparent)]
    Report(#[from] InvalidReport),
    /// Nothing was counted.
    #[error("the service is busy; try again in a moment")]
    Busy,
    /// Nothing was counted.
    #[error("{0}; try again later")]
    Unavailable(&'static str),
    /// It may have been counted.
    #[error("the chain has not answered yet; send the same request again")]
    Undecided,
    #[error("the service failed; its log has the cause")]
    Internal,
}

impl Refusal {
    /// The cause is logged and not sent, since it may name this host's paths.
    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!("{cause}");
        Self::Internal
    }

    /// What it means for each count that its whole transaction failed.
    pub(crate) fn of_failure(failure: &Failure) -> Self {
        if *failure == EXPIRED_EPOCH {
            Self::ExpiredEpoch
        } else if *failure == FUTURE_EPOCH {
            Self::FutureEpoch
        } else if *failure == UNOPENED_EPOCH {
            Self::OverTotal
        } else {
            tracing::warn!("the chain refused a batch of counts: {failure}");
            Self::Unavailable("the chain does not take this service's counts")
        }
    }

    pub(crate) fn kind(&self) -> (StatusCode, &'static str) {
        match self {
            Self::BadRequest(_) => (StatusCode::BAD_REQUEST, "bad_request"),
            Self::RateLimited => (StatusCode::TOO_MANY_REQUESTS, "rate_limited"),
            Self::UnknownTenant => (StatusCode::NOT_FOUND, "unknown_tenant"),
            Self::Unauthorized(_) => (StatusCode::UNAUTHORIZED, "unauthorized"),
            Self::NotEnrolled => (StatusCode::FORBIDDEN, "not_enrolled"),
            Self::Revoked => (StatusCode::FORBIDDEN, "revoked"),
            Self::OverQuota => (StatusCode::FORBIDDEN, "over_quota"),
            Self::StaleChange => (StatusCode::CONFLICT, "stale_change"),
            Self::ExpiredEpoch => (StatusCode::GONE, "expired_epoch"),
            Self::FutureEpoch => (StatusCode::CONFLICT, "future_epoch"),
            Self::WrongKey => (StatusCode::BAD_REQUEST, "wrong_key"),
            Self::WrongTenant => (StatusCode::FORBIDDEN, "wrong_tenant"),
            Self::ForgedToken => (StatusCode::FORBIDDEN, "forged_token"),
            Self::AlteredReport => (StatusCode::FORBIDDEN, "altered_report"),
            Self::TokenSpent => (StatusCode::CONFLICT, "token_spent"),
            Self::OverTotal => (StatusCode::CONFLICT, "over_total"),
            Self::Report(error @ InvalidReport::TooLarge(_)) => (StatusCode::PAYLOAD_TOO_LARGE, error.code()),
            Self::Report(error) => (StatusCode::UNPROCESSABLE_ENTITY, error.code()),
            Self::Busy => (StatusCode::SERVICE_UNAVAILABLE, "busy"),
            Self::Unavailable(_) => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
            Self::Undecided => (StatusCode::GATEWAY_TIMEOUT, "undecided"),
            Self::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        }
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        let (status, code) = refusal.kind();
        Self::new(status, code, refusal)
    }
}
