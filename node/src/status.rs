//! What a node says of itself.

use std::{io, net::SocketAddr, time::Duration};

use serde::{Deserialize, Serialize};
use tamandua_ledger::{Chain, PROTOCOL_VERSION};
use tamandua_primitives::{Hash, PublicKey};
use tamandua_replica::Replica;

use crate::{now_ms, observed::Observed};

const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
/// A node whose latest block is older than this many block times, and than `MIN_STALL`, is stuck.
const STALL_BLOCKS: u32 = 10;
const MIN_STALL: Duration = Duration::from_secs(10);
/// A validator that has missed this many blocks in a row is not signing.
const SILENT_BLOCKS: u64 = 20;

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
    /// Whether CometBFT answered and has caught up, there is a recent block, no state is lacking, and it signs if it should.
    pub healthy: bool,
    /// How far it is, while it joins from a snapshot.
    pub joining: Option<String>,
    /// Its part in consensus, if it was started as a validator.
    pub signing: Option<Signing>,
    /// The power of the whole set.
    #[serde(default)]
    pub total_power: u64,
    /// The part of that whose validators are not signing.
    #[serde(default)]
    pub silent_power: u64,
    /// The validators that it has seen sign twice, while they are in the set.
    #[serde(default)]
    pub double_signers: Vec<PublicKey>,
}

/// A validator's part in consensus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signing {
    /// Its key.
    pub consensus_key: PublicKey,
    /// Whether that is in the set.
    pub in_set: bool,
    /// Its power there, or 0.
    pub power: u64,
    /// How many of the last 100 blocks lack its vote, of those since it started.
    pub missed_blocks: u32,
    /// How many of the latest all lack it.
    pub missed_in_a_row: u64,
}

impl Signing {
    /// Whether it should sign, and has stopped.
    pub fn is_silent(&self) -> bool {
        self.in_set && self.missed_in_a_row >= SILENT_BLOCKS
    }

    fn of(replica: &Replica, members: &[(PublicKey, u64)], consensus_key: PublicKey) -> Self {
        let power = members.iter().find(|(key, _)| *key == consensus_key).map_or(0, |&(_, power)| power);
        let absences = replica.absences(&consensus_key);
        let (missed_blocks, missed_in_a_row) = (absences.of_last_100(), absences.in_a_row);
        Self { consensus_key, in_set: power > 0, power, missed_blocks, missed_in_a_row }
    }
}

/// Whether a latest block of that time means that blocks are coming.
pub(crate) fn is_recent(chain: &Chain, time_ms: u64) -> bool {
    Duration::from_millis(now_ms().saturating_sub(time_ms))
        <= MIN_STALL.max(chain.params.block_time() * STALL_BLOCKS)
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
    pub(crate) fn of(replica: &Replica, own_key: Option<PublicKey>, observed: &Observed) -> Self {
        let (tip, rules, lacks_state) = (replica.tip(), replica.rules().ok(), replica.lacks_state());
        let members = rules.as_ref().map(|rules| rules.powers()).unwrap_or_default();
        let signing = own_key.map(|key| Signing::of(replica, &members, key));
        let silent = members.iter().filter(|(key, _)| replica.absences(key).in_a_row >= SILENT_BLOCKS);
        let has_blocks = tip.summary.height().0 > 0 && is_recent(replica.chain(), tip.summary.time_ms);
        let is_working = observed.peers.is_some()
            && !observed.is_catching_up
            && rules.is_some()
            && has_blocks
            && !lacks_state;
        let upgrade = rules.and_then(|rules| rules.upgrade);
        Self {
            chain_id: replica.chain().id.clone(),
            height: tip.summary.height().0,
            app_hash: tip.app_hash,
            block_time_ms: tip.summary.time_ms,
            block_age_ms: now_ms().saturating_sub(tip.summary.time_ms),
            peers: observed.peers,
            protocol_version: tip.summary.version,
            upgrade: upgrade
                .map(|upgrade| PendingUpgrade { version: upgrade.version, height: upgrade.height.0 }),
            lacks_state,
            healthy: is_working && !signing.is_some_and(|signing| signing.is_silent()),
            joining: observed.joining.clone(),
            signing,
            total_power: members.iter().map(|(_, power)| power).sum(),
            silent_power: silent.map(|(_, power)| power).sum(),
            double_signers: members
                .iter()
                .map(|&(key, _)| key)
                .filter(|key| observed.accused.contains(key))
                .collect(),
        }
    }

    /// Asks the node whose `http` setting is `address`.
    pub fn fetch(address: SocketAddr) -> io::Result<Self> {
        let config =
            ureq::config::Config::builder().proxy(None).max_redirects(0).timeout_global(Some(FETCH_TIMEOUT));
        let url = format!("http://{}/status", super::reachable(address));
        let mut response = config.build().new_agent().get(url).call().map_err(ureq::Error::into_io)?;
        let body =
            response.body_mut().with_config().limit(1 << 20).read_to_vec().map_err(ureq::Error::into_io)?;
        Ok(serde_json::from_slice(&body)?)
    }

    /// Whether the chain is at an earlier protocol version than this build, with no vote passed to move it on.
    pub fn is_behind(&self) -> bool {
        self.protocol_version < PROTOCOL_VERSION && self.upgrade.is_none()
    }
}
