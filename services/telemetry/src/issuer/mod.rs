//! The issuer: DIT's authentication server and credential service (§III-B).
//!
//! It knows who fetches, and sees only blinded tokens then. It later sees each token when a collector asks
//! for its key, but not who shows it, nor with what report.

mod description;
mod keys;
pub(crate) mod redemptions;
pub(crate) mod roster;
mod sweep;
mod tokens;

use std::sync::Arc;

use axum::{Router, routing::get, routing::post};
use parking_lot::Mutex;

use self::keys::Keys;
pub use self::roster::enrol;
use crate::counting::Counting;
use crate::service::Shared;
use crate::tenants::Tenants;
use crate::{Error, Role, Service, Setup};

/// A full change to the roster, with every byte of the longest ids escaped.
const MAX_BODY_BYTES: usize = 512 << 10;

struct Issuer {
    shared: Arc<Shared>,
    tenants: Tenants<Keys>,
    counting: Counting,
    /// Held while the roster is compared and changed.
    roster: Mutex<()>,
}

/// Starts an issuer for every tenant whose master secret is, or comes to be, in the folder.
pub fn start(setup: Setup) -> Result<Service, Error> {
    let (shared, mut threads) = Shared::open(setup, Role::Issuer)?;
    let tenants = Tenants::start(&shared, &mut threads, Keys::load)?;
    let counting = Counting::start(&shared, &mut threads)?;
    sweep::start(&shared, tenants.clone())?;
    let routes = Router::new()
        .route("/v1/tenants/{name}", get(description::handle))
        .route("/v1/tenants/{name}/tokens", post(tokens::handle))
        .route("/v1/tenants/{name}/roster", post(roster::handle))
        .route("/v1/tenants/{name}/redemptions", post(redemptions::handle))
        .with_state(Arc::new(Issuer { shared: shared.clone(), tenants, counting, roster: Mutex::new(()) }));
    Service::start(&shared, threads, routes, MAX_BODY_BYTES)
}
