//! What the two services share: their start, their threads, and the way of a request.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::{net::SocketAddr, time::Duration};

use axum::{Json, Router, routing::get};
use serde::de::DeserializeOwned;
use tamandua_client::{Client, Head, Wallet};
use tamandua_http::{ApiError, Caller, Limits, RateLimit, Server};
use tamandua_ledger::{Action, Address, Transaction};
use tamandua_primitives::SigningKey;
use tamandua_replica::halt::Halt;
use tamandua_store::RocksStore;

use crate::folder::open_store;
use crate::metrics::Metrics;
use crate::refusal::Refusal;
use crate::{Config, Error, Folder, OPENAPI, Role};

/// Below the server's own limit, whose answer would say that nothing was counted.
const ANSWER_WITHIN: Duration = Duration::from_secs(45);
/// A host may make this many seconds' worth of requests at once.
pub(crate) const BURST_SECONDS: NonZeroU32 = NonZeroU32::new(10).unwrap();

/// What a service is started with.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Where its secrets and its store are.
    pub folder: Folder,
    /// Its settings.
    pub config: Config,
    /// The folder of a connected wallet, through which it reaches the chain.
    pub wallet: PathBuf,
    /// The key of the account in its settings.
    pub key: SigningKey,
}

/// What a service's handlers and threads all have.
pub(crate) struct Shared {
    pub(crate) setup: Setup,
    pub(crate) role: Role,
    pub(crate) block_time: Duration,
    pub(crate) store: RocksStore,
    pub(crate) metrics: Metrics,
    pub(crate) halt: Halt,
    /// The account's balance as it was last read, in base units.
    pub(crate) balance: AtomicU64,
    /// Whether the chain answered the last time that it was asked.
    pub(crate) is_connected: AtomicBool,
    rate: RateLimit,
}

/// A running issuer or collector. Dropping it stops it, which loses nothing: neither does killing it.
pub struct Service {
    // In the order of stopping.
    server: Server,
    _threads: Threads,
}

pub(crate) struct Threads {
    halt: Halt,
    running: Vec<JoinHandle<()>>,
}

impl Service {
    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.server.address()
    }

    /// That address as a URL.
    pub fn url(&self) -> String {
        self.server.url()
    }

    pub(crate) fn start(
        shared: &Arc<Shared>,
        threads: Threads,
        routes: Router,
        body_bytes: usize,
    ) -> Result<Self, Error> {
        let (for_metrics, for_health, Setup { folder, config, .. }) =
            (shared.clone(), shared.clone(), &shared.setup);
        let metrics = async move |caller: Caller| {
            let may_read = caller.is_in(&for_metrics.setup.config.metrics_from);
            may_read
                .then(|| for_metrics.metrics.text())
                .ok_or_else(|| ApiError::not_found("there is no such path"))
        };
        let health = async move || {
            let is_connected = for_health.is_connected.load(Ordering::Relaxed);
            is_connected
                .then_some("ok\n")
                .ok_or(ApiError::from(Refusal::Unavailable("the chain cannot be reached")))
        };
        let routes = routes.route("/metrics", get(metrics)).route("/health", get(health));
        let routes = routes.route("/openapi.yaml", get(async || OPENAPI));
        let is_public = |path: &str| {
            let resource =
                path.strip_prefix("/v1/tenants/").map(|rest| rest.split_once('/').unwrap_or_default().1);
            matches!(
                resource.unwrap_or(path),
                "" | "tokens" | "reports" | "gateway" | "/health" | "/openapi.yaml"
            )
        };
        let limits = Limits { connections: config.connections, body_bytes, is_public, ..Limits::default() };
        let mut http = config.http.clone();
        http.relays.clone_from(&config.relays);
        Ok(Self { server: Server::start(&http, folder.path(), limits, routes)?, _threads: threads })
    }
}

impl Shared {
    pub(crate) fn open(setup: Setup, role: Role) -> Result<(Arc<Self>, Threads), Error> {
        let (halt, rate) = (Halt::default(), setup.config.requests_per_second);
        let shared = Self {
            role,
            block_time: Wallet::open(&setup.wallet)?.client().chain().params.block_time(),
            store: open_store(&setup.folder.store_path(role, Some(&setup.config)))?,
            metrics: Metrics::new(),
            halt: halt.clone(),
            balance: AtomicU64::new(0),
            is_connected: AtomicBool::new(false),
            rate: RateLimit::new(rate, rate.saturating_mul(BURST_SECONDS)),
            setup,
        };
        Ok((Arc::new(shared), Threads { halt, running: Vec::new() }))
    }

    /// Waits for `duration`, and tells whether the service is still running.
    pub(crate) fn pause(&self, duration: Duration) -> bool {
        self.halt.wait_timeout(duration).is_none()
    }

    /// The only use that is made of a caller's address.
    pub(crate) fn admit(&self, caller: Caller) -> Result<(), Refusal> {
        if caller.is_in(&self.setup.config.relays) {
            return Ok(());
        }
        self.rate.admit(caller).map_err(|_| Refusal::RateLimited)
    }

    /// Gives what `work` comes to in the time that it has, and counts the outcome.
    pub(crate) async fn answer<T>(
        &self,
        resource: &'static str,
        work: impl Future<Output = Result<T, Refusal>>,
    ) -> Result<Json<T>, ApiError> {
        let result = tokio::time::timeout(ANSWER_WITHIN, work).await.unwrap_or(Err(Refusal::Undecided));
        let outcome = result.as_ref().map_or_else(|refusal| refusal.kind().1, |_| "ok");
        self.metrics.requests.with_label_values(&[resource, outcome]).inc();
        Ok(Json(result?))
    }
}

impl Setup {
    pub(crate) fn account(&self) -> Address {
        Address(self.key.public_key())
    }

    pub(crate) fn sign(
        &self,
        client: &Client,
        head: &Head,
        actions: Vec<Action>,
    ) -> Result<Transaction, Error> {
        let mut salt = [0; 16];
        getrandom::fill(&mut salt)?;
        let body = client.body(head, self.account(), actions, salt);
        body.sign(client.chain(), &self.key).map_err(|error| Error::Wallet(error.into()))
    }
}

impl Threads {
    /// Starts a thread that ends soon after the service's halt, and is waited for.
    pub(crate) fn spawn(&mut self, name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
        self.running.push(spawn(name, work)?);
        Ok(())
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.halt.raise("the service is stopping".into());
        self.running.drain(..).for_each(|thread| drop(thread.join()));
    }
}

pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>, Error> {
    thread::Builder::new().name(name.into()).spawn(work).map_err(Error::Thread)
}

pub(crate) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    tamandua_http::json(body).map_err(|error| Refusal::BadRequest(error.to_string()))
}

/// Runs cryptography or a store's work off the server's own threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tamandua_http::blocking(move || Ok(work())).await.unwrap_or(Err(Refusal::Internal))
}
