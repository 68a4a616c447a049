//! The collector: DIT's anonymous reporting endpoint (§III-C).
//!
//! A caller's address goes to the rate limit and no further. No header is read, and nothing about a request
//! is logged. What is stored is the report's allowed fields, its token's epoch, the day, and any pseudonym.

mod gateway;
mod redeemer;
mod uploads;

use std::collections::BTreeMap;
use std::{sync::Arc, time::Duration};

use axum::{Router, routing::post};
use tamandua_client::modules::telemetry::Profile;
use tamandua_ledger::modules::telemetry::FieldType;
use tamandua_oblivious::Gateway;

use self::redeemer::Redeemer;
use crate::counting::Counting;
use crate::service::Shared;
use crate::tenants::Tenants;
use crate::{Error, Role, Service, Setup, reports};

/// The longest report with every byte escaped, and its token.
pub(crate) const MAX_BODY_BYTES: usize = 32 << 10;

const RETRY: Duration = Duration::from_secs(60);

struct Collector {
    shared: Arc<Shared>,
    tenants: Tenants<Own>,
    counting: Counting,
}

/// What a collector holds of one tenant.
struct Own {
    redeemer: Redeemer,
    gateway: Gateway,
}

impl Own {
    fn load(setup: &Setup, profile: &Profile) -> Result<Self, Error> {
        Ok(Self { redeemer: Redeemer::start(setup, profile)?, gateway: setup.folder.gateway(&profile.name)? })
    }
}

/// Starts a collector for every tenant whose collector's token is, or comes to be, in the folder.
pub fn start(setup: Setup) -> Result<Service, Error> {
    let (shared, mut threads) = Shared::open(setup, Role::Collector)?;
    let tenants = Tenants::start(&shared, &mut threads, Own::load)?;
    let counting = Counting::start(&shared, &mut threads)?;
    let purging = (shared.clone(), tenants.clone());
    threads.spawn("purge", move || purge(&purging.0, &purging.1))?;
    let routes = Router::new()
        .route("/v1/tenants/{name}/reports", post(uploads::handle))
        .route("/v1/tenants/{name}/gateway", post(gateway::handle).get(gateway::keys))
        .with_state(Arc::new(Collector { shared: shared.clone(), tenants, counting }));
    Service::start(&shared, threads, routes, MAX_BODY_BYTES)
}

/// Takes dropped fields out of the stored reports: out of all of them when the settings change, and at each
/// turn of the epoch out of the recent ones, which may have been on their way then.
fn purge(shared: &Shared, tenants: &Tenants<Own>) {
    let mut purged = BTreeMap::new();
    while shared.pause(shared.block_time) {
        for served in tenants.all() {
            let profile = &served.profile;
            let dropped = profile.settings.fields.iter().filter(|field| field.kind == FieldType::Dropped);
            let dropped: Vec<_> = dropped.map(|field| field.name.as_str()).collect();
            let now = (profile.tenant.version, profile.epoch());
            let since = match purged.insert(profile.name.clone(), now) {
                before if dropped.is_empty() || before == Some(now) => continue,
                Some((version, epoch)) if version == now.0 => epoch.saturating_sub(2),
                _ => 0,
            };
            if let Err(error) = reports::purge(shared, &profile.name, since, &dropped) {
                tracing::error!("dropped fields of {} are still stored: {error}", profile.name);
                purged.remove(&profile.name);
                shared.pause(RETRY);
            }
        }
    }
}
