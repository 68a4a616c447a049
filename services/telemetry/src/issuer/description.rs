//! `GET /v1/tenants/NAME`: all that a client needs which does not read the chain. It is the issuer's word.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use serde_json::{Value, json};
use tamandua_client_core::modules::telemetry::Gateway;
use tamandua_http::{ApiError, Caller};

use super::{Issuer, Keys};
use crate::service::blocking;
use crate::tenants::Served;

pub(super) async fn handle(
    State(issuer): State<Arc<Issuer>>,
    Path(name): Path<String>,
    caller: Caller,
) -> Result<Json<Value>, ApiError> {
    let work = async {
        issuer.shared.admit(caller)?;
        let served = issuer.tenants.get(&issuer.shared, &name).await?;
        blocking(move || Ok(describe(&served))).await
    };
    issuer.shared.answer("tenant", work).await
}

fn describe(Served { profile, own, gateway }: &Served<Keys>) -> Value {
    let key = |epoch| {
        let opening = own.opening(epoch);
        json!({ "epoch": epoch, "key": hex::encode(opening.key), "key_proof": hex::encode(&opening.proof) })
    };
    let gateway = gateway.as_ref().map(|Gateway { key, relays }| {
        let relays = Vec::from_iter(relays.iter().map(|relay| Gateway::resource(relay, &profile.name)));
        json!({ "key_config": hex::encode(tamandua_oblivious::key_config(key)), "relays": relays })
    });
    let now = profile.epoch();
    json!({
        "name": profile.name, "chain": profile.chain.to_string(), "settings": profile.settings,
        "master_key": hex::encode(&profile.master_key), "gateway": gateway,
        "epoch": now, "epoch_ends_ms": profile.tenant.schedule.end_after(profile.time_ms),
        "keys": Value::from_iter((now.saturating_sub(1).max(1)..=now).map(key)),
    })
}
