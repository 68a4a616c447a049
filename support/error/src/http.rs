//! The failure of a call to a service.

/// Why a call has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HttpError {
    /// The URL or the certificates cannot be used.
    #[error("{0}")]
    BadUrl(String),
    /// There was no connection, so nothing was sent.
    #[error("{0}")]
    Unreachable(String),
    /// No whole answer came. The request may still have arrived.
    #[error("{0}")]
    NoAnswer(String),
    /// The service said no.
    #[error("the service refused: {message}")]
    Refused {
        /// The HTTP status.
        status: u16,
        /// The service's word for the cause, if it gave one.
        code: String,
        /// The cause, for people.
        message: String,
    },
}

impl HttpError {
    /// The refusal to send to `url` what others must not read.
    #[doc(hidden)]
    pub fn in_the_clear(url: &str) -> Self {
        Self::BadUrl(format!(
            "{} is neither HTTPS nor this computer, so nothing is sent there",
            crate::printable(url)
        ))
    }
}
