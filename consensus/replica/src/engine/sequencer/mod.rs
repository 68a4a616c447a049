//! An engine in this process, which makes a block when it is told to.
//!
//! It calls its applications as CometBFT would and signs headers that a light client accepts, but it has no
//! clock, thread or socket, so a run can be repeated exactly.

mod apps;
mod chain;
mod error;
mod mempool;

use std::collections::VecDeque;

use parking_lot::{Mutex, RwLock};
use prost::bytes::Bytes;
use tamandua_primitives::{Hash, SigningKey};
use tamandua_protocol::light::LightBlock;
use tendermint_proto::v0_38::abci::{CheckTxType, ExecTxResult};

pub use self::{apps::App, error::SequencerError};
use self::{apps::Apps, chain::Chain, mempool::Mempool};
use super::{Engine, EngineError, check_size};

/// A day's blocks at one a second.
const KEPT_HEADERS: usize = 86_400;

/// A block that was committed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Block {
    /// Its height.
    pub height: u64,
    /// The time in its header.
    pub time_ms: u64,
    /// Its items, in order.
    pub items: Vec<Vec<u8>>,
    /// The result of each item.
    pub results: Vec<ExecTxResult>,
    /// The app hash after it, which the next header will carry.
    pub app_hash: Hash,
}

/// An [`Engine`] that holds every validator's key and drives every node's application.
///
/// An application must not call [`submit`](Engine::submit) from inside one of its own calls.
pub struct Sequencer {
    state: Mutex<State>,
    // Locked apart, so that headers are served while a block is made.
    headers: RwLock<VecDeque<LightBlock>>,
}

struct State {
    apps: Apps,
    chain: Chain,
    mempool: Mempool,
}

impl Sequencer {
    /// Starts a chain with Info and InitChain. The first of `apps` proposes every block.
    ///
    /// Applications that are all at one later height are resumed there instead. Then `validators` must be the
    /// current ones with no change pending, and earlier headers are not available.
    pub fn new(
        chain_id: &str,
        genesis_time_ms: u64,
        validators: Vec<(SigningKey, u64)>,
        apps: impl IntoIterator<Item = impl Into<App>>,
    ) -> Result<Self, SequencerError> {
        let apps = Apps::new(apps.into_iter().map(Into::into).collect())?;
        let mut chain = Chain::new(chain_id, genesis_time_ms, validators)?;
        match apps.info()? {
            (0, _) => chain.begin(apps.init_chain(chain.init_request()?)?)?,
            (height, app_hash) => chain.resume(height, &app_hash)?,
        }
        let state = State { apps, chain, mempool: Mempool::default() };
        Ok(Self { state: Mutex::new(state), headers: RwLock::default() })
    }

    /// Gives it the key of a validator that will join. One whose key it lacks is absent from commits.
    pub fn add_key(&self, key: SigningKey) {
        self.state.lock().chain.add_key(key);
    }

    /// Bounds the mempool, which starts with room for 5,000 items and 64 MiB.
    pub fn limit_mempool(&self, items: usize, bytes: usize) {
        self.state.lock().mempool.limit(items, bytes);
    }

    /// The height of the last block.
    pub fn height(&self) -> u64 {
        self.state.lock().chain.height()
    }

    /// The number of items in the mempool.
    pub fn pending(&self) -> usize {
        self.state.lock().mempool.len()
    }

    /// Proposes a block from the mempool, has every application accept it, and commits it.
    ///
    /// Its time is `time_ms`, or a millisecond after the last block's if that is later.
    pub fn produce_block(&self, time_ms: u64) -> Result<Block, SequencerError> {
        let mut state = self.state.lock();
        let offered = state.mempool.oldest(state.chain.max_items_bytes());
        let items = state.apps.prepare(state.chain.prepare_request(time_ms, offered)?)?;
        let header = state.chain.sign(time_ms, &items)?;
        state.apps.process(&header, &items)?;
        self.commit(&mut state, header, items)
    }

    /// Commits a block of `items` that nobody proposed or accepted, as a faulty majority or a replay would.
    pub fn force_block(&self, time_ms: u64, items: Vec<Vec<u8>>) -> Result<Block, SequencerError> {
        let mut state = self.state.lock();
        let items: Vec<Bytes> = items.into_iter().map(Bytes::from).collect();
        let header = state.chain.sign(time_ms, &items)?;
        self.commit(&mut state, header, items)
    }

    fn commit(
        &self,
        state: &mut State,
        header: LightBlock,
        items: Vec<Bytes>,
    ) -> Result<Block, SequencerError> {
        let State { apps, chain, mempool } = state;
        let outcome = apps.finalize(&header, &items)?;
        let app_hash = chain.advance(&header, &outcome)?;
        let (height, time_ms) = (header.height(), header.time_ms());
        // As in CometBFT, a header is served before its block is committed.
        self.publish(header);
        apps.commit();
        mempool.update(&items, |item| apps.check(item, CheckTxType::Recheck).is_ok());
        let items = items.into_iter().map(Vec::from).collect();
        Ok(Block { height, time_ms, items, results: outcome.tx_results, app_hash })
    }

    fn publish(&self, header: LightBlock) {
        let mut headers = self.headers.write();
        if headers.len() == KEPT_HEADERS {
            headers.pop_front();
        }
        headers.push_back(header);
    }
}

impl Engine for Sequencer {
    fn submit(&self, item: Vec<u8>) -> Result<(), EngineError> {
        check_size(&item)?;
        let State { apps, mempool, .. } = &mut *self.state.lock();
        mempool.admit(item.into(), |item| apps.check(item, CheckTxType::New))
    }

    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, EngineError> {
        let headers = self.headers.read();
        let [earliest, latest] =
            [headers.front(), headers.back()].map(|end| end.map_or(0, LightBlock::height));
        let index =
            height.unwrap_or(latest).checked_sub(earliest).and_then(|index| usize::try_from(index).ok());
        index
            .and_then(|index| headers.get(index))
            .cloned()
            .ok_or(EngineError::NoSuchHeight { earliest, latest })
    }
}
