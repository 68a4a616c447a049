//! `POST …/roster`: who is enrolled or revoked. It stays off chain, where it would list a tenant's clients.
//!
//! ```text
//! 'c' ‖ tenant ‖ client as text → 0x01 ‖ time u64 ‖ enrolled u8
//! ```

use std::{ops::Bound, sync::Arc};

use axum::extract::{Path, State};
use axum::{Json, body::Bytes};
use borsh::{BorshDeserialize, BorshSerialize};
use serde_json::{Value, json};
use tamandua_client::modules::telemetry::Profile;
use tamandua_client::{Clock, SystemClock};
use tamandua_client_core::modules::telemetry::wire::{ClientId, MAX_BATCH, RosterChange};
use tamandua_http::{ApiError, Caller};
use tamandua_ledger::modules::Label;
use tamandua_primitives::{Signature, codec};
use tamandua_store::{Batch, Direction, Step, Store};

use super::Issuer;
use crate::Error;
use crate::folder::open_store;
use crate::refusal::Refusal;
use crate::service::{blocking, parse};

const CLIENTS: u8 = b'c';
const FORMAT: u8 = 1;
/// A change from further ahead would hold off every later one until its time.
const MAX_AHEAD_MS: u64 = 60_000;

/// The last change to one client.
#[derive(Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Standing {
    time_ms: u64,
    pub(super) is_enrolled: bool,
}

impl Standing {
    /// Of two changes at one time, the revocation wins.
    fn outranks(self, other: Self) -> bool {
        (self.time_ms, !self.is_enrolled) > (other.time_ms, !other.is_enrolled)
    }

    fn decode(value: &[u8]) -> Result<Self, Error> {
        match codec::decode(value, 16) {
            Ok((FORMAT, standing)) => Ok(standing),
            _ => Err(Error::bad_row("a client")),
        }
    }
}

fn key(name: &Label, client: &[u8]) -> Vec<u8> {
    [&codec::encode(&(CLIENTS, name)), client].concat()
}

pub(super) fn standing(store: &dyn Store, name: &Label, client: &str) -> Result<Option<Standing>, Error> {
    store.get(&key(name, client.as_bytes()))?.map(|value| Standing::decode(&value)).transpose()
}

pub(crate) fn list(store: &dyn Store, name: &Label) -> Result<Vec<(String, Standing)>, Error> {
    // No UTF-8 text has the byte 0xff.
    let (first, beyond, mut clients) = (key(name, &[]), key(name, &[0xff]), Vec::new());
    store.scan(
        (Bound::Included(&first), Bound::Excluded(&beyond)),
        Direction::Forward,
        &mut |key, value| {
            let client = String::from_utf8_lossy(&key[first.len()..]).into_owned();
            clients.push(Standing::decode(value).map(|standing| (client, standing)));
            Step::Next
        },
    )?;
    clients.into_iter().collect()
}

/// Stores each change that is not outranked by the one in force, and tells how many were.
pub(crate) fn merge(store: &dyn Store, name: &Label, changes: &[(String, Standing)]) -> Result<usize, Error> {
    let mut writes = Batch::default();
    for (client, new) in changes {
        if !standing(store, name, client)?.is_some_and(|old| old.outranks(*new)) {
            writes.put(key(name, client.as_bytes()), codec::encode(&(FORMAT, new)));
        }
    }
    let outranked = changes.len() - writes.len();
    store.write(writes)?;
    Ok(outranked)
}

/// Enrols `clients` in the store of an issuer that is not running. It undoes no change that an owner has made.
pub fn enrol(store: &std::path::Path, name: &Label, clients: &[ClientId]) -> Result<(), Error> {
    let first = |client: &ClientId| (client.to_string(), Standing { time_ms: 0, is_enrolled: true });
    merge(&open_store(store)?, name, &clients.iter().map(first).collect::<Vec<_>>()).map(drop)
}

pub(super) async fn handle(
    State(issuer): State<Arc<Issuer>>,
    Path(name): Path<String>,
    caller: Caller,
    body: Bytes,
) -> Result<Json<Value>, ApiError> {
    let work = async {
        issuer.shared.admit(caller)?;
        let (served, issuer) = (issuer.tenants.get(&issuer.shared, &name).await?, issuer.clone());
        blocking(move || apply(&issuer, &served.profile, &parse(&body)?)).await
    };
    issuer.shared.answer("roster", work).await
}

fn apply(issuer: &Issuer, profile: &Profile, change: &RosterChange) -> Result<Value, Refusal> {
    if change.clients.len() > MAX_BATCH {
        return Err(Refusal::BadRequest(format!("a change names at most {MAX_BATCH} clients")));
    }
    if !profile
        .settings
        .owner
        .0
        .verify(&change.digest(profile.chain, &profile.name).0, &Signature(change.signature.0))
    {
        return Err(Refusal::Unauthorized("the change is not signed by the tenant's owner"));
    }
    if change.time_ms > SystemClock.now_ms().saturating_add(MAX_AHEAD_MS) {
        return Err(Refusal::StaleChange);
    }
    let standing = Standing { time_ms: change.time_ms, is_enrolled: change.enrolled };
    let changes: Vec<_> = change.clients.iter().map(|client| (client.to_string(), standing)).collect();
    let _turn = issuer.roster.lock();
    match merge(&issuer.shared.store, &profile.name, &changes).map_err(Refusal::internal)? {
        0 => Ok(json!({ "clients": changes.len() })),
        _ => Err(Refusal::StaleChange),
    }
}
