//! `POST …/redemptions`: a collector shows tokens, and gets the MAC key and the tag of each that is real.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::{Json, body::Bytes, http::HeaderMap};
use serde::{Deserialize, Serialize};
use tamandua_client_core::modules::telemetry::wire::{Hex, MAX_BATCH, Shown};
use tamandua_http::ApiError;

use super::{Issuer, Keys};
use crate::refusal::Refusal;
use crate::service::{blocking, parse};
use crate::tenants::Served;

#[derive(Serialize, Deserialize)]
pub(crate) struct Redemptions {
    pub(crate) tokens: Vec<Shown>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Redeemed {
    /// One for each token, and `None` for a forged one.
    pub(crate) tokens: Vec<Option<Real>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Real {
    pub(crate) key: Hex<64>,
    pub(crate) tag: Hex<16>,
}

pub(super) async fn handle(
    State(issuer): State<Arc<Issuer>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Redeemed>, ApiError> {
    let work = async {
        let served = issuer.tenants.get(&issuer.shared, &name).await?;
        served
            .own
            .collector
            .check(&headers)
            .map_err(|_| Refusal::Unauthorized("this needs the collector's token"))?;
        blocking(move || redeem(&served, &parse(&body)?)).await
    };
    issuer.shared.answer("redemptions", work).await
}

/// Expiry is for the chain to judge: a client told "forged" would send a counted report under another token.
fn redeem(served: &Served<Keys>, Redemptions { tokens }: &Redemptions) -> Result<Redeemed, Refusal> {
    if tokens.len() > MAX_BATCH {
        return Err(Refusal::BadRequest(format!("a request has at most {MAX_BATCH} tokens")));
    }
    let mut epochs = BTreeMap::new();
    let real = |token: &Shown| {
        let secret = epochs.entry(token.epoch).or_insert_with(|| served.own.of_epoch(token.epoch));
        let key = secret.evaluate(&token.input()).ok().filter(|key| token.is_proved(key))?;
        // A client can have any input evaluated, so the tag covers all of it but the tenant, which must be this.
        let tag = served.own.tag("tamandua/telemetry/token-tag", token.epoch, &token.nonce);
        (token.tenant == served.profile.name).then(|| Real { key: Hex(*key.as_bytes()), tag: Hex(tag) })
    };
    Ok(Redeemed { tokens: tokens.iter().map(real).collect() })
}
