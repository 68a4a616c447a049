//! Bearer tokens.

use axum::http::{HeaderMap, StatusCode, header};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::ApiError;

/// The secret that a route asks for, as `Authorization: Bearer TOKEN`.
#[derive(Clone)]
pub struct Token(Zeroizing<String>);

impl Token {
    /// Spaces and line ends around `secret` are not part of it. An empty token admits nobody.
    pub fn new(secret: &str) -> Self {
        Self(secret.trim().to_owned().into())
    }

    /// Refuses with 401 unless `headers` carry the token.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), ApiError> {
        let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let is_right = given.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && token.trim().as_bytes().ct_eq(self.0.as_bytes()).into()
        });
        if is_right && !self.0.is_empty() {
            return Ok(());
        }
        let message = "this needs the right token, as `Authorization: Bearer TOKEN`";
        Err(ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", message))
    }
}
