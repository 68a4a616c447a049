//! `/status`, `/health` and `/metrics`: what a node says of itself, for its operator.

use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{io, thread};

use axum::{Json, Router, extract::State, http::StatusCode, routing::get};
use parking_lot::Mutex;
use prometheus::{IntGauge, Registry, TextEncoder};
use serde::{Deserialize, Serialize};
use tamandua_client::rpc::Rpc;
use tamandua_http::{Config, Limits, Server};
use tamandua_ledger::PROTOCOL_VERSION;
use tamandua_primitives::Hash;

use super::NodeError;
use crate::Replica;

/// A node whose latest block is older than this many block times, and than `MIN_STALL`, is stuck.
const STALL_BLOCKS: u32 = 10;
const MIN_STALL: Duration = Duration::from_secs(10);
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_CONNECTIONS: usize = 32;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const PEERS_REFRESH: Duration = Duration::from_secs(1);
const PEERS_RETRY: Duration = Duration::from_millis(100);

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
    /// When that block was made, in milliseconds since 1970.
    pub block_time_ms: u64,
    /// How long ago that was.
    pub block_age_ms: u64,
    /// The number of consensus peers, if CometBFT answered.
    pub peers: Option<usize>,
    /// The upgrade that has been voted for, until its height comes.
    pub upgrade: Option<PendingUpgrade>,
    /// Whether CometBFT answered, and there is a recent block.
    pub healthy: bool,
}

/// A protocol version, and the first height that needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PendingUpgrade {
    /// The version.
    pub version: u32,
    /// The height.
    pub height: u64,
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

    /// The same facts for Prometheus.
    fn gauges(&self) -> prometheus::Result<Registry> {
        let (version, height) = self.upgrade.map_or((0, 0), |upgrade| (upgrade.version, upgrade.height));
        let registry = Registry::new();
        for (name, help, value) in [
            ("tamandua_healthy", "1 if CometBFT answers and the latest block is recent", self.healthy.into()),
            (
                "tamandua_peers",
                "Consensus peers; 0 if CometBFT does not answer",
                self.peers.unwrap_or(0) as u64,
            ),
            (
                "tamandua_build_protocol_version",
                "The latest protocol version in this build",
                PROTOCOL_VERSION.into(),
            ),
            ("tamandua_upgrade_protocol_version", "The version of the pending upgrade, or 0", version.into()),
            ("tamandua_upgrade_height", "The height of the pending upgrade, or 0", height),
        ] {
            let gauge = IntGauge::new(name, help)?;
            gauge.set(value.try_into().unwrap_or(i64::MAX));
            registry.register(Box::new(gauge))?;
        }
        Ok(registry)
    }
}

#[derive(Clone)]
struct Watched {
    replica: Replica,
    /// Kept fresh in the background, so that no number of requests makes work for CometBFT.
    peers: Arc<Mutex<Option<usize>>>,
}

impl Watched {
    fn status(&self) -> Status {
        let (tip, chain, peers) = (self.replica.tip(), self.replica.chain(), *self.peers.lock());
        let made = UNIX_EPOCH + Duration::from_millis(tip.summary.time_ms);
        let age = SystemTime::now().duration_since(made).unwrap_or_default();
        let is_recent =
            tip.summary.height().0 > 0 && age <= MIN_STALL.max(chain.params.block_time() * STALL_BLOCKS);
        let rules = self.replica.rules().ok();
        let upgrade = rules.as_ref().and_then(|rules| rules.upgrade);
        Status {
            chain_id: chain.id.clone(),
            height: tip.summary.height().0,
            app_hash: tip.app_hash,
            block_time_ms: tip.summary.time_ms,
            block_age_ms: age.as_millis() as u64,
            peers,
            upgrade: upgrade
                .map(|upgrade| PendingUpgrade { version: upgrade.version, height: upgrade.height.0 }),
            healthy: peers.is_some() && rules.is_some() && is_recent,
        }
    }
}

/// Keeps `peers` fresh for as long as anyone reads it.
fn count_peers(peers: &Weak<Mutex<Option<usize>>>, rpc: &Rpc) {
    loop {
        let count = rpc.peers().ok().map(|peers| peers.len());
        let Some(peers) = peers.upgrade() else { return };
        *peers.lock() = count;
        thread::sleep(if count.is_some() { PEERS_REFRESH } else { PEERS_RETRY });
    }
}

/// A node's status server, which ends when this is dropped.
pub struct Monitor {
    _server: Server,
}

impl Monitor {
    /// Starts it on `address`. `rpc` is that of the node's CometBFT, if it has one.
    pub fn start(address: SocketAddr, replica: Replica, rpc: Option<Rpc>) -> Result<Self, NodeError> {
        let node = Watched { replica, peers: Arc::new(Mutex::new(rpc.is_none().then_some(0))) };
        if let Some(rpc) = rpc {
            let peers = Arc::downgrade(&node.peers);
            // Never joined, since it may be waiting for a CometBFT that hangs.
            let counting =
                thread::Builder::new().name("peers".into()).spawn(move || count_peers(&peers, &rpc));
            counting.map_err(NodeError::Server)?;
        }
        let routes = Router::new()
            .route("/status", get(async |State(node): State<Watched>| Json(node.status())))
            .route("/health", get(health))
            .route("/metrics", get(metrics))
            .with_state(node);
        let limits = Limits {
            connections: MAX_CONNECTIONS,
            body_bytes: 0,
            read_timeout: REQUEST_TIMEOUT,
            answer_timeout: REQUEST_TIMEOUT,
            ..Limits::default()
        };
        Ok(Self { _server: Server::start(&Config::new(address), ".".as_ref(), limits, routes)? })
    }
}

async fn health(State(node): State<Watched>) -> (StatusCode, Json<Status>) {
    let status = node.status();
    (if status.healthy { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(status))
}

async fn metrics(State(node): State<Watched>) -> Result<String, StatusCode> {
    let text = node.status().gauges().and_then(|gauges| {
        TextEncoder::new().encode_to_string(&[node.replica.metrics().gather(), gauges.gather()].concat())
    });
    text.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
