//! The server of `/status`, `/health` and `/metrics`, for a node's operator.

use std::{net::SocketAddr, time::Duration};

use axum::{Json, Router, extract::State, http::StatusCode, routing::get};
use prometheus::{IntGauge, Registry, TextEncoder};
use tamandua_http::{Config, Limits, Server};
use tamandua_ledger::PROTOCOL_VERSION;
use tamandua_primitives::PublicKey;
use tamandua_replica::Replica;

use crate::observed::Shared;
use crate::{NodeError, Status, now_ms};

const MAX_CONNECTIONS: usize = 32;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
struct Watched {
    replica: Replica,
    own_key: Option<PublicKey>,
    observed: Shared,
    started_ms: u64,
}

impl Watched {
    fn status(&self) -> Status {
        Status::of(&self.replica, self.own_key, &self.observed.lock())
    }

    fn gauges(&self) -> prometheus::Result<Registry> {
        let status = self.status();
        let (version, height) = status.upgrade.map_or((0, 0), |upgrade| (upgrade.version, upgrade.height));
        let common = [
            ("healthy", "1 if it has a recent block, and signs if it should", status.healthy.into()),
            ("start_time_seconds", "When this process started", self.started_ms / 1000),
            ("peers", "Consensus peers; 0 if CometBFT does not answer", status.peers.unwrap_or(0) as u64),
            ("build_protocol_version", "The latest protocol version in this build", PROTOCOL_VERSION.into()),
            ("protocol_version", "The protocol version of the latest block", status.protocol_version.into()),
            ("upgrade_protocol_version", "The version of the pending upgrade, or 0", version.into()),
            ("upgrade_height", "The height of the pending upgrade, or 0", height),
            ("total_power", "The power of all validators", status.total_power),
            ("silent_power", "The power of those that have missed 20 blocks in a row", status.silent_power),
            (
                "double_signers",
                "Validators in the set that it has seen sign twice",
                status.double_signers.len() as u64,
            ),
        ];
        let own = status.signing.map(|signing| {
            [
                ("validator_in_set", "1 if its key is in the set", signing.in_set.into()),
                ("validator_power", "Its power", signing.power),
                (
                    "validator_missed_blocks",
                    "How many of the last 100 blocks lack its vote",
                    signing.missed_blocks.into(),
                ),
                (
                    "validator_missed_in_a_row",
                    "How many of the latest blocks all lack it",
                    signing.missed_in_a_row,
                ),
            ]
        });
        let registry = Registry::new();
        for (name, help, value) in common.into_iter().chain(own.into_iter().flatten()) {
            let gauge = IntGauge::new(format!("tamandua_{name}"), help)?;
            gauge.set(value.try_into().unwrap_or(i64::MAX));
            registry.register(Box::new(gauge))?;
        }
        Ok(registry)
    }
}

/// A node's status server, which ends when this is dropped.
pub struct Monitor {
    _server: Server,
}

impl Monitor {
    /// Starts it on `address`, for a replica that has no CometBFT.
    pub fn embedded(address: SocketAddr, replica: Replica) -> Result<Self, NodeError> {
        let observed = Shared::default();
        observed.lock().peers = Some(0);
        Self::start(address, replica, None, observed)
    }

    pub(crate) fn start(
        address: SocketAddr,
        replica: Replica,
        own_key: Option<PublicKey>,
        observed: Shared,
    ) -> Result<Self, NodeError> {
        let node = Watched { replica, own_key, observed, started_ms: now_ms() };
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
    let text = node.gauges().and_then(|gauges| {
        TextEncoder::new().encode_to_string(&[node.replica.metrics().gather(), gauges.gather()].concat())
    });
    text.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
