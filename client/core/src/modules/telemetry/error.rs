//! Why a reporter did not do as asked.

use std::path::PathBuf;

use tamandua_ledger::modules::Label;

use super::InvalidReport;
use crate::ClientError;
use tamandua_error::HttpError;
use tamandua_error::{Code, Coded, Exit, FileError};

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

/// Why no tokens came, or a report was not queued or not uploaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum TelemetryError {
    #[error("the chain has no tenant named `{0}`")]
    NoSuchTenant(Label),
    #[error(
        "the issuer's key for epoch {0} is not derived from the tenant's master key; its tokens could mark you, so none was kept"
    )]
    UnderivedKey(u32),
    #[error(
        "the issuer did not prove that it used the epoch's key; its tokens could mark you, so none was kept"
    )]
    UnprovedEvaluation,
    #[error(
        "the tenant's epochs last {seconds} seconds, and this client's least is {least}; so few clients fetch in one that a token could mark you"
    )]
    ShortEpochs { seconds: u64, least: u64 },
    #[error(
        "the tenant's pseudonyms last {seconds} seconds, and this client's most is {most}; one could mark you"
    )]
    LongPseudonyms { seconds: u64, most: u64 },
    #[error("the tenant shows no gateway with a relay, and a direct upload would show your address")]
    NoRelay,
    #[error("the tenant's gateway key is not the one that this client was given; another could mark you")]
    OtherGateway,
    #[error("the service's answer cannot be read")]
    Unreadable,
    #[error("there is no token to send it with; fetch some")]
    NoTokens,
    #[error("the queue is full, with {0} reports; upload some first")]
    QueueFull(usize),
    #[error(
        "a report got no answer before its token expired; it may have been stored, so it is not sent again"
    )]
    Abandoned,
    #[error("{} cannot be read: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("the system has no randomness to give: {0}")]
    Randomness(std::io::Error),
    #[error(transparent)]
    Report(#[from] InvalidReport),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    File(#[from] FileError),
}

impl Coded for TelemetryError {
    fn error_code(&self) -> Code {
        match self {
            Self::Report(error) => Exit::Usage.code(error.code()),
            Self::Http(error) => code_of(error),
            Self::Client(error) => error.error_code(),
            Self::File(error) => error.error_code(),
            Self::NoSuchTenant(..) => Exit::Refused.code("no_such_tenant"),
            Self::UnderivedKey(..) => Exit::Unproven.code("underived_key"),
            Self::UnprovedEvaluation => Code::BAD_PROOF,
            Self::OtherGateway | Self::ShortEpochs { .. } | Self::LongPseudonyms { .. } => {
                Exit::Refused.code("marking_settings")
            }
            Self::NoRelay => Exit::Refused.code("no_relay"),
            Self::NoTokens => Exit::Refused.code("no_tokens"),
            Self::QueueFull(..) => Exit::Refused.code("queue_full"),
            Self::Unreadable | Self::Abandoned | Self::Damaged { .. } | Self::Randomness(..) => Code::FAILED,
        }
    }
}

fn code_of(error: &HttpError) -> Code {
    match error {
        HttpError::BadUrl(_) => Code::BAD_INPUT,
        HttpError::Unreachable(_) => Code::UNREACHABLE,
        HttpError::NoAnswer(_) | HttpError::Refused { status: 504, .. } => Exit::Unknown.code("pending"),
        HttpError::Refused { status: 503, .. } => Exit::Unreachable.code("unavailable"),
        HttpError::Refused { code, .. } => REFUSALS
            .into_iter()
            .find(|known| known == code)
            .map_or(Code::REFUSED, |word| Exit::Refused.code(word)),
        _ => Code::FAILED,
    }
}

impl TelemetryError {
    /// The service's word for its refusal, such as `over_quota`, if this is one.
    pub fn refusal(&self) -> Option<&str> {
        if let Self::Http(HttpError::Refused { code, .. }) = self { Some(code) } else { None }
    }
}
