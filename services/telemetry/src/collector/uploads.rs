//! `POST …/reports`. The checks go from cheap to dear, and only the last costs a fee.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::{Json, body::Bytes};
use serde_json::{Value, json};
use tamandua_client_core::modules::telemetry::Report;
use tamandua_client_core::modules::telemetry::wire::Upload;
use tamandua_credentials::voprf::Output;
use tamandua_http::{ApiError, Caller};
use tamandua_ledger::modules::telemetry::{Count, Verdict};
use tamandua_primitives::Hash;

use super::Collector;
use crate::counting::Job;
use crate::refusal::Refusal;
use crate::reports;
use crate::service::parse;

pub(super) async fn handle(
    State(collector): State<Arc<Collector>>,
    Path(name): Path<String>,
    caller: Caller,
    body: Bytes,
) -> Result<Json<Value>, ApiError> {
    let admitted = collector.shared.admit(caller);
    let work = async {
        admitted?;
        take(&collector, &name, &body).await
    };
    collector.shared.answer("reports", work).await
}

pub(super) async fn take(collector: &Collector, name: &str, body: &[u8]) -> Result<Value, Refusal> {
    let upload: Upload = parse(body)?;
    let served = collector.tenants.get(&collector.shared, name).await?;
    let (profile, epoch) = (&served.profile, upload.token.epoch);
    if upload.token.tenant != profile.name {
        return Err(Refusal::WrongTenant);
    }
    if profile.has_expired(epoch) {
        return Err(Refusal::ExpiredEpoch);
    }
    let report = Report::parse(&upload.report)?;
    let real = served.own.redeemer.redeem(served.clone(), upload.token.clone()).await?;
    if !upload.is_signed(&Output::from_bytes(real.key.0)) {
        return Err(Refusal::AlteredReport);
    }
    let report = report.allowed(&profile.settings.fields)?;

    // The MAC covers the whole upload, and is kept nowhere. So these two cannot be matched with each other.
    let [request, place] = ["tamandua/telemetry/upload-id", "tamandua/telemetry/report-id"]
        .map(|domain| Hash::of(domain, &upload.mac))
        .map(|hash| std::array::from_fn(|at| hash.0[at]));
    let pseudonym =
        upload.pseudonym.filter(|_| profile.settings.pseudonym_epochs > 0).map(|pseudonym| pseudonym.0);
    let job = Job {
        scope: (profile.name.clone(), epoch),
        count: Count { tag: real.tag.0, request, amount: 1 },
        at_once: profile.settings.reuse,
        opening: None,
        row: Some(reports::row(&profile.name, (epoch, place), pseudonym, &report)),
    };
    match collector.counting.count(job).await? {
        Verdict::Counted | Verdict::Repeated => Ok(json!({ "accepted": true })),
        Verdict::OverLimit => Err(Refusal::TokenSpent),
        Verdict::OverTotal => Err(Refusal::OverTotal),
    }
}
