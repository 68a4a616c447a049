//! A node's start, in two steps. Between them its role opens the replica.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tamandua_arithmetic::Backend;
use tamandua_cometbft::rpc::Rpc;
use tamandua_http::Gate;
use tamandua_ledger::{Genesis, Height};

use crate::catch_up::{self, CatchUp};
use crate::listener::Listener;
use crate::observed::Shared;
use crate::pruning::Pruning;
use crate::watcher::Watcher;
use crate::{Config, Home, HomeLock, Join, Monitor, Node, NodeError};
use crate::{RPC_TIMEOUT, listen, peers, read_genesis, signer};
use tamandua_cometbft::{Keys, Settings, Signer};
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
    role: Role,
    keys: Keys,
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
        if home.restoring().exists() {
            return Err(NodeError::HalfRestored(home.path().to_owned()));
        }
        let genesis = read_genesis(&home.path().join(&config.genesis))?;
        let others = [("http", config.http), ("p2p", config.p2p), ("rpc", config.rpc)];
        let others = others.into_iter().chain(settings.iter().copied());
        let others = others.chain(config.signer.map(|signer| ("signer.listen", signer.listen)));
        drop(others.map(|(setting, address)| listen(setting, address)).collect::<Result<Vec<_>, _>>()?);
        let archives = config.archives.iter().filter(|_| role == Role::Validator);
        let archives = archives.map(|url| Rpc::new(url, RPC_TIMEOUT)).collect::<Result<_, _>>()?;
        comet_settings(&config, &genesis, [config.rpc; 2], "").check()?;
        let keys = signer::keys(home, &config, role)?;
        let named = config.cometbft.as_ref().map(|path| home.path().join(path));
        let binary = tamandua_cometbft::locate(named.as_deref(), &tamandua_cometbft::default_cache_dir())?;
        if RocksStore::exists(&home.store()) {
            let ledger =
                tamandua_replica::inspect(&RocksStore::open_read_only(home.store())?, &genesis, role)?;
            ledger.map_or(Ok(()), |ledger| ledger.check_version()).map_err(ReplicaError::from)?;
        }
        raise_open_file_limit();
        let store = Arc::new(RocksStore::open(home.store(), config.store_cache_mb.saturating_mul(1 << 20))?);
        Ok(Self { genesis, store, config, home: home.clone(), role, keys, binary, archives, lock })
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
        let (home, comet_home, own_key) = (&self.home, self.home.cometbft(), self.keys.consensus_key);
        let addresses = [abci.address(), gate.inner()];
        let mut settings = comet_settings(&self.config, &self.genesis, addresses, &self.keys.node_id);
        settings.signer = signer::choose(home, &self.config, &self.genesis, &self.keys);
        let suppliers = catch_up::take_suppliers(home);
        let catch_up = CatchUp::new(suppliers.is_some(), settings.block_time);
        if let Some(suppliers) = suppliers {
            (settings.persistent_peers, settings.network.is_closed) = (suppliers, true);
        }
        settings.write(&comet_home)?;
        replica.limit_pruning(Height(0));

        let (rpc, observed) = (Rpc::new(&gate.inner().to_string(), RPC_TIMEOUT)?, Shared::default());
        let voting_key = Some(own_key).filter(|_| self.role == Role::Validator);
        let monitor = Monitor::start(self.config.http, replica.clone(), voting_key, observed.clone())?;
        let pruning = Pruning::start(
            replica.clone(),
            self.config.retain_blocks,
            rpc.clone(),
            self.archives,
            &comet_home,
        );
        let pruning = pruning.map_err(NodeError::Server)?;
        let watcher = Watcher {
            home: home.clone(),
            chain: replica.chain().clone(),
            rpc: rpc.clone(),
            dialled: settings.persistent_peers,
            catch_up,
            unseen_key: matches!(settings.signer, Signer::Remote(_)).then_some(own_key),
            join: self.config.join,
            stands_in: settings.signer == Signer::StandIn,
        };
        watcher.start(&observed).map_err(NodeError::Server)?;
        let (comet, output) =
            Child::spawn_piped(&tamandua_cometbft::launch(launcher, &self.binary, &comet_home))?;
        let listener =
            Listener { home: home.clone(), replica: replica.clone(), own_key, observed: observed.clone() };
        let servers = (listener.start(output).map_err(NodeError::Server)?, gate, abci, monitor, pruning);
        let tip = replica.tip();
        let (chain, height, arithmetic) =
            (&replica.chain().id, tip.summary.height(), Backend::chosen().name());
        tracing::info!(%chain, %height, cometbft = comet.pid(), %arithmetic, "started");
        let engine = Arc::new(CometEngine::new(rpc));
        Ok(Node {
            comet,
            _servers: servers,
            observed,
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
    let dialled = peers::to_dial(config, genesis.peers(), node_id);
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
        network: peers::network(config, &dialled),
        persistent_peers: dialled,
        moniker: config.name.clone(),
        one_host: config.private_network,
        mempool_size: MEMPOOL_ITEMS,
        mempool_bytes: MEMPOOL_BYTES,
        state_sync: config.join.as_ref().map(Join::state_sync),
        signer: Signer::File,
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
