//! `POST …/tokens`: authenticate, count on chain, and only then evaluate.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, header};
use axum::{Json, body::Bytes};
use rand::SeedableRng;
use rand_chacha::ChaCha20Rng;
use tamandua_client::{Clock, SystemClock};
use tamandua_client_core::modules::telemetry::wire::{ClientId, Fetch, Hex, Issued, MAX_BATCH};
use tamandua_credentials::Element;
use tamandua_http::{ApiError, Caller};
use tamandua_ledger::modules::telemetry::{Count, Verdict};
use tamandua_primitives::Signature;

use super::{Issuer, Keys, roster};
use crate::counting::Job;
use crate::refusal::Refusal;
use crate::service::{blocking, parse};
use crate::tenants::Served;

pub(super) async fn handle(
    State(issuer): State<Arc<Issuer>>,
    Path(name): Path<String>,
    caller: Caller,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Issued>, ApiError> {
    let work = async {
        let served = issuer.tenants.get(&issuer.shared, &name).await?;
        // A backend speaks for all its users from one address.
        let is_backend =
            headers.contains_key(header::AUTHORIZATION) && served.own.backend.check(&headers).is_ok();
        if !is_backend {
            issuer.shared.admit(caller)?;
        }
        let checking = (issuer.clone(), served.clone());
        let (job, blinded) =
            blocking(move || check(&checking.0, &checking.1, is_backend, parse(&body)?)).await?;
        let epoch = job.scope.1;
        match issuer.counting.count(job).await? {
            Verdict::Counted | Verdict::Repeated => {
                blocking(move || evaluate(&served.own, epoch, &blinded)).await
            }
            Verdict::OverLimit | Verdict::OverTotal => Err(Refusal::OverQuota),
        }
    };
    issuer.shared.answer("tokens", work).await
}

fn check(
    issuer: &Issuer,
    served: &Served<Keys>,
    is_backend: bool,
    fetch: Fetch,
) -> Result<(Job, Vec<Element>), Refusal> {
    let (Served { profile, own: keys, .. }, epoch) = (served, fetch.epoch);
    if !(1..=MAX_BATCH).contains(&fetch.blinded.len()) {
        return Err(Refusal::BadRequest(format!("a fetch has from 1 to {MAX_BATCH} blinded elements")));
    }
    let client = authenticate(issuer, served, is_backend, &fetch)?;
    if profile.has_expired(epoch) {
        return Err(Refusal::ExpiredEpoch);
    }
    // The tenant was read a few blocks ago, so the chain may be in the next epoch by now.
    if epoch > profile.tenant.schedule.epoch_at(profile.time_ms.max(SystemClock.now_ms())) {
        return Err(Refusal::FutureEpoch);
    }
    let blinded: Result<Vec<_>, _> =
        fetch.blinded.iter().map(|bytes| Element::from_bytes(&bytes.0)).collect();
    let blinded = blinded.map_err(|error| Refusal::BadRequest(error.to_string()))?;
    let count = Count {
        tag: keys.tag("tamandua/telemetry/client-tag", epoch, client),
        // Only the very same elements are a retry, and evaluating them again gives the client nothing new.
        request: keys.tag("tamandua/telemetry/fetch-id", epoch, &(client, &fetch.blinded)),
        amount: blinded.len() as u16,
    };
    Ok((
        Job {
            scope: (profile.name.clone(), epoch),
            count,
            at_once: 1,
            opening: Some(keys.opening(epoch)),
            row: None,
        },
        blinded,
    ))
}

fn authenticate<'a>(
    issuer: &Issuer,
    served: &Served<Keys>,
    is_backend: bool,
    fetch: &'a Fetch,
) -> Result<&'a ClientId, Refusal> {
    let client = match (&fetch.client, &fetch.signature) {
        (Some(client @ ClientId::User(_)), _) if is_backend => client,
        (Some(client @ ClientId::Key(address)), Some(signature))
            if address.0.verify(
                &fetch.digest(served.profile.chain, &served.profile.name).0,
                &Signature(signature.0),
            ) =>
        {
            client
        }
        _ => {
            return Err(Refusal::Unauthorized(
                "a fetch needs an address with its signature, or a user with the backend's token",
            ));
        }
    };
    match (
        roster::standing(&issuer.shared.store, &served.profile.name, &client.to_string())
            .map_err(Refusal::internal)?,
        client,
    ) {
        (Some(standing), _) if !standing.is_enrolled => Err(Refusal::Revoked),
        (None, ClientId::Key(_)) => Err(Refusal::NotEnrolled),
        _ => Ok(client),
    }
}

fn evaluate(keys: &Keys, epoch: u32, blinded: &[Element]) -> Result<Issued, Refusal> {
    let mut seed = zeroize::Zeroizing::new([0; 32]);
    getrandom::fill(seed.as_mut_slice()).map_err(Refusal::internal)?;
    let evaluation = keys.of_epoch(epoch).evaluate_blinded(blinded, &mut ChaCha20Rng::from_seed(*seed));
    let ((evaluated, proof), opening) = (evaluation.map_err(Refusal::internal)?, keys.opening(epoch));
    Ok(Issued {
        evaluated: evaluated.iter().map(|element| Hex(*element.as_bytes())).collect(),
        proof: Hex(proof.0),
        key: Hex(opening.key),
        key_proof: opening.proof.clone(),
    })
}
