//! Each route's answer, which has the fields of the command that does the same.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt::Display, str::FromStr};

use axum::body::Bytes;
use axum::extract::{Query, RawPathParams, rejection::RawPathParamsRejection};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::routing::{MethodFilter, get, on};
use axum::{Router, response::IntoResponse};
use serde_json::{Value, json};
use tamandua_client::Feed;
use tamandua_http::{ApiError, blocking};
use tamandua_ledger::Currency;

use super::guard::check_is_local;
use super::send::send;
use super::{Service, events};
use crate::commands::outcome;
use crate::commands::wallet::{balance, order::ShowAddress, payments};
use crate::failure::{Exit, Failure, Result};
use crate::output;

type Handler = fn(&Service, &Call) -> Result<Value>;

const FEED: &[&str] = &["after", "asset"];
const EVENTS: &str = "/v1/payments/{who}/events";

/// Each with what its query may have.
const ROUTES: [(MethodFilter, &str, &[&str], Handler); 6] = [
    (MethodFilter::GET, "/v1/status", &[], status),
    (MethodFilter::GET, "/v1/addresses/{who}", &["tag", "amount", "asset", "reference"], address),
    (MethodFilter::GET, "/v1/balances/{who}", &["asset"], balance),
    (MethodFilter::GET, "/v1/payments/{who}", FEED, page),
    (MethodFilter::POST, "/v1/sends", &[], send),
    (MethodFilter::GET, "/v1/transactions/{id}", &[], transaction),
];

type Path = Result<RawPathParams, RawPathParamsRejection>;

/// A request that has been let in.
pub(super) struct Call {
    named: BTreeMap<String, String>,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
}

impl Call {
    fn new(
        service: &Service,
        path: Path,
        uri: &Uri,
        known: &[&str],
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<Self, ApiError> {
        check_is_local(&headers)?;
        service.token.check(&headers).or_else(|_| service.read_token.check(&headers))?;
        let Query(mut named) =
            Query::<BTreeMap<String, String>>::try_from_uri(uri).map_err(ApiError::bad_request)?;
        if let Some(unknown) = named.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(ApiError::bad_request(format!("this route has no parameter `{unknown}`")));
        }
        named.extend(
            path.map_err(ApiError::bad_request)?.iter().map(|(name, value)| (name.into(), value.into())),
        );
        Ok(Self { named, headers, body })
    }

    fn text(&self, name: &str) -> &str {
        self.named.get(name).map_or("", String::as_str)
    }

    fn optional<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        self.named.get(name).map(|text| parse(name, text)).transpose()
    }

    pub(super) fn header(&self, name: &str) -> Result<Option<&str>> {
        let not_text = |_| Failure::usage(format!("the header `{name}` is not UTF-8"));
        self.headers.get(name).map(|value| str::from_utf8(value.as_bytes()).map_err(not_text)).transpose()
    }

    pub(super) fn feed(&self, service: &Service) -> Result<Feed> {
        let resumed =
            self.header("Last-Event-ID")?.map(|cursor| parse("Last-Event-ID", cursor)).transpose()?;
        let cursor = resumed.or(self.optional("after")?).unwrap_or_default();
        let currencies = self.text("asset").split_terminator(',').map(|currency| parse("asset", currency));
        Ok(Feed::new(service.context.who(self.text("who"))?, cursor).only(currencies.collect::<Result<_>>()?))
    }
}

fn parse<T: FromStr<Err: Display>>(name: &str, text: &str) -> Result<T> {
    text.parse().map_err(|error| Failure::usage(format!("`{name}` is not valid: {error}")))
}

/// The code is the command line's.
pub(super) fn api_error(failure: Failure) -> ApiError {
    let code = failure.code();
    let status = match (code.word, code.exit) {
        ("once_reused", _) => StatusCode::UNPROCESSABLE_ENTITY,
        ("read_only", _) => StatusCode::FORBIDDEN,
        ("busy" | "not_connected", _) | (_, Exit::Unreachable | Exit::Unknown | Exit::Upgrade) => {
            StatusCode::SERVICE_UNAVAILABLE
        }
        (_, Exit::Usage) => StatusCode::BAD_REQUEST,
        (_, Exit::Refused) => StatusCode::CONFLICT,
        (_, Exit::Unproven) => StatusCode::BAD_GATEWAY,
    };
    ApiError::new(status, code.word, failure)
}

fn as_json(text: String) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], text)
}

pub(super) fn all(service: Arc<Service>) -> Router {
    let description = async |headers: HeaderMap| {
        check_is_local(&headers).map(|()| as_json(include_str!("openapi.json").into()))
    };
    let mut routes = Router::new().route("/openapi.json", get(description));
    for (method, route, known, handler) in ROUTES {
        let service = service.clone();
        let answer = async move |path: Path, uri: Uri, headers: HeaderMap, body: Bytes| {
            let call = Call::new(&service, path, &uri, known, headers, body)?;
            blocking(move || handler(&service, &call).map_err(api_error))
                .await
                .map(|answer| as_json(output::escape_json(&answer.to_string())))
        };
        routes = routes.route(route, on(method, answer));
    }
    let follow = async move |path: Path, uri: Uri, headers: HeaderMap| {
        let call = Call::new(&service, path, &uri, FEED, headers, Bytes::new())?;
        events::stream(service, &call)
    };
    routes.route(EVENTS, get(follow))
}

fn status(service: &Service, _: &Call) -> Result<Value> {
    service.with_wallet(|wallet| {
        let (head, payer) = (wallet.head()?, service.keys.as_ref().map(|keys| keys.payer().address()));
        let chain = wallet.client().chain();
        Ok(json!({
            "chain_id": chain.id, "genesis_hash": chain.hash, "height": head.height().0,
            "time": output::time(head.summary().time_ms), "payer": payer,
        }))
    })
}

fn address(service: &Service, call: &Call) -> Result<Value> {
    let [amount, asset, reference] =
        ["amount", "asset", "reference"].map(|name| call.named.get(name).cloned());
    ShowAddress { who: call.text("who").into(), tag: call.optional("tag")?, amount, asset, reference }
        .fields(&service.context)
}

fn balance(service: &Service, call: &Call) -> Result<Value> {
    let (address, currency) =
        (service.context.who(call.text("who"))?, call.optional("asset")?.unwrap_or_default());
    service.with_wallet(|wallet| {
        let head = wallet.head()?;
        if let Currency::Asset(asset) = currency {
            return Ok(balance::of_asset(wallet, &head, head.height(), address, asset)?.0);
        }
        let balance = wallet.client().get_balance(&head, head.height(), &address)?.unwrap_or_default();
        Ok(json!({ "address": address, "height": head.height().0, "asset": null, "balance": balance }))
    })
}

fn page(service: &Service, call: &Call) -> Result<Value> {
    let mut feed = call.feed(service)?;
    service.with_wallet(|wallet| Ok(payments::gather(wallet, &mut feed, 0)?.1))
}

fn transaction(service: &Service, call: &Call) -> Result<Value> {
    let id = parse("id", call.text("id"))?;
    let status =
        service.with_wallet(|wallet| Ok(wallet.head().and_then(|head| wallet.status(&head, id))?))?;
    Ok(outcome::in_full(id, status.as_ref()).0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn openapi_file_has_exactly_the_routes_and_their_parameters() {
        let file: Value = serde_json::from_str(include_str!("openapi.json")).unwrap();
        assert_eq!(file["paths"].as_object().unwrap().len(), ROUTES.len() + 1);
        let routes = ROUTES.map(|(method, path, known, _)| (method, path, known));
        for (method, path, known) in routes.into_iter().chain([(MethodFilter::GET, EVENTS, FEED)]) {
            let operation = &file["paths"][path][if method == MethodFilter::GET { "get" } else { "post" }];
            let in_query =
                operation["parameters"].as_array().into_iter().flatten().filter(|one| one["in"] == "query");
            assert!(operation.is_object() && in_query.map(|one| &one["name"]).eq(known), "{path}");
        }
    }
}
