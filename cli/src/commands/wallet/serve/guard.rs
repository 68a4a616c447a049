//! Who may call: a program on this computer that has the token, and never a web page.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use tamandua_http::ApiError;

/// A page can reach loopback under its own origin, or under a name of its own that it has pointed there.
pub(super) fn check_is_local(headers: &HeaderMap) -> Result<(), ApiError> {
    let authority = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_loopback = authority.is_some_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    });
    if !is_loopback {
        Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "wrong_host",
            "the host must be localhost or a loopback address",
        ))
    } else if headers.contains_key(header::ORIGIN) {
        Err(ApiError::new(StatusCode::FORBIDDEN, "wrong_origin", "web pages may not call the wallet"))
    } else {
        Ok(())
    }
}
