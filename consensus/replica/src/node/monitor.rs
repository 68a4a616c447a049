//! `/status`, `/health` and `/metrics`: what a node says of itself, for its operator.

use std::net::{SocketAddr, TcpListener};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{io, thread};

use axum::{Json, Router, extract::State, http::StatusCode, routing::get};
use serde::{Deserialize, Serialize};
use tamandua_client::rpc::Rpc;
use tamandua_primitives::Hash;
use tokio::sync::oneshot;

use crate::Replica;

/// A node whose latest block is older than this many block times, and than `MIN_STALL`, is stuck.
const STALL_BLOCKS: u32 = 10;
const MIN_STALL: Duration = Duration::from_secs(10);
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);

/// A node's own word on how it is doing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The chain's name.
    pub chain_id: String,
    /// The latest committed height.
    pub height: u64,
    /// The app hash after it.
    pub app_hash: Hash,
    /// How long ago that block was made.
    pub block_age_ms: u64,
    /// The number of consensus peers, if CometBFT answered.
    pub peers: Option<usize>,
    /// Whether CometBFT answered and the block is recent.
    pub healthy: bool,
}

impl Status {
    /// Asks the node whose `http` setting is `address`.
    pub fn fetch(address: SocketAddr) -> io::Result<Self> {
        let config =
            ureq::config::Config::builder().proxy(None).max_redirects(0).timeout_global(Some(FETCH_TIMEOUT));
        let url = format!("http://{}/status", super::reachable(address));
        let mut response = config.build().new_agent().get(url).call().map_err(ureq::Error::into_io)?;
        let body =
            response.body_mut().with_config().limit(1 << 16).read_to_vec().map_err(ureq::Error::into_io)?;
        Ok(serde_json::from_slice(&body)?)
    }

    async fn of((replica, rpc): (Replica, Rpc)) -> Self {
        let peers = tokio::task::spawn_blocking(move || rpc.peers().ok())
            .await
            .ok()
            .flatten()
            .map(|peers| peers.len());
        let (tip, chain) = (replica.tip(), replica.chain());
        let made = UNIX_EPOCH + Duration::from_millis(tip.summary.time_ms);
        let age = SystemTime::now().duration_since(made).unwrap_or_default();
        Self {
            chain_id: chain.id.clone(),
            height: tip.summary.height().0,
            app_hash: tip.app_hash,
            block_age_ms: age.as_millis() as u64,
            peers,
            healthy: peers.is_some() && age <= MIN_STALL.max(chain.params.block_time() * STALL_BLOCKS),
        }
    }
}

/// The server, which ends when this is dropped.
pub(super) struct Monitor {
    _stop: oneshot::Sender<()>,
}

impl Monitor {
    pub(super) fn start(listener: TcpListener, replica: Replica, rpc: Rpc) -> io::Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().max_blocking_threads(2).enable_all().build()?;
        listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let routes = Router::new()
            .route("/status", get(async |State(node)| Json(Status::of(node).await)))
            .route("/health", get(health))
            .route("/metrics", get(metrics))
            .with_state((replica, rpc));
        let (stop, stopped) = oneshot::channel();
        let serve = async move {
            tokio::select! {
                _ = axum::serve(listener, routes) => {}
                _ = stopped => {}
            }
        };
        thread::Builder::new().name("monitor".into()).spawn(move || runtime.block_on(serve))?;
        Ok(Self { _stop: stop })
    }
}

async fn health(State(node): State<(Replica, Rpc)>) -> (StatusCode, Json<Status>) {
    let status = Status::of(node).await;
    (if status.healthy { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(status))
}

async fn metrics(State((replica, _)): State<(Replica, Rpc)>) -> Result<String, StatusCode> {
    let families = replica.metrics().gather();
    prometheus::TextEncoder::new().encode_to_string(&families).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
