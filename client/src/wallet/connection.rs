//! Which chain a wallet follows, through whom, and from which header.

use std::{path::Path, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use tamandua_client_core::wallet::settings;
use tamandua_cometbft::rpc::Rpc;
use tamandua_ledger::Chain;

use crate::host::{Native, block};
use crate::light::{LightClient, Options, Trust};
use crate::protocol::{ValidatorLink, race};
use crate::{Client, Multiaddr, SystemClock, WalletError};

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
        block(settings::load(&Native::default(), dir, |connection: &Self| connection.chain.hash))
    }

    /// Makes this the connection of the wallet in `dir`. Its keys stay.
    pub fn save(&self, dir: &Path, trust: &Trust) -> Result<(), WalletError> {
        block(settings::save(&Native::default(), dir, self, self.chain.hash, trust))
    }

    /// A client that starts from `trust`, on the network and this computer's clock.
    pub fn client(&self, trust: Trust) -> Client {
        self.client_in(None, trust)
    }

    /// The same, which notes in the wallet's folder `dir` which archives are silent.
    pub(super) fn client_in(&self, dir: Option<&Path>, trust: Trust) -> Client {
        let validator = |url: &String| {
            let rpc = Rpc::new(url, RPC_TIMEOUT).inspect_err(|error| tracing::warn!("{error}")).ok()?;
            Some(Arc::new(rpc) as Arc<dyn ValidatorLink>)
        };
        let light =
            LightClient::new(trust, Options::for_chain(self.chain.params.block_time(), self.trusting_period));
        Client::new(self.chain.clone(), light, race::links(&self.archives, dir), Arc::new(SystemClock))
            .with_validators(self.rpc.iter().filter_map(validator).collect())
            .with_private_reads(self.private_reads)
    }
}
