//! Directories and telemetry, which have services beside the chain.

use std::time::Duration;

use js_sys::{Function, Promise};
use serde_json::{Value, json};
use tamandua_client_core::Post;
use tamandua_client_core::modules::directory::{Answer, Directory, MAX_ANSWER_BYTES, Query, Status};
use tamandua_client_core::modules::telemetry::wire::{Fetch, Issued};
use tamandua_client_core::modules::telemetry::{Credential, Policy, Reporter, Route};
use tamandua_error::HttpError;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

use crate::host::http_error;
use crate::{Args, Failure, Result, Session};

const TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) async fn lookup(session: &Session, args: &Args) -> Result<Value> {
    let (user, device, token) = (args.required("user")?, args.optional("device")?, args.text("token")?);
    let client = &mut *session.client.lock().await;
    let mut directory = Directory::open(client, args.required("name")?).await?.remembering(&session.dir);
    let url = args.text("url")?.unwrap_or(directory.record().url.as_str()).to_owned();
    let post = Post {
        url: &url,
        path: "/v1/lookup",
        content_type: "application/json",
        authorities: None,
        timeout: TIMEOUT,
        limit_bytes: 3 * MAX_ANSWER_BYTES / 2,
    };
    let platform = client.host().clone();
    let operator = async |query: &Query| {
        Answer::from_reply(&platform.post_one(&post, json!(query).to_string().into(), token).await?)
    };
    let account = directory.lookup(client, operator, &user, device.as_ref()).await?;
    let devices = account.devices.iter().map(|(device, key)| {
        json!({ "device": device, "key": key.key, "version": key.version, "epoch": key.epoch })
    });
    Ok(json!({
        "username": user, "found": account.status != Status::Unregistered, "devices": Value::from_iter(devices),
        "decommissioned": matches!(account.status, Status::Decommissioned(_)),
        "changed_hands": account.changed_hands, "new_holder": account.is_new_holder,
        "epoch": account.epoch, "period": account.period, "height": directory.head().height().0,
    }))
}

/// Hands a request to the application's function as JSON, and reads the issuer's answer from what that gives.
async fn forward(backend: Option<&Function>, request: &Fetch) -> Result<Issued, HttpError> {
    let backend =
        backend.ok_or_else(|| HttpError::BadUrl("give a `key` or a `backend` to get tokens with".into()))?;
    let called = backend.call1(&JsValue::NULL, &json!(request).to_string().into()).map_err(http_error)?;
    let answer =
        JsFuture::from(Promise::resolve(&called)).await.map_err(http_error)?.as_string().unwrap_or_default();
    serde_json::from_str(&answer)
        .map_err(|error| HttpError::NoAnswer(format!("the backend's answer is not an issuer's: {error}")))
}

pub(crate) async fn telemetry(
    session: &Session,
    method: &str,
    args: &Args,
    backend: Option<Function>,
) -> Result<Value> {
    let (key, mut policy) = (args.key(0), Policy::default());
    policy.dither = args.number("ditherMs")?.map_or(policy.dither, Duration::from_millis);
    policy.jitter = args.number("jitterMs")?.map_or(policy.jitter, Duration::from_millis);
    policy.longest_pseudonym =
        args.number("longestPseudonymMs")?.map_or(policy.longest_pseudonym, Duration::from_millis);
    policy.shortest_epoch = args.number("shortestEpochMs")?.map(Duration::from_millis);
    policy.gateway_key = args.optional::<tamandua_primitives::Hash>("gatewayKey")?.map(|key| key.0);
    policy.route = match args.text("route")? {
        None | Some("listed") => Route::Listed,
        Some("relayed") => Route::Relayed,
        Some("direct") => Route::Direct,
        Some(relay) => Route::Through(relay.into()),
    };
    let backend = async |request: &Fetch| forward(backend.as_ref(), request).await;
    let credential = key.as_ref().map_or(Credential::Backend(backend), Credential::Key);
    let client = &mut *session.client.lock().await;
    let reporter =
        Reporter::new(client.host().clone(), &session.dir.join("telemetry"), args.required("name")?)
            .with_policy(policy);
    Ok(match method {
        "report" => json!(reporter.report_all(std::slice::from_ref(args.raw("report"))).await?),
        "stock" => {
            reporter.stock().await.map(|stock| json!({ "tokens": stock.tokens, "queued": stock.queued }))?
        }
        "fetch" => {
            let count = args.required_number("count")?.try_into().unwrap_or(usize::MAX);
            json!(reporter.fetch(client, &credential, count).await?)
        }
        "flush" => {
            let flushed = reporter.flush(client).await?;
            json!({
                "accepted": flushed.accepted, "obstacle": flushed.obstacle.map(|error| error.to_string()),
                "discarded": Value::from_iter(flushed.discarded.iter().map(ToString::to_string)),
            })
        }
        "scatter" => json!(reporter.scatter().await?),
        "tick" => json!(reporter.tick(client, &credential).await?.as_millis() as u64),
        _ => return Err(Failure::no_method(method)),
    })
}
