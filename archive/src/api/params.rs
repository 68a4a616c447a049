//! What a request gives, in its path, its query and its body.

use std::collections::BTreeMap;
use std::{fmt::Display, str::FromStr};

use axum::body::Bytes;
use axum::extract::{Query, RawPathParams};
use axum::http::Uri;
use tamandua_dictionary::Key;
use tamandua_http::ApiError;
use tamandua_ledger::Height;
use tamandua_protocol::Refusal;

pub(super) struct Params {
    named: BTreeMap<String, String>,
    pub(super) body: Bytes,
}

fn wrong(name: &str, reason: impl Display) -> Refusal {
    Refusal::BadRequest(format!("`{name}` is not valid: {reason}"))
}

impl Params {
    pub(super) fn new(path: &RawPathParams, uri: &Uri, body: Bytes) -> Result<Self, ApiError> {
        let Query(mut named) = Query::<BTreeMap<_, _>>::try_from_uri(uri).map_err(ApiError::bad_request)?;
        named.extend(path.iter().map(|(name, value)| (name.to_owned(), value.to_owned())));
        Ok(Self { named, body })
    }

    pub(super) fn optional<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Refusal> {
        self.named.get(name).map(|text| text.parse().map_err(|error| wrong(name, error))).transpose()
    }

    pub(super) fn required<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Refusal> {
        self.optional(name)?.ok_or_else(|| wrong(name, "it is missing"))
    }

    /// The `height`, or else `latest`.
    pub(super) fn height(&self, latest: Height) -> Result<Height, Refusal> {
        Ok(self.optional("height")?.map_or(latest, Height))
    }

    /// The `limit`, which is at most `most`.
    pub(super) fn limit(&self, default: usize, most: usize) -> Result<usize, Refusal> {
        let limit = self.optional("limit")?.unwrap_or(default);
        (1..=most)
            .contains(&limit)
            .then_some(limit)
            .ok_or_else(|| wrong("limit", format!("it must be from 1 to {most}")))
    }

    /// A key in hex. One that is left out is empty.
    pub(super) fn key(&self, name: &str) -> Result<Key, Refusal> {
        let bytes = hex::decode(self.named.get(name).map_or("", String::as_str))
            .map_err(|error| wrong(name, error))?;
        Key::new(&bytes).map_err(|error| wrong(name, error))
    }
}
