//! The files that are built into the binary: the explorer, and the API's description.

use axum::http::header;
use axum::{Router, routing::get};

/// The page may load only these files and this API, and run no script that is written into it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! script {
    ($name:literal) => {
        (
            concat!("/", $name),
            "text/javascript; charset=utf-8",
            include_str!(concat!("../../explorer/src/", $name)),
        )
    };
}

const FILES: &[(&str, &str, &str)] = &[
    ("/openapi.json", "application/json", include_str!("openapi.json")),
    ("/", "text/html; charset=utf-8", include_str!("../../explorer/src/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../../explorer/src/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("../../explorer/src/icon.svg")),
    script!("api.js"),
    script!("buckets.js"),
    script!("details.js"),
    script!("dom.js"),
    script!("main.js"),
    script!("overview.js"),
    script!("records.js"),
];

pub(super) fn routes() -> Router {
    FILES.iter().fold(Router::new(), |routes, &(path, kind, text)| {
        let headers = [
            (header::CONTENT_TYPE, kind),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::CACHE_CONTROL, "no-cache"),
        ];
        routes.route(path, get(async move || (headers, text)))
    })
}
