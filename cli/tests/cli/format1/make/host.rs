//! The chain of `tamandua dev`, with a validator beside its archive, and with its blocks kept.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tamandua_archive::{Archive, Config, Service};
use tamandua_client::light::LightBlock;
use tamandua_client::protocol::ValidatorLink;
use tamandua_client::{Clock, SystemClock};
use tamandua_cometbft::rpc::Broadcast;
use tamandua_node::{ConfigFile, Home};
use tamandua_primitives::SigningKey;
use tamandua_replica::Replica;
use tamandua_replica::engine::{Block, Engine, Sequencer};

use crate::format1::frozen::{ARCHIVE, Frozen};

/// Empty blocks are rare, so that the chain stays short.
const IDLE_MS: u64 = 1000;

pub(super) struct Host {
    pub(super) engine: Arc<Sequencer>,
    pub(super) archive: Arc<Archive>,
    pub(super) validator: Replica,
    blocks: Mutex<Vec<Block>>,
    is_over: AtomicBool,
}

/// The host's threads.
pub(super) struct Running(Service, JoinHandle<()>);

impl Host {
    pub(super) fn start(frozen: &Frozen) -> (Arc<Self>, Running) {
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
    pub(super) fn blocks(&self) -> MutexGuard<'_, Vec<Block>> {
        self.blocks.lock().unwrap()
    }

    pub(super) fn produce(&self, blocks: &mut Vec<Block>) {
        blocks.push(self.engine.produce_block(SystemClock.now_ms()).unwrap());
    }

    /// Makes no more blocks, and gives the service, which goes on answering.
    pub(super) fn halt(&self, Running(service, producer): Running) -> Service {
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
        Ok(self.blocks()[height as usize - 1].items.clone())
    }

    fn broadcast(&self, item: &[u8]) -> Result<Broadcast, String> {
        self.engine.submit(item.to_vec()).map(|()| Broadcast::Accepted).map_err(|error| error.to_string())
    }
}
