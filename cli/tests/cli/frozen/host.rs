//! For making frozen data: the chain of `tamandua dev`, with a validator beside its archive, and with its blocks kept.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tamandua_archive::{Archive, Config, Service};
use tamandua_client::light::LightBlock;
use tamandua_client::protocol::ValidatorLink;
use tamandua_client::{Clock, Connection, SystemClock, Wallet};
use tamandua_cometbft::rpc::Broadcast;
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Bundle, Item};
use tamandua_node::{ConfigFile, Home};
use tamandua_primitives::SigningKey;
use tamandua_replica::Replica;
use tamandua_replica::engine::{Block, Engine, Sequencer};
use tamandua_testnet::test_key;
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::RequestLoadSnapshotChunk;

use crate::frozen::{ARCHIVE, Frozen, data};

/// The start of 2021.
const LATEST_MS: u64 = 1_609_459_200_000;
/// Empty blocks are rare, so that the chain stays short.
const IDLE_MS: u64 = 1000;

pub(crate) struct Host {
    pub(crate) engine: Arc<Sequencer>,
    pub(crate) archive: Arc<Archive>,
    pub(crate) validator: Replica,
    blocks: Mutex<Vec<Block>>,
    is_over: AtomicBool,
}

/// The host's threads.
pub(crate) struct Running(Service, JoinHandle<()>);

impl Host {
    pub(crate) fn start(frozen: &Frozen) -> (Arc<Self>, Running) {
        let archive = Arc::new(frozen.archive(frozen.store(&format!("{ARCHIVE}/store"))));
        let validator = frozen.validator(frozen.store("validator/store"));
        let engine = Arc::new(frozen.engine(&[&validator, archive.replica()]));
        let config: Config = ConfigFile::read(&Home::new(frozen.path(ARCHIVE))).unwrap().archive.unwrap();
        let identity =
            SigningKey::from_seed(&frozen.read(&format!("{ARCHIVE}/archive.key")).try_into().unwrap());
        let service = Service::start(archive.clone(), engine.clone(), config.listen, &identity).unwrap();
        let host =
            Arc::new(Self { engine, archive, validator, blocks: Mutex::default(), is_over: false.into() });
        host.produce(&mut host.blocks());
        let producer = host.clone();
        (host, Running(service, thread::spawn(move || producer.run())))
    }

    fn run(&self) {
        while !self.is_over.load(Ordering::Relaxed) {
            thread::sleep(Duration::from_millis(20));
            let mut blocks = self.blocks();
            // The header that proves a block is the next one's.
            let is_due =
                |last: &Block| !last.items.is_empty() || last.time_ms + IDLE_MS < SystemClock.now_ms();
            if self.engine.pending() > 0 || blocks.last().is_some_and(is_due) {
                self.produce(&mut blocks);
            }
        }
    }

    /// No block comes by itself while they are held.
    pub(crate) fn blocks(&self) -> MutexGuard<'_, Vec<Block>> {
        self.blocks.lock().unwrap()
    }

    pub(crate) fn produce(&self, blocks: &mut Vec<Block>) {
        blocks.push(self.engine.produce_block(SystemClock.now_ms()).unwrap());
    }

    /// Makes no more blocks, and gives the service, which goes on answering.
    pub(crate) fn halt(&self, Running(service, producer): Running) -> Service {
        self.is_over.store(true, Ordering::Relaxed);
        producer.join().unwrap();
        service
    }
}

impl ValidatorLink for Host {
    fn name(&self) -> String {
        "validator".into()
    }

    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, String> {
        self.engine.light_block(height).map_err(|error| error.to_string())
    }

    fn query(&self, query: &[u8]) -> Result<Vec<u8>, String> {
        Ok(self.validator.answer(query))
    }

    fn items(&self, height: u64) -> Result<Vec<Vec<u8>>, String> {
        Ok(self.blocks().iter().find(|block| block.height == height).unwrap().items.clone())
    }

    fn broadcast(&self, item: &[u8]) -> Result<Broadcast, String> {
        self.engine.submit(item.to_vec()).map(|()| Broadcast::Accepted).map_err(|error| error.to_string())
    }
}

pub(crate) fn address(name: &str) -> Address {
    Address(test_key(name).public_key())
}

/// The wallet, with the host's validator for its own.
pub(crate) fn watching(frozen: &Frozen, host: &Arc<Host>) -> Wallet {
    let dir = frozen.path("wallet");
    let (connection, trust) = Connection::load(&dir).unwrap();
    Wallet::with_client(&dir, connection.client(trust).with_validators(vec![host.clone()])).unwrap()
}

/// A bundle for the block after the last.
pub(crate) fn next_item(frozen: &Frozen, host: &Arc<Host>) -> Vec<u8> {
    let mut wallet = watching(frozen, host);
    let payment = bank::Action::Transfer { to: address("erin"), amount: Amount::TAM };
    let transaction = wallet.sign_watched(&test_key("bob"), vec![payment.into()], None).unwrap();
    let witness =
        wallet.sync().unwrap().watch.witness(&host.validator.chain().params, transaction.keys()).unwrap();
    Item::Bundle(Bundle { transactions: vec![transaction], witness }).encode()
}

pub(crate) fn assert_may_freeze(format: u32) {
    assert!(!data(format).exists(), "frozen data is never made again: a new format gets a new folder");
    assert!(SystemClock.now_ms() < LATEST_MS, "set the clock back with faketime; see README.md");
}

/// Writes the host's blocks after the lines of `earlier` ones, and the last height's snapshot.
pub(crate) fn write_chain(frozen: &Frozen, host: &Host, earlier: String) {
    let mut text = earlier;
    for block in host.blocks().iter() {
        let items: String = block.items.iter().map(|item| format!(" {}", hex::encode(item))).collect();
        text += &format!("{} {} {}{items}\n", block.height, block.time_ms, block.app_hash);
    }
    frozen.0.file("chain/blocks.txt", text);

    host.validator.serve_snapshots(1);
    let snapshot = host.validator.list_snapshots().snapshots.remove(0);
    let request = RequestLoadSnapshotChunk { height: snapshot.height, format: snapshot.format, chunk: 0 };
    frozen.0.file("chain/snapshot.metadata", snapshot.metadata);
    frozen.0.file("chain/snapshot.chunk", host.validator.load_snapshot_chunk(request).chunk);
}
