//! The whole archive node.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::{Arc, atomic::AtomicBool};

use libp2p::{Multiaddr, multiaddr::Protocol};
use serde::{Deserialize, Serialize};
use tamandua_client::protocol::{Remote, Transport};
use tamandua_ledger::Genesis;
use tamandua_node::{Ended, Home, Monitor, Prepared};
use tamandua_os::files::{self, FileError};
use tamandua_primitives::SigningKey;
use tamandua_replica::Role;
use tamandua_store::RocksStore;
use zeroize::Zeroizing;

use crate::{Archive, ArchiveError, Embedded, Options, Retention, Service, flat, server, service};

const IDENTITY: &str = "archive.key";
/// The file of scalars in an archive's home. It is derived from the store, so a backup leaves it out.
pub const SCALARS: &str = "scalars.bin";

/// The `[archive]` table of `node.toml`. Paths are relative to the home.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// Where it serves wallets over libp2p.
    pub listen: SocketAddr,
    /// The genesis accounts, or a predecessor's state, which it loads at its first start.
    pub accounts: PathBuf,
    /// Memory for the store's blocks, and for the trees of past heights. It need not grow with the state.
    pub cache_mb: usize,
    /// Which blocks it keeps.
    pub history: Retention,
    /// Other archives. It names them to wallets, and fetches the state from them if it joins from a snapshot.
    pub sources: Vec<Multiaddr>,
    /// Whether its web wallet offers test money. Only a testnet has any.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub test_money: bool,
    /// The HTTP API, the explorer and the web wallet, if it is to serve them.
    pub http: Option<tamandua_http::Config>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::UNSPECIFIED, 26670).into(),
            accounts: "accounts.bin".into(),
            cache_mb: 256,
            history: Retention::All,
            sources: Vec::new(),
            test_money: false,
            http: None,
        }
    }
}

impl Config {
    /// Half of `cache_mb` goes to the store.
    fn store_cache_mb(&self, node: &tamandua_node::Config) -> usize {
        node.store_cache_mb.saturating_add(self.cache_mb / 2)
    }

    fn options(&self, home: &Home) -> Result<Options, FileError> {
        if let Some(warning) = self.history.warning() {
            tracing::warn!("{warning}");
        }
        let scalars = Arc::new(flat::open(&home.path().join(SCALARS))?);
        Ok(Options { scalars, cache_bytes: self.cache_mb.saturating_mul(1 << 19), retention: self.history })
    }
}

/// The address that wallets reach the archive in `home` at. It creates the archive's identity if need be.
pub fn p2p_address(home: &Home, config: &Config) -> Result<Multiaddr, ArchiveError> {
    let peer = service::keypair(&identity(home)?).public().to_peer_id();
    Ok(server::multiaddr(config.listen).with(Protocol::P2p(peer)))
}

/// Runs the archive in `home` until `stop` is set or it cannot go on. `launcher` is as in [`Prepared::start`].
pub fn run(
    home: &Home,
    mut node: tamandua_node::Config,
    config: &Config,
    launcher: &Path,
    stop: &AtomicBool,
) -> Result<Ended, ArchiveError> {
    let http = config.http.iter().map(|http| ("archive.http.listen", http.listen));
    let ports: Vec<_> = http.chain([("listen", config.listen)]).collect();
    node.store_cache_mb = config.store_cache_mb(&node);
    let mut prepared = Prepared::new(home, node, Role::Archive, &ports)?;
    let (store, genesis, options) = (prepared.store.clone(), &prepared.genesis, config.options(home)?);
    let archive = if prepared.config.join.is_some() {
        let remote = |address: &Multiaddr| Arc::new(Remote::new(address.clone())) as Arc<dyn Transport>;
        Archive::joining(store, genesis, options, config.sources.iter().map(remote).collect())?
    } else {
        Archive::from_file(store, genesis, options, &home.path().join(&config.accounts))?
    };
    if archive.has_state() {
        prepared.config.join = None;
    } else if config.sources.is_empty() {
        return Err(ArchiveError::NoSources);
    }
    let mut node = prepared.start(archive.replica().clone(), launcher)?;
    let mut service = Service::start(
        Arc::new(archive.with_peers(&config.sources).with_test_money(config.test_money)),
        node.engine(),
        config.listen,
        &identity(home)?,
    )?;
    tracing::info!(address = %service.address(), "serving wallets");
    if let Some(http) = &config.http {
        let url = service.serve_http(http, home.path())?;
        tracing::info!(%url, "serving the HTTP API, the explorer and the web wallet");
    }
    Ok(node.run(stop)?)
}

/// Opens the archive in `home`, with no engine to drive it.
pub fn open(
    home: &Home,
    node: &tamandua_node::Config,
    config: &Config,
) -> Result<(Archive, Genesis), ArchiveError> {
    let genesis = tamandua_node::read_genesis(&home.path().join(&node.genesis))?;
    let store =
        Arc::new(RocksStore::open(home.store(), config.store_cache_mb(node).saturating_mul(1 << 20))?);
    let accounts = home.path().join(&config.accounts);
    Ok((Archive::from_file(store, &genesis, config.options(home)?, &accounts)?, genesis))
}

/// Runs the chain of the archive in `home` on the embedded sequencer, with no CometBFT. Its genesis must have the
/// one validator of [`Embedded::validator_key`].
pub fn run_embedded(
    home: &Home,
    node: &tamandua_node::Config,
    config: &Config,
) -> Result<Embedded, ArchiveError> {
    let (archive, genesis) = open(home, node, config)?;
    let archive = archive.with_test_money(config.test_money);
    let mut chain = Embedded::start(archive, &genesis, config.listen, &identity(home)?, drop)?;
    chain.monitor = Some(Monitor::embedded(node.http, chain.archive().replica().clone())?);
    config.http.iter().try_for_each(|http| chain.serve_http(http, home.path()).map(drop))?;
    Ok(chain)
}

/// The seed of the libp2p identity, as 32 bytes. Nothing rests on it but a stable address.
fn identity(home: &Home) -> Result<SigningKey, FileError> {
    let (path, mut seed) = (home.path().join(IDENTITY), Zeroizing::new([0; 32]));
    let failed = |reason: String| FileError::new("use the key in", &path, io::Error::other(reason));
    match files::read_limited(&path, seed.len()).map(Zeroizing::new) {
        Ok(bytes) => *seed = bytes[..].try_into().map_err(|_| failed("it is not 32 bytes long".into()))?,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            getrandom::fill(&mut *seed).map_err(|error| failed(error.to_string()))?;
            files::create_secret(&path, &seed[..])?;
        }
        Err(error) => return Err(error),
    }
    Ok(SigningKey::from_seed(&seed))
}
