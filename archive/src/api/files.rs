//! The files that are built into the binary: the pages, and the API's description.

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Router, routing::get};
use tamandua_web::File;

pub(super) fn routes() -> Router {
    let description = async || ([(header::CONTENT_TYPE, "application/json")], include_str!("openapi.json"));
    tamandua_web::files().iter().fold(
        Router::new().route("/openapi.json", get(description)),
        |routes, file| {
            let answer = get(async move |request: HeaderMap| serve(file, &request));
            let routes = if file.path == "index.html" { routes.route("/", answer.clone()) } else { routes };
            routes.route(&format!("/{}", file.path), answer)
        },
    )
}

fn serve(file: &'static File, request: &HeaderMap) -> Response {
    let has = |name, word: &str| {
        request.get(name).and_then(|value| value.to_str().ok()).is_some_and(|value| value.contains(word))
    };
    let headers = [
        (header::CONTENT_TYPE, file.media_type().into()),
        (header::CONTENT_SECURITY_POLICY, tamandua_web::policy(&[]) + "; frame-ancestors 'none'"),
        (header::CACHE_CONTROL, "no-cache".into()),
        (header::ETAG, format!("W/\"{}\"", file.version)),
        (header::VARY, "accept-encoding".into()),
    ];
    match &file.gzipped {
        _ if has(header::IF_NONE_MATCH, &file.version) => (StatusCode::NOT_MODIFIED, headers).into_response(),
        Some(bytes) if has(header::ACCEPT_ENCODING, "gzip") => {
            (headers, [(header::CONTENT_ENCODING, "gzip")], *bytes).into_response()
        }
        _ => (headers, file.bytes).into_response(),
    }
}
