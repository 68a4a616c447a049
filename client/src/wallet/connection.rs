//! Which chain a wallet follows, through whom, and from which header.

use std::io::ErrorKind;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tamandua_ledger::{Chain, Genesis};
use tamandua_primitives::Hash;

use super::{WalletError, stored};
use crate::light::{LightBlock, LightClient, Options, Trust};
use crate::protocol::{Multiaddr, Remote, Transport, ValidatorLink};
use crate::rpc::Rpc;
use crate::{Client, SystemClock, files};

const FORMAT: u32 = 1;
const CONNECTION: &str = "connection.json";
const TRUST: &str = "trust.json";
const MAX_FILE_BYTES: usize = 1 << 20;
const LOCK: &str = "connection.lock";
const RPC_TIMEOUT: Duration = Duration::from_secs(5);

/// A wallet's settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Connection {
    /// The chain.
    pub chain: Chain,
    /// The archives, in the order that they are tried.
    pub archives: Vec<Multiaddr>,
    /// Validators' RPC addresses.
    pub rpc: Vec<String>,
    /// How long after a verified header its validators are still believed.
    #[serde(with = "humantime_serde")]
    pub trusting_period: Duration,
    /// Whether it never shares a proof with other readers. See [`Client::get`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private_reads: bool,
}

#[derive(Serialize, Deserialize)]
struct SavedTrust {
    chain: Hash,
    trust: Trust,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

impl Trust {
    /// Trust in the first validators of `genesis`.
    pub fn of_genesis(genesis: &Genesis) -> Self {
        Self::genesis(&genesis.chain().id, genesis.summary().time_ms, &genesis.snapshot().rules.powers())
    }
}

impl Connection {
    /// A connection to `chain` through `archives`, with a trusting period of 14 days.
    pub fn new(chain: Chain, archives: Vec<Multiaddr>) -> Self {
        Self {
            chain,
            archives,
            rpc: Vec::new(),
            trusting_period: Options::default().trusting_period,
            private_reads: false,
        }
    }

    /// Reads the connection of the wallet in `dir`, and what it trusts.
    pub fn load(dir: &Path) -> Result<(Self, Trust), WalletError> {
        let connection: Self = read(dir, CONNECTION)?;
        let SavedTrust { chain, trust } = read(dir, TRUST)?;
        // `save` was cut short between its two files.
        if chain != connection.chain.hash {
            return Err(WalletError::NotConnected(dir.to_owned()));
        }
        Ok((connection, trust))
    }

    /// Makes this the connection of the wallet in `dir`. Its keys stay.
    pub fn save(&self, dir: &Path, trust: &Trust) -> Result<(), WalletError> {
        let _lock = stored::lock(&dir.join(LOCK))?;
        write(dir, TRUST, &SavedTrust { chain: self.chain.hash, trust: trust.clone() })?;
        write(dir, CONNECTION, self)
    }

    /// A client that starts from `trust`, on the network and this computer's clock.
    pub fn client(&self, trust: Trust) -> Client {
        let defaults = Options::default();
        let max_header_age = defaults.max_header_age.max(self.chain.params.block_time() * 10);
        let validator = |url: &String| {
            let rpc = Rpc::new(url, RPC_TIMEOUT).inspect_err(|error| tracing::warn!("{error}")).ok()?;
            Some(Arc::new(rpc) as Arc<dyn ValidatorLink>)
        };
        let light = LightClient::new(
            trust,
            Options { trusting_period: self.trusting_period, max_header_age, ..defaults },
        );
        let remote = |address: &Multiaddr| Arc::new(Remote::new(address.clone())) as Arc<dyn Transport>;
        Client::new(
            self.chain.clone(),
            light,
            self.archives.iter().map(remote).collect(),
            Arc::new(SystemClock),
        )
        .with_validators(self.rpc.iter().filter_map(validator).collect())
        .with_private_reads(self.private_reads)
    }
}

/// Saves `trust`, unless another process has saved a newer one or has gone to another chain.
pub(super) fn save_trust(dir: &Path, chain: &Chain, trust: &Trust) -> Result<(), WalletError> {
    let _lock = stored::lock(&dir.join(LOCK))?;
    match read::<SavedTrust>(dir, TRUST) {
        Ok(saved) if saved.chain != chain.hash || saved.trust.height() >= trust.height() => Ok(()),
        _ => write(dir, TRUST, &SavedTrust { chain: chain.hash, trust: trust.clone() }),
    }
}

fn conflict_name(chain: &Chain) -> String {
    format!("conflict-{}.json", stored::tag(chain))
}

/// Where the two headers are kept that stopped the wallet in `dir`.
pub(super) fn conflict_path(dir: &Path, chain: &Chain) -> PathBuf {
    dir.join(conflict_name(chain))
}

pub(super) fn save_conflict(dir: &Path, chain: &Chain, headers: &[LightBlock; 2]) -> Result<(), WalletError> {
    let hashes = headers.each_ref().map(LightBlock::hash);
    let evidence = serde_json::json!({
        "chain": chain.hash, "height": headers[0].height(), "hashes": hashes, "headers": headers
    });
    write(dir, &conflict_name(chain), &evidence)
}

fn write(dir: &Path, name: &str, content: &impl Serialize) -> Result<(), WalletError> {
    let text =
        serde_json::to_string_pretty(&Versioned { format: FORMAT, content }).expect("it has a JSON form");
    Ok(files::write_atomic(dir.join(name), text + "\n")?)
}

fn read<T: DeserializeOwned>(dir: &Path, name: &str) -> Result<T, WalletError> {
    let path = dir.join(name);
    let text = match files::read_text(&path, MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(WalletError::NotConnected(dir.to_owned()));
        }
        text => text?,
    };
    let damaged = |reason| WalletError::Damaged { path: path.clone(), reason };
    let invalid = |error: serde_json::Error| damaged(format!("{error}; run `wallet connect` again"));
    match serde_json::from_str::<Versioned<serde_json::Value>>(&text).map_err(invalid)? {
        Versioned { format: FORMAT, content } => serde_json::from_value(content).map_err(invalid),
        Versioned { format, .. } => Err(damaged(format!("it has format {format}; upgrade Tamandua"))),
    }
}
