//! Wallets in folders of their own, and a validator for them to ask.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tamandua_client::light::{LightBlock, LightClient, Options, Trust};
use tamandua_client::protocol::{Transport, ValidatorLink};
use tamandua_client::{Client, Clock, Wallet};
use tamandua_cometbft::rpc::Broadcast;
use tamandua_ledger::{Item, Transaction};
use tamandua_primitives::Hash;
use tamandua_replica::engine::{Engine, EngineError};
use tempfile::TempDir;

use crate::network::*;

/// A seeded number below `bound`.
pub(crate) fn pick(seed: (u64, u64, u64), bound: u64) -> u64 {
    u64::from_le_bytes(*Hash::of("test", &seed).0.first_chunk().unwrap()) % bound
}

pub(crate) fn wallet_on(dir: &Path, client: Client) -> Wallet {
    Wallet::with_client(dir, client).unwrap()
}

/// A network whose archive bundles nothing and can be cut off, and whose validator serves wallets.
pub(crate) struct World {
    pub(crate) network: Arc<Network>,
    pub(crate) is_archive_down: AtomicBool,
    items: Mutex<BTreeMap<u64, Vec<Vec<u8>>>>,
    slept_ms: AtomicU64,
}

impl World {
    pub(crate) fn new() -> Arc<Self> {
        let world = Self {
            network: Network::new(),
            is_archive_down: AtomicBool::new(false),
            items: Mutex::default(),
            slept_ms: AtomicU64::new(0),
        };
        world.block();
        Arc::new(world)
    }

    pub(crate) fn block(&self) {
        let block = self.network.block();
        self.items.lock().insert(block.height, block.items);
    }

    /// Puts other people's transactions in the mempool, under one aggregate proof.
    pub(crate) fn others_send(&self, transactions: &[Transaction], with_refills: bool) {
        for item in self.network.items_for(transactions) {
            if with_refills || matches!(Item::decode(&item), Ok((Item::Bundle(_), _))) {
                self.network.engine.submit(item).ok();
            }
        }
    }

    pub(crate) fn client_with(self: &Arc<Self>, validators: Vec<Arc<dyn ValidatorLink>>) -> Client {
        let genesis = &self.network.genesis;
        let light = LightClient::new(Trust::of_genesis(genesis), Options::default());
        Client::new(genesis.chain().clone(), light, vec![self.clone()], self.clone())
            .with_validators(validators)
    }

    pub(crate) fn wallet(self: &Arc<Self>) -> (Wallet, TempDir) {
        let dir = tempfile::tempdir().unwrap();
        (wallet_on(dir.path(), self.client_with(vec![self.clone()])), dir)
    }
}

impl Clock for World {
    fn now_ms(&self) -> u64 {
        self.network.now_ms()
    }

    fn sleep(&self, duration: Duration) {
        let duration_ms = duration.as_millis() as u64;
        let before_ms = self.slept_ms.fetch_add(duration_ms, Ordering::Relaxed);
        (before_ms / 1000..(before_ms + duration_ms) / 1000).for_each(|_| self.block());
    }
}

impl Transport for World {
    fn name(&self) -> String {
        "archive".into()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        if self.is_archive_down.load(Ordering::Relaxed) {
            return Err("it is down".into());
        }
        Ok(self.network.archive.answer(&*self.network.engine, request))
    }
}

impl ValidatorLink for World {
    fn name(&self) -> String {
        "validator".into()
    }

    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, String> {
        self.network.engine.light_block(height).map_err(|error| error.to_string())
    }

    fn query(&self, query: &[u8]) -> Result<Vec<u8>, String> {
        Ok(self.network.validator.answer(query))
    }

    fn items(&self, height: u64) -> Result<Vec<Vec<u8>>, String> {
        Ok(self.items.lock().get(&height).cloned().unwrap_or_default())
    }

    fn broadcast(&self, item: &[u8]) -> Result<Broadcast, String> {
        match self.network.engine.submit(item.to_vec()) {
            Ok(()) => Ok(Broadcast::Accepted),
            Err(EngineError::Refused { code, log }) => Ok(Broadcast::Refused { code, log }),
            Err(error) => Err(error.to_string()),
        }
    }
}
