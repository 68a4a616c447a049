//! The engine that is a CometBFT node, reached over its RPC.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tamandua_cometbft::rpc::{Broadcast, Rpc, RpcError};
use tamandua_protocol::light::LightBlock;

use super::{Engine, EngineError, check_size};

/// How long an answer passes for the newest: a quarter of the shortest block time.
const NEWEST_LIFETIME: Duration = Duration::from_millis(25);

const RECENT_BLOCKS: usize = 32;

/// An [`Engine`] over a CometBFT node. However many callers want the same header, the node is asked about once.
#[derive(Debug)]
pub struct CometEngine {
    rpc: Rpc,
    newest: Mutex<Option<(Instant, Result<LightBlock, EngineError>)>>,
    recent: Mutex<VecDeque<LightBlock>>,
}

impl CometEngine {
    /// The engine behind `rpc`.
    pub fn new(rpc: Rpc) -> Self {
        Self { rpc, newest: Mutex::default(), recent: Mutex::default() }
    }

    /// Callers queue behind one request and share its outcome. They share a failure too, or each in turn
    /// would wait out the timeout.
    fn newest(&self) -> Result<LightBlock, EngineError> {
        let mut newest = self.newest.lock();
        if let Some((_, outcome)) = newest.as_ref().filter(|(at, _)| at.elapsed() < NEWEST_LIFETIME) {
            return outcome.clone();
        }
        let outcome = self.fetch(None);
        *newest = Some((Instant::now(), outcome.clone()));
        outcome
    }

    fn fetch(&self, height: Option<u64>) -> Result<LightBlock, EngineError> {
        let block = self.rpc.light_block(height)?;
        let mut recent = self.recent.lock();
        recent.retain(|other| other.height() != block.height());
        recent.truncate(RECENT_BLOCKS - 1);
        recent.push_front(block.clone());
        Ok(block)
    }
}

impl Engine for CometEngine {
    fn submit(&self, item: Vec<u8>) -> Result<(), EngineError> {
        check_size(&item)?;
        match self.rpc.broadcast(&item)? {
            Broadcast::Accepted | Broadcast::AlreadyKnown => Ok(()),
            Broadcast::Refused { code, log } => Err(EngineError::Refused { code, log }),
            Broadcast::MempoolFull => Err(EngineError::Busy),
        }
    }

    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, EngineError> {
        let Some(height) = height else { return self.newest() };
        let cached = self.recent.lock().iter().find(|block| block.height() == height).cloned();
        cached.map_or_else(|| self.fetch(Some(height)), Ok)
    }
}

impl From<RpcError> for EngineError {
    fn from(error: RpcError) -> Self {
        match error {
            RpcError::NoSuchHeight { earliest, latest } => Self::NoSuchHeight { earliest, latest },
            error => Self::Unreachable(error.to_string()),
        }
    }
}
