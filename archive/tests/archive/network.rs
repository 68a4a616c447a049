//! The network that every test here runs on. Time passes only when someone sleeps, and makes blocks as it does.

use std::ops::Bound;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tamandua_archive::{Archive, ArchiveError};
use tamandua_client::light::{LightBlock, LightClient, Options, Trust};
use tamandua_client::protocol::Transport;
use tamandua_client::{Client, Clock, Landed, TxStatus};
use tamandua_dictionary::Value;
use tamandua_ledger::modules::{bank, kv};
use tamandua_ledger::*;
use tamandua_primitives::{Hash, SigningKey, codec};
use tamandua_protocol::{Reply, Request};
use tamandua_replica::Replica;
use tamandua_replica::engine::{Block, Engine, EngineError, Sequencer};
use tamandua_store::{Direction, MemoryStore, Step, Store};

pub(crate) const TAU: u64 = 12;
pub(crate) const FUNDED: u8 = 60;
pub(crate) const START: Amount = Amount(100_000_000);
/// The number of the validator's key, which is its voter too.
pub(crate) const VALIDATOR: u8 = 0;
const BLOCK_MS: u64 = 1000;
const GENESIS_MS: u64 = 1_700_000_000_000;

pub(crate) fn key(number: u8) -> SigningKey {
    SigningKey::from_seed(&[number; 32])
}

pub(crate) fn address(number: u8) -> Address {
    Address(key(number).public_key())
}

pub(crate) fn transfer(to: u8, amount: u64) -> Vec<Action> {
    vec![bank::Action::Transfer { to: address(to), amount: Amount(amount) }.into()]
}

pub(crate) fn transfer_all(to: u8) -> Vec<Action> {
    vec![bank::Action::TransferAll { to: address(to) }.into()]
}

pub(crate) fn name(text: &str) -> kv::Name {
    kv::Name::new(text.as_bytes()).unwrap()
}

pub(crate) fn put(key: &str, value: &str) -> Action {
    kv::Action::Put(name(key), Value::new(value.as_bytes()).unwrap()).into()
}

/// The keys `0..FUNDED`, in the order of their slots.
pub(crate) fn accounts() -> Vec<(Address, Amount)> {
    let mut accounts: Vec<_> = (0..FUNDED).map(|number| (address(number), START)).collect();
    accounts.sort();
    accounts
}

/// Buckets of four, and a tail of two.
pub(crate) fn genesis(chain_id: &str) -> Genesis {
    genesis_with(chain_id, TAU)
}

pub(crate) fn genesis_with(chain_id: &str, tau: u64) -> Genesis {
    let params = ChainParams::new(4, tau, 2, Duration::from_millis(BLOCK_MS)).unwrap();
    let validator =
        Validator { consensus_key: key(VALIDATOR).public_key(), voter: address(VALIDATOR), power: 1 };
    let rules = Rules::new(vec![validator], FeePrice::default()).unwrap();
    Genesis::new(GenesisSpec { chain_id: chain_id.into(), time_ms: GENESIS_MS, params, rules }, accounts())
        .unwrap()
}

pub(crate) fn open_archive(store: Arc<dyn Store>, genesis: &Genesis) -> Result<Archive, ArchiveError> {
    open_archive_with(store, genesis, small_cache())
}

/// Room for a tree or two, so that both ways of getting one are used.
fn small_cache() -> tamandua_archive::Options {
    tamandua_archive::Options::in_memory(8192)
}

pub(crate) fn open_archive_with(
    store: Arc<dyn Store>,
    genesis: &Genesis,
    options: tamandua_archive::Options,
) -> Result<Archive, ArchiveError> {
    Archive::open(store, genesis, options, || Ok(accounts().into_iter().map(Ok)))
}

/// Every row of the history.
pub(crate) fn rows(store: &dyn Store) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut rows = Vec::new();
    let mut visit = |key: &[u8], value: &[u8]| {
        rows.push((key.to_vec(), value.to_vec()));
        Step::Next
    };
    store.scan((Bound::Included(&[0x11]), Bound::Unbounded), Direction::Forward, &mut visit).unwrap();
    rows
}

pub(crate) struct Network {
    pub(crate) genesis: Genesis,
    pub(crate) validator: Replica,
    pub(crate) archive: Arc<Archive>,
    pub(crate) engine: Arc<Sequencer>,
    /// The validator's and the archive's.
    pub(crate) stores: [MemoryStore; 2],
    now_ms: AtomicU64,
    salt: AtomicU64,
}

impl Network {
    /// A network that has made its first block.
    pub(crate) fn new() -> Arc<Self> {
        Self::on(genesis("test"), [MemoryStore::new(), MemoryStore::new()])
    }

    pub(crate) fn on(genesis: Genesis, stores: [MemoryStore; 2]) -> Arc<Self> {
        Self::with(genesis, stores, small_cache())
    }

    pub(crate) fn with(
        genesis: Genesis,
        stores: [MemoryStore; 2],
        options: tamandua_archive::Options,
    ) -> Arc<Self> {
        let validator = Replica::open(Arc::new(stores[0].clone()), &genesis, None).unwrap();
        let archive = Arc::new(open_archive_with(Arc::new(stores[1].clone()), &genesis, options).unwrap());
        let (apps, summary) = ([validator.clone(), archive.replica().clone()], validator.tip().summary);
        let engine = Arc::new(
            Sequencer::new(&genesis.chain().id, GENESIS_MS, vec![(key(VALIDATOR), 1)], apps).unwrap(),
        );
        let (now_ms, salt) = (AtomicU64::new(summary.time_ms), AtomicU64::new(summary.height().0 << 32));
        let network = Arc::new(Self { genesis, validator, archive, engine, stores, now_ms, salt });
        network.block();
        network
    }

    /// Makes a block of what is in the mempool, with no bundling.
    pub(crate) fn block(&self) -> Block {
        self.engine.produce_block(self.now_ms.fetch_add(BLOCK_MS, Ordering::Relaxed) + BLOCK_MS).unwrap()
    }

    pub(crate) fn pass_blocks(&self, blocks: u64) {
        self.sleep(Duration::from_millis(blocks * BLOCK_MS));
    }

    pub(crate) fn height(&self) -> Height {
        self.validator.tip().summary.height()
    }

    pub(crate) fn ask(&self, request: Request) -> Reply {
        let reply = self.archive.answer(&*self.engine, &codec::encode(&(self.genesis.chain().hash, request)));
        codec::decode(&reply, reply.len()).unwrap()
    }

    /// An archive named `name`, whose reply `answer` decides.
    pub(crate) fn archive_that(
        self: &Arc<Self>,
        name: &'static str,
        answer: impl Fn(&Network, Request) -> Reply + Send + Sync + 'static,
    ) -> Arc<dyn Transport> {
        Arc::new(Scripted { name, network: self.clone(), answer: Box::new(answer) })
    }

    pub(crate) fn honest(self: &Arc<Self>) -> Arc<dyn Transport> {
        self.archive_that("honest", Network::ask)
    }

    pub(crate) fn client_of(self: &Arc<Self>, archives: Vec<Arc<dyn Transport>>) -> Client {
        let light = LightClient::new(Trust::of_genesis(&self.genesis), Options::default());
        Client::new(self.genesis.chain().clone(), light, archives, self.clone())
    }

    pub(crate) fn client(self: &Arc<Self>) -> Client {
        self.client_of(vec![self.honest()])
    }

    /// A transaction for the next τ blocks, with the least fee.
    pub(crate) fn sign(&self, signer: u8, actions: Vec<Action>) -> Transaction {
        self.sign_altered(signer, actions, |_| ())
    }

    pub(crate) fn sign_altered(
        &self,
        signer: u8,
        actions: Vec<Action>,
        alter: impl FnOnce(&mut Body),
    ) -> Transaction {
        let (first, salt) =
            (self.height().next(), u128::from(self.salt.fetch_add(1, Ordering::Relaxed)).to_le_bytes());
        let mut body = Body {
            signer: address(signer),
            first,
            last: first.plus(TAU - 1),
            fee: Amount::ZERO,
            salt,
            actions,
        };
        body.fee = self.validator.tip().summary.fee_price.fee(body.weight());
        alter(&mut body);
        body.sign(self.genesis.chain(), &key(signer)).unwrap()
    }

    /// Sends a transaction through an honest archive, and waits for its verified receipt.
    pub(crate) fn land(self: &Arc<Self>, signer: u8, actions: Vec<Action>) -> Landed {
        match deliver(&mut self.client(), &[self.sign(signer, actions)]).remove(0) {
            TxStatus::Landed(landed) => landed,
            other => panic!("{other:?}"),
        }
    }

    /// A block that closes one account, opens another and pays between two more. `round` is below 25.
    pub(crate) fn churn(self: &Arc<Self>, round: u8) {
        let payments =
            [(30 + round, transfer_all(1)), (2, transfer(100 + round / 2, 5)), (3 + round, transfer(4, 1))];
        let statuses =
            deliver(&mut self.client(), &payments.map(|(payer, actions)| self.sign(payer, actions)));
        assert!(statuses.iter().all(|status| status.name() == "committed"));
    }

    /// The proved balance at the head, or `None` if the account is absent.
    pub(crate) fn balance(self: &Arc<Self>, number: u8) -> Option<u64> {
        let mut client = self.client();
        let head = client.head().unwrap();
        client.balance(&head, head.height(), &address(number)).unwrap().value.map(|amount| amount.0)
    }

    /// The items that the archive would send for `transactions`, which it then forgets.
    pub(crate) fn items_for(&self, transactions: &[Transaction]) -> Vec<Vec<u8>> {
        let archive = open_archive(Arc::new(self.stores[1].clone()), &self.genesis).unwrap();
        let (request, caught) = (Request::Submit { transactions: transactions.to_vec() }, Catcher::default());
        archive.answer(&caught, &codec::encode(&(self.genesis.chain().hash, request)));
        archive.bundle(&caught).unwrap();
        caught.0.into_inner()
    }
}

pub(crate) fn deliver(client: &mut Client, transactions: &[Transaction]) -> Vec<TxStatus> {
    let mut statuses = vec![TxStatus::Pending; transactions.len()];
    client.deliver(transactions, |place, status| statuses[place] = status).unwrap();
    statuses
}

impl Clock for Network {
    fn now_ms(&self) -> u64 {
        self.now_ms.load(Ordering::Relaxed)
    }

    fn sleep(&self, duration: Duration) {
        let end_ms = self.now_ms() + duration.as_millis() as u64;
        for block_ms in ((self.now_ms() / BLOCK_MS + 1) * BLOCK_MS..=end_ms).step_by(BLOCK_MS as usize) {
            self.archive.bundle(&*self.engine).unwrap();
            self.engine.produce_block(block_ms).unwrap();
        }
        self.now_ms.store(end_ms, Ordering::Relaxed);
    }
}

type Answer = dyn Fn(&Network, Request) -> Reply + Send + Sync;

struct Scripted {
    name: &'static str,
    network: Arc<Network>,
    answer: Box<Answer>,
}

impl Transport for Scripted {
    fn name(&self) -> String {
        self.name.into()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        let (_, request): (Hash, Request) = codec::decode(request, request.len()).unwrap();
        Ok(codec::encode(&(self.answer)(&self.network, request)))
    }
}

/// An engine that only keeps what it is given.
#[derive(Default)]
pub(crate) struct Catcher(pub(crate) parking_lot::Mutex<Vec<Vec<u8>>>);

impl Engine for Catcher {
    fn submit(&self, item: Vec<u8>) -> Result<(), EngineError> {
        self.0.lock().push(item);
        Ok(())
    }

    fn light_block(&self, _: Option<u64>) -> Result<LightBlock, EngineError> {
        Err(EngineError::Busy)
    }
}
