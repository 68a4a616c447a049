//! The server of `/status`, `/health` and `/metrics`, for a node's operator.

use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use axum::{Json, Router, extract::State, http::StatusCode, routing::get};
use parking_lot::Mutex;
use prometheus::TextEncoder;
use tamandua_cometbft::rpc::Rpc;
use tamandua_http::{Config, Limits, Server};

use crate::{NodeError, PendingUpgrade, Status};
use tamandua_replica::Replica;

/// A node whose latest block is older than this many block times, and than `MIN_STALL`, is stuck.
const STALL_BLOCKS: u32 = 10;
const MIN_STALL: Duration = Duration::from_secs(10);
const MAX_CONNECTIONS: usize = 32;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const PEERS_REFRESH: Duration = Duration::from_secs(1);
const PEERS_RETRY: Duration = Duration::from_millis(100);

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
        let (rules, lacks_state) = (self.replica.rules().ok(), self.replica.lacks_state());
        let upgrade = rules.as_ref().and_then(|rules| rules.upgrade);
        Status {
            chain_id: chain.id.clone(),
            height: tip.summary.height().0,
            app_hash: tip.app_hash,
            block_time_ms: tip.summary.time_ms,
            block_age_ms: age.as_millis() as u64,
            peers,
            protocol_version: tip.summary.version,
            upgrade: upgrade
                .map(|upgrade| PendingUpgrade { version: upgrade.version, height: upgrade.height.0 }),
            lacks_state,
            healthy: peers.is_some() && rules.is_some() && is_recent && !lacks_state,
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
