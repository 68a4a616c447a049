//! A node's start, in two steps. Between them its role opens the replica.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tamandua_arithmetic::Backend;
use tamandua_cometbft::rpc::Rpc;
use tamandua_http::Gate;
use tamandua_ledger::Genesis;

use crate::pruning::Pruning;
use crate::{Config, Home, HomeLock, Join, Monitor, Node, NodeError};
use crate::{RPC_TIMEOUT, listen, peers, read_genesis};
use tamandua_cometbft::{Keys, Settings};
use tamandua_os::process::Child;
use tamandua_replica::abci::server::Server;
use tamandua_replica::engine::CometEngine;
use tamandua_replica::{Replica, ReplicaError, Role};
use tamandua_store::RocksStore;

/// Above what the bounds on connections and on RocksDB's files add up to.
const OPEN_FILES: u64 = 8192;
/// Four full blocks. More would only make witnesses stale.
const MEMPOOL_BYTES: usize = 32 << 20;
const MEMPOOL_ITEMS: usize = 5000;

/// A node that has its home, its ports and its store, but has not started.
pub struct Prepared {
    /// The chain's genesis.
    pub genesis: Genesis,
    /// The node's store.
    pub store: Arc<RocksStore>,
    /// Its settings.
    pub config: Config,
    home: Home,
    binary: PathBuf,
    archives: Vec<Rpc>,
    lock: HomeLock,
}

impl Prepared {
    /// Takes all that the node needs, and sees that the ports of its role's own `settings` are free too. The
    /// store comes last and is checked before it is opened for writing, so that a refusal alters nothing.
    pub fn new(
        home: &Home,
        config: Config,
        role: Role,
        settings: &[(&'static str, SocketAddr)],
    ) -> Result<Self, NodeError> {
        let lock = home.lock()?;
        let genesis = read_genesis(&home.path().join(&config.genesis))?;
        let others = [("http", config.http), ("p2p", config.p2p), ("rpc", config.rpc)];
        let others = others.into_iter().chain(settings.iter().copied());
        drop(others.map(|(setting, address)| listen(setting, address)).collect::<Result<Vec<_>, _>>()?);
        let archives = config.archives.iter().filter(|_| role == Role::Validator);
        let archives = archives.map(|url| Rpc::new(url, RPC_TIMEOUT)).collect::<Result<_, _>>()?;
        comet_settings(&config, &genesis, [config.rpc; 2], "").check()?;
        let named = config.cometbft.as_ref().map(|path| home.path().join(path));
        let binary = tamandua_cometbft::locate(named.as_deref(), &tamandua_cometbft::default_cache_dir())?;
        if RocksStore::exists(&home.store()) {
            let ledger =
                tamandua_replica::inspect(&RocksStore::open_read_only(home.store())?, &genesis, role)?;
            ledger.map_or(Ok(()), |ledger| ledger.check_version()).map_err(ReplicaError::from)?;
        }
        raise_open_file_limit();
        let store = Arc::new(RocksStore::open(home.store(), config.store_cache_mb.saturating_mul(1 << 20))?);
        Ok(Self { genesis, store, config, home: home.clone(), binary, archives, lock })
    }

    /// Starts CometBFT over `replica`. `launcher` is a binary with the [`tether`](tamandua_os::process::tether) command.
    pub fn start(self, replica: Replica, launcher: &Path) -> Result<Node, NodeError> {
        // Now, so that the first block with a payment does not wait for the tables.
        self.genesis.chain().params.scheme().prepare();
        replica.serve_snapshots(self.config.snapshot_interval);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(NodeError::Server)?;
        let abci =
            Server::start(listener, replica.clone(), replica.halt().clone()).map_err(NodeError::Server)?;
        let gate = Gate::start(listen_as_go(self.config.rpc)?, self.config.rpc_mb_per_second)?;
        let comet_home = self.home.cometbft();
        let keys = Keys::ensure(&comet_home)?;
        comet_settings(&self.config, &self.genesis, [abci.address(), gate.inner()], &keys.node_id)
            .write(&comet_home)?;
        let comet = Child::spawn(&tamandua_cometbft::launch(launcher, &self.binary, &comet_home))?;

        let rpc = Rpc::new(&gate.inner().to_string(), RPC_TIMEOUT)?;
        let monitor = Monitor::start(self.config.http, replica.clone(), Some(rpc.clone()))?;
        let pruning = Pruning::start(replica.clone(), self.config.retain_blocks, self.archives, &comet_home);
        let servers = (gate, abci, monitor, pruning.map_err(NodeError::Server)?);
        let tip = replica.tip();
        let (chain, height, arithmetic) =
            (&replica.chain().id, tip.summary.height(), Backend::chosen().name());
        tracing::info!(%chain, %height, cometbft = comet.pid(), %arithmetic, "started");
        let engine = Arc::new(CometEngine::new(rpc));
        Ok(Node {
            comet,
            _servers: servers,
            engine,
            replica,
            store: self.store,
            home: self.home,
            _lock: self.lock,
        })
    }
}

fn comet_settings(
    config: &Config,
    genesis: &Genesis,
    [abci_address, rpc_address]: [SocketAddr; 2],
    node_id: &str,
) -> Settings {
    Settings {
        chain_id: genesis.chain().id.clone(),
        genesis_time_ms: genesis.summary().time_ms,
        validators: genesis.snapshot().rules.powers(),
        app_hash: genesis.app_hash(),
        block_time: genesis.chain().params.block_time(),
        p2p_address: config.p2p,
        rpc_address,
        abci_address,
        external_address: config.external_address.clone(),
        persistent_peers: peers::to_dial(&config.peers, genesis.peers(), node_id),
        moniker: config.name.clone(),
        one_host: config.private_network,
        mempool_size: MEMPOOL_ITEMS,
        mempool_bytes: MEMPOOL_BYTES,
        state_sync: config.join.as_ref().map(Join::state_sync),
    }
}

/// CometBFT takes `0.0.0.0` to mean IPv6 too, where the host has that, and the gate stands in for it.
fn listen_as_go(rpc: SocketAddr) -> Result<TcpListener, NodeError> {
    let both = rpc.ip().is_unspecified().then(|| TcpListener::bind((Ipv6Addr::UNSPECIFIED, rpc.port())));
    both.and_then(Result::ok).map_or_else(|| listen("rpc", rpc), Ok)
}

/// As far as the system allows without privileges.
fn raise_open_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(OPEN_FILES, |maximum| maximum.min(OPEN_FILES));
    if limit.current.is_some_and(|current| current < wanted) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }).ok();
    }
}
