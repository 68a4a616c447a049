//! The exit code, and the word for scripts, of each telemetry error.

use tamandua_client::modules::telemetry::TelemetryError;
use tamandua_fetch::HttpError;
use tamandua_store::StoreError;
use tamandua_telemetry::Error;

use crate::failure::{Exit, Failure};

/// A service's refusals that keep their own word. Any other is `refused`.
const REFUSALS: [&str; 12] = [
    "unauthorized",
    "unknown_tenant",
    "not_enrolled",
    "revoked",
    "over_quota",
    "stale_change",
    "expired_epoch",
    "future_epoch",
    "forged_token",
    "token_spent",
    "over_total",
    "rate_limited",
];

/// Errors that wrap one of the wallet's are unwrapped, so that they end as they do in every other command.
pub(super) fn classify(error: anyhow::Error) -> anyhow::Error {
    let error = match error.downcast() {
        Ok(Error::Telemetry(error)) => error.into(),
        Ok(Error::Wallet(error)) => return error.into(),
        Ok(Error::File(error)) => return error.into(),
        Ok(error) => return of_service(&error).into(),
        Err(error) => error,
    };
    match error.downcast::<HttpError>().map(TelemetryError::from).or_else(anyhow::Error::downcast) {
        Ok(TelemetryError::Client(error)) => error.into(),
        Ok(TelemetryError::File(error)) => error.into(),
        Ok(error) => of_reporter(&error, "").into(),
        Err(error) => error,
    }
}

fn of_service(error: &Error) -> Failure {
    let (exit, code) = match error {
        Error::Unusable { .. } | Error::EmptyPassphrase => (Exit::Usage, "bad_input"),
        Error::WrongPassphrase => (Exit::Refused, "wrong_passphrase"),
        Error::Store(StoreError::Locked(_)) => (Exit::Refused, "home_in_use"),
        Error::Http(tamandua_http::HttpError::Listen { .. }) => (Exit::Refused, "port_taken"),
        _ => (Exit::Refused, "failed"),
    };
    Failure::new(exit, code, error)
}

/// `error`, with `more` after its message.
pub(super) fn of_reporter(error: &TelemetryError, more: &str) -> Failure {
    let (exit, code) = match error {
        TelemetryError::NoSuchTenant(_) => (Exit::Refused, "no_such_tenant"),
        TelemetryError::UnderivedKey(_) => (Exit::Unproven, "underived_key"),
        TelemetryError::UnprovedEvaluation => (Exit::Unproven, "bad_proof"),
        TelemetryError::Client(error) if error.is_of_archives() => (Exit::Unreachable, "unreachable"),
        TelemetryError::NoTokens => (Exit::Refused, "no_tokens"),
        TelemetryError::QueueFull(_) => (Exit::Refused, "queue_full"),
        TelemetryError::Report(error) => (Exit::Usage, error.code()),
        TelemetryError::Http(HttpError::BadUrl(_)) => (Exit::Usage, "bad_input"),
        TelemetryError::Http(HttpError::Unreachable(_)) => (Exit::Unreachable, "unreachable"),
        TelemetryError::Http(HttpError::NoAnswer(_) | HttpError::Refused { status: 504, .. }) => {
            (Exit::Unknown, "pending")
        }
        TelemetryError::Http(HttpError::Refused { status: 503, .. }) => (Exit::Unreachable, "unavailable"),
        TelemetryError::Http(HttpError::Refused { code, .. }) => {
            (Exit::Refused, REFUSALS.into_iter().find(|known| known == code).unwrap_or("refused"))
        }
        _ => (Exit::Refused, "failed"),
    };
    Failure::new(exit, code, format!("{error}{more}"))
}
