//! What a node says of itself, as JSON and as gauges.

use std::{io, net::SocketAddr, time::Duration};

use prometheus::{IntGauge, Registry};
use serde::{Deserialize, Serialize};
use tamandua_ledger::PROTOCOL_VERSION;
use tamandua_primitives::Hash;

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
    /// When that block was made, in milliseconds since 1970.
    pub block_time_ms: u64,
    /// How long ago that was.
    pub block_age_ms: u64,
    /// The number of consensus peers, if CometBFT answered.
    pub peers: Option<usize>,
    /// The protocol version that executed that block. A node of release 1 does not say.
    #[serde(default = "first_version")]
    pub protocol_version: u32,
    /// The upgrade that has been voted for, until its height comes.
    pub upgrade: Option<PendingUpgrade>,
    /// Whether it is an archive that is still fetching its state, and so serves no wallet.
    pub lacks_state: bool,
    /// Whether CometBFT answered, there is a recent block, and no state is lacking.
    pub healthy: bool,
}

fn first_version() -> u32 {
    1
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

    /// Whether the chain is at an earlier protocol version than this build, with no vote passed to move it on.
    pub fn is_behind(&self) -> bool {
        self.protocol_version < PROTOCOL_VERSION && self.upgrade.is_none()
    }

    /// The same facts for Prometheus.
    pub(crate) fn gauges(&self) -> prometheus::Result<Registry> {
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
            (
                "tamandua_protocol_version",
                "The protocol version of the latest block",
                self.protocol_version.into(),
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
