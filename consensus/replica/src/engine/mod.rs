//! What orders items into blocks and signs their headers: CometBFT, or a sequencer in this process.

mod comet;
mod sequencer;

use tamandua_ledger::limits::MAX_ITEM_BYTES;
use tamandua_protocol::light::LightBlock;

pub use self::{
    comet::CometEngine,
    sequencer::{App, Block, Sequencer, SequencerError},
};

/// What an item of `len` bytes counts against PrepareProposal's `max_tx_bytes`: a tag, a length and itself.
pub(crate) fn bytes_in_block(len: usize) -> usize {
    1 + prost::length_delimiter_len(len) + len
}

/// A consensus engine, as the rest of a node sees it.
pub trait Engine: Send + Sync {
    /// Offers an item for a coming block. One that the engine already has counts as accepted.
    fn submit(&self, item: Vec<u8>) -> Result<(), EngineError>;

    /// The light block at `height`, or the newest.
    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, EngineError>;
}

/// Why an engine did not do as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// The item failed CheckTx, or is over [`MAX_ITEM_BYTES`].
    #[error("refused with code {code}: {log}")]
    Refused {
        /// The application's code, or [`Broadcast::TOO_LARGE`](tamandua_cometbft::rpc::Broadcast::TOO_LARGE).
        code: u32,
        /// The reason in words.
        log: String,
    },
    /// The mempool has no room now.
    #[error("the mempool is full; try again after the next block")]
    Busy,
    /// The engine does not hold the block. While it holds none, the range is 0 to 0.
    #[error("there is no such block here; this node holds heights {earliest} to {latest}")]
    NoSuchHeight {
        /// The lowest height that it holds.
        earliest: u64,
        /// The highest.
        latest: u64,
    },
    /// The engine gave no usable answer. A submitted item may still have arrived.
    #[error("the consensus engine is unreachable: {0}")]
    Unreachable(String),
}

/// Refuses an item that is over [`MAX_ITEM_BYTES`], in the same words for every engine.
fn check_size(item: &[u8]) -> Result<(), EngineError> {
    if item.len() > MAX_ITEM_BYTES {
        let log = format!("{} bytes is over the limit of {MAX_ITEM_BYTES}", item.len());
        return Err(EngineError::Refused { code: tamandua_cometbft::rpc::Broadcast::TOO_LARGE, log });
    }
    Ok(())
}
