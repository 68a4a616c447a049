//! A validator or an archive: the real application, behind a mempool that behaves like CometBFT's.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use tamandua_archive::{Archive, MemoryFile, Options, Retention};
use tamandua_client::light::LightBlock;
use tamandua_client::protocol::Transport;
use tamandua_dictionary::Key;
use tamandua_ledger::{Genesis, Height};
use tamandua_primitives::codec;
use tamandua_protocol::Request;
use tamandua_replica::Replica;
use tamandua_replica::engine::{Engine, EngineError, Sequencer};
use tamandua_store::MemoryStore;
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::{CheckTxType, RequestCheckTx};

use crate::cast;
use crate::disk::Disk;
use crate::network::decode;

/// So few that a flood which got in would leave no room for anyone else.
pub(crate) const MEMPOOL_ITEMS: usize = 12;
/// Room for few trees, so that both ways of getting one are used.
const CACHE_BYTES: usize = 1024;

/// What outlasts a crash.
pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) is_archive: bool,
    pub(crate) store: MemoryStore,
    pub(crate) scalars: Arc<MemoryFile>,
    /// What that file held at some earlier time.
    pub(crate) old_scalars: Vec<u8>,
    pub(crate) retention: Retention,
    /// The last block whose commit it answered.
    pub(crate) acknowledged: Height,
    pub(crate) silent_until_ms: u64,
    pub(crate) process: Option<Arc<Process>>,
}

impl Node {
    pub(crate) fn new(is_archive: bool, number: usize, tau: u64) -> Self {
        Self {
            name: format!("{}{number}", if is_archive { "archive" } else { "validator" }),
            is_archive,
            store: MemoryStore::new(),
            scalars: Arc::default(),
            old_scalars: Vec::new(),
            // The first archive keeps every block, and the others as few as they may.
            retention: if number == 0 { Retention::All } else { Retention::Blocks(2 * tau) },
            acknowledged: Height(0),
            silent_until_ms: 0,
            process: None,
        }
    }
}

/// What a crash takes away.
pub(crate) struct Process {
    pub(crate) replica: Replica,
    pub(crate) archive: Option<Archive>,
    pub(crate) disk: Arc<Disk>,
    headers: Arc<Sequencer>,
    mempool: Mutex<Vec<Vec<u8>>>,
    /// Submitted here, and not yet passed on.
    unsent: Mutex<Vec<Vec<u8>>>,
}

impl Process {
    pub(crate) fn open(
        node: &Node,
        disk: Arc<Disk>,
        genesis: &Genesis,
        headers: Arc<Sequencer>,
    ) -> Result<Self> {
        let accounts = || Ok(cast::accounts().into_iter().map(Ok));
        let options =
            Options { scalars: node.scalars.clone(), cache_bytes: CACHE_BYTES, retention: node.retention };
        let archive = node.is_archive.then(|| Archive::open(disk.clone(), genesis, options, accounts));
        let archive = archive.transpose()?;
        let replica = match &archive {
            Some(archive) => archive.replica().clone(),
            None => Replica::open(disk.clone(), genesis, None)?,
        };
        replica.seal_with(tamandua_testnet::test_key(&node.name));
        Ok(Self { replica, archive, disk, headers, mempool: Mutex::default(), unsent: Mutex::default() })
    }

    pub(crate) fn height(&self) -> Height {
        self.replica.tip().summary.height()
    }

    pub(crate) fn waiting(&self) -> Vec<Vec<u8>> {
        self.mempool.lock().clone()
    }

    pub(crate) fn take_unsent(&self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.unsent.lock())
    }

    /// Offers an item to the mempool, and tells whether it is new there.
    pub(crate) fn receive(&self, item: &[u8]) -> Result<bool, EngineError> {
        let mut mempool = self.mempool.lock();
        if mempool.iter().any(|waiting| waiting == item) {
            return Ok(false);
        }
        if mempool.len() >= MEMPOOL_ITEMS {
            return Err(EngineError::Busy);
        }
        self.check(item, CheckTxType::New)?;
        mempool.push(item.to_vec());
        Ok(true)
    }

    /// Drops what a block included, and then what fails its recheck.
    pub(crate) fn recheck(&self, included: &[Vec<u8>]) {
        self.mempool
            .lock()
            .retain(|item| !included.contains(item) && self.check(item, CheckTxType::Recheck).is_ok());
    }

    fn check(&self, item: &[u8], kind: CheckTxType) -> Result<(), EngineError> {
        let response =
            self.replica.check_tx(RequestCheckTx { tx: item.to_vec().into(), r#type: kind.into() });
        match response.code {
            0 => Ok(()),
            code => Err(EngineError::Refused { code, log: response.log }),
        }
    }
}

impl Engine for Process {
    fn submit(&self, item: Vec<u8>) -> Result<(), EngineError> {
        if self.receive(&item)? {
            self.unsent.lock().push(item);
        }
        Ok(())
    }

    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, EngineError> {
        let latest = self.height().0;
        let block = self.headers.light_block(Some(height.unwrap_or(latest))).ok();
        let held = block.filter(|block| block.height() <= latest);
        held.ok_or(EngineError::NoSuchHeight { earliest: latest.min(1), latest })
    }
}

/// A call with no network in between.
impl Transport for Process {
    fn name(&self) -> String {
        "under audit".into()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        let archive = self.archive.as_ref().ok_or("it is a validator")?;
        // A read that may be shared finds two others waiting, of which one is at another height.
        let Request::SharedValue { head, height, key } = decode(request) else {
            return Ok(archive.answer(self, request));
        };
        let [before, after] = [(head, key), (height, Key::default())].map(|(height, key)| {
            codec::encode(&(self.replica.chain().hash, Request::SharedValue { head, height, key }))
        });
        Ok(archive.answer_together(self, &[&before, request, &after]).swap_remove(1))
    }
}
