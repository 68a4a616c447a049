//! A wallet that comes back after its validators have changed.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tamandua_archive::Archive;
use tamandua_client::light::{LightClient, LightError, Options, Trust};
use tamandua_client::protocol::Transport;
use tamandua_client::{Client, ClientError, Clock, Connection, Wallet, WalletError};
use tamandua_replica::Replica;
use tamandua_replica::engine::{Engine, Sequencer};
use tamandua_store::MemoryStore;
use tendermint_abci::Application;
use tendermint_proto::v0_38::{abci::*, crypto};

use crate::network::*;

const TERM_BLOCKS: i64 = 10;
const TRUSTING_PERIOD: Duration = Duration::from_secs(100);

/// The ledger, under a validator that hands all its power to the next key at the end of each term.
#[derive(Clone)]
struct Rotating(Replica);

impl Application for Rotating {
    fn info(&self, request: RequestInfo) -> ResponseInfo {
        self.0.info(request)
    }

    fn init_chain(&self, request: RequestInitChain) -> ResponseInitChain {
        self.0.init_chain(request)
    }

    fn finalize_block(&self, request: RequestFinalizeBlock) -> ResponseFinalizeBlock {
        let (height, mut response) = (request.height, self.0.finalize_block(request));
        let update = |(term, power): (i64, i64)| {
            let sum = crypto::public_key::Sum::Ed25519(key(term as u8).public_key().0.to_vec());
            ValidatorUpdate { pub_key: Some(crypto::PublicKey { sum: Some(sum) }), power }
        };
        if height % TERM_BLOCKS == 0 {
            response.validator_updates =
                [(height / TERM_BLOCKS - 1, 0), (height / TERM_BLOCKS, 1)].map(update).into();
        }
        response
    }

    fn commit(&self) -> ResponseCommit {
        self.0.commit()
    }
}

struct Chain {
    archive: Archive,
    engine: Sequencer,
    now_ms: AtomicU64,
}

impl Chain {
    /// A chain, with a wallet in `dir` that has verified one of its first headers.
    fn with_wallet(dir: &Path) -> Arc<Self> {
        let genesis = genesis("test");
        let (archive, time_ms) =
            (open_archive(Arc::new(MemoryStore::new()), &genesis).unwrap(), genesis.summary().time_ms);
        let engine =
            Sequencer::new("test", time_ms, vec![(key(0), 1)], [Rotating(archive.replica().clone())])
                .unwrap();
        (1..20).for_each(|term| engine.add_key(key(term)));
        let chain = Arc::new(Self { archive, engine, now_ms: AtomicU64::new(time_ms) });
        Connection::new(genesis.chain().clone(), Vec::new()).save(dir, &Trust::of_genesis(&genesis)).unwrap();
        chain.sleep(Duration::from_secs(3));
        chain.open(dir).head().unwrap();
        chain
    }

    fn open(self: &Arc<Self>, dir: &Path) -> Wallet {
        let (connection, trust) = Connection::load(dir).unwrap();
        let light =
            LightClient::new(trust, Options { trusting_period: TRUSTING_PERIOD, ..Options::default() });
        Wallet::with_client(dir, Client::new(connection.chain, light, vec![self.clone()], self.clone()))
            .unwrap()
    }
}

impl Clock for Chain {
    fn now_ms(&self) -> u64 {
        self.now_ms.load(Ordering::Relaxed)
    }

    fn sleep(&self, duration: Duration) {
        for _ in 0..duration.as_secs() {
            self.engine.produce_block(self.now_ms.fetch_add(1000, Ordering::Relaxed) + 1000).unwrap();
        }
    }
}

impl Transport for Chain {
    fn name(&self) -> String {
        "archive".into()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        Ok(self.archive.answer(&self.engine, request))
    }
}

#[test]
fn wallet_that_was_offline_across_validator_changes_catches_up() {
    let dir = tempfile::tempdir().unwrap();
    let chain = Chain::with_wallet(dir.path());
    // Together the two absences are longer than the trusting period, so the first must have renewed its trust.
    for (height, term) in [(73, 7), (143, 14)] {
        chain.sleep(Duration::from_secs(70));
        let mut wallet = chain.open(dir.path());
        let head = wallet.head().unwrap();
        assert_eq!(wallet.client().balance(&head, head.height(), &address(1)).unwrap().value, Some(START));
        let trusted = Connection::load(dir.path()).unwrap().1.block().unwrap().clone();
        assert_eq!(
            (trusted.height(), trusted.validators().members()),
            (height, vec![(key(term).public_key(), 1)])
        );
    }
}

#[test]
fn program_that_only_reads_through_the_wallets_client_keeps_its_trust_fresh() {
    let dir = tempfile::tempdir().unwrap();
    let chain = Chain::with_wallet(dir.path());
    for height in [73, 143] {
        chain.sleep(Duration::from_secs(70));
        assert_eq!(chain.open(dir.path()).client().head().unwrap().header().height(), height);
        assert_eq!(Connection::load(dir.path()).unwrap().1.height(), height);
    }
}

#[test]
fn wallet_that_was_offline_past_its_trusting_period_refuses_until_it_is_given_a_header() {
    let dir = tempfile::tempdir().unwrap();
    let chain = Chain::with_wallet(dir.path());
    chain.sleep(TRUSTING_PERIOD + Duration::from_secs(1));
    let Err(WalletError::Client(ClientError::Trust(error))) = chain.open(dir.path()).head() else { panic!() };
    assert!(matches!(*error, LightError::Expired { height: 3, .. }) && error.to_string().contains("--trust"));

    let (connection, trust) = Connection::load(dir.path()).unwrap();
    assert_eq!(trust.height(), 3);
    let pin = Trust::pinned("test", 90, chain.engine.light_block(Some(90)).unwrap().hash());
    connection.save(dir.path(), &pin).unwrap();
    assert_eq!(chain.open(dir.path()).head().unwrap().header().height(), 104);
}

#[test]
fn id_that_differs_from_a_landed_one_only_at_its_end_is_proved_absent() {
    use tamandua_protocol::{Request, Response};
    let network = Network::new();
    let landed = network.land(1, transfer(2, 1));
    let (mut id, height) = (landed.receipt.id, landed.height);
    id.0.0[31] ^= 1;
    let reply = network.ask(Request::Fate { head: height, id, first: height, last: height });
    assert!(matches!(reply, Ok(Response::Absent(_))), "{reply:?}");
}
