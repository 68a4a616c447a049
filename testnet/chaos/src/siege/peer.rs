//! A node of this process that follows the chain, and passes on to its peers whatever it is given.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::{sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use tamandua_cometbft::{Keys, Settings, rpc::Rpc};
use tamandua_os::process::Child;
use tamandua_replica::{Replica, abci::server::Server};
use tamandua_store::MemoryStore;
use tempfile::TempDir;
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::*;

use crate::cluster::{Cluster, NodeFile, RECOVERY};
use crate::{Args, hosts, wait};

/// Admits every item, and drops it at the next block.
#[derive(Clone)]
struct Careless(Replica);

impl Application for Careless {
    fn info(&self, request: RequestInfo) -> ResponseInfo {
        self.0.info(request)
    }

    fn init_chain(&self, request: RequestInitChain) -> ResponseInitChain {
        self.0.init_chain(request)
    }

    fn check_tx(&self, request: RequestCheckTx) -> ResponseCheckTx {
        ResponseCheckTx { code: (request.r#type() == CheckTxType::Recheck).into(), ..Default::default() }
    }

    fn finalize_block(&self, request: RequestFinalizeBlock) -> ResponseFinalizeBlock {
        self.0.finalize_block(request)
    }

    fn commit(&self) -> ResponseCommit {
        self.0.commit()
    }
}

/// The fields are dropped in the order that cleans up.
pub(super) struct Peer {
    pub(super) rpc: Rpc,
    comet: Mutex<Child>,
    _server: Server,
    _home: TempDir,
}

impl Peer {
    /// Returns once it has caught up, and every node is its peer.
    pub(super) fn start(cluster: &Cluster, args: &Args) -> Result<Self> {
        let (genesis, home) = (&cluster.genesis, tempfile::tempdir()?);
        let replica = Replica::open(Arc::new(MemoryStore::new()), genesis, None)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server = Server::start(listener, Careless(replica.clone()), replica.halt().clone())?;
        let peer = |home| {
            Ok(format!(
                "{}@{}",
                Keys::read(&tamandua_node::Home::cometbft(home))?.node_id,
                NodeFile::read(home)?.node.p2p
            ))
        };
        let own = |port| SocketAddr::from((hosts::OWN, port));
        let settings = Settings {
            chain_id: genesis.chain().id.clone(),
            genesis_time_ms: genesis.summary().time_ms,
            validators: genesis.snapshot().rules.powers(),
            app_hash: genesis.app_hash(),
            block_time: genesis.chain().params.block_time(),
            p2p_address: own(26656),
            rpc_address: own(26657),
            abci_address: server.address(),
            external_address: None,
            persistent_peers: cluster.nodes.iter().map(|node| peer(&node.home)).collect::<Result<_>>()?,
            moniker: "careless".into(),
            one_host: true,
            mempool_size: 2000,
            mempool_bytes: 16 << 20,
            state_sync: None,
            network: Default::default(),
            signer: Default::default(),
        };
        Keys::ensure(home.path())?;
        settings.write(home.path())?;
        let binary = tamandua_cometbft::locate(None, &tamandua_cometbft::default_cache_dir())?;
        let mut launch = tamandua_cometbft::launch(&args.binary, &binary, home.path());
        launch.log = Some(args.out.join("floods/peer.log"));
        let rpc = Rpc::new(&settings.rpc_address.to_string(), Duration::from_secs(10))?;
        let peer = Self { rpc, comet: Mutex::new(Child::spawn(&launch)?), _server: server, _home: home };
        let caught_up = cluster.watch.highest() + 3;
        wait::until("the peer to catch up", RECOVERY, || {
            let is_connected = peer.rpc.peers().is_ok_and(|peers| peers.len() == cluster.nodes.len());
            peer.check().map(|()| is_connected && replica.tip().summary.height().0 >= caught_up)
        })?;
        Ok(peer)
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(self.comet.lock().exited().is_none(), "the peer's CometBFT has ended");
        Ok(())
    }
}
