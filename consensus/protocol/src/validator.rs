//! What wallets ask validators, over CometBFT's RPC.
//!
//! An ABCI query under [`QUERY_PATH`] carries the genesis hash and a [`Query`] in Borsh. Its value is a
//! `Result` of what the variant names and a [`Refusal`](super::Refusal). Variants are only ever added, at the end.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::Height;

use crate::light::LightBlock;
use crate::rpc::{Broadcast, Rpc};

/// The path of the ABCI query, with its version.
pub const QUERY_PATH: &str = "/tamandua/window/1";
/// The longest encoded query.
pub const MAX_QUERY_BYTES: usize = 256;
/// The most of a block record in one reply.
pub const RECORD_PART_BYTES: usize = 4 << 20;

/// A question for a validator, about a height in its window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Query {
    /// The `SummaryProof` of `height`, in the history that ends with it.
    Summary { height: Height },
    /// The length of the encoded `BlockRecord` of `height` as a `u32`, and its bytes from `offset` on.
    Record { height: Height, offset: u32 },
    /// The scalars that a bucket of the tail had at `height`.
    Scalars { height: Height, bucket: u64 },
    /// The commitment that a bucket had at `height`, and its path.
    Commitment { height: Height, bucket: u64 },
}

/// A way to reach one validator. An error says why there is no answer.
pub trait ValidatorLink: Send + Sync {
    /// What to call the validator in a message.
    fn name(&self) -> String;

    /// The light block at `height`, or the newest.
    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, String>;

    /// Sends an encoded query, and waits for the encoded reply.
    fn query(&self, query: &[u8]) -> Result<Vec<u8>, String>;

    /// The items of a block.
    fn items(&self, height: u64) -> Result<Vec<Vec<u8>>, String>;

    /// Offers an item to its mempool.
    fn broadcast(&self, item: &[u8]) -> Result<Broadcast, String>;
}

impl ValidatorLink for Rpc {
    fn name(&self) -> String {
        self.url().to_owned()
    }

    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, String> {
        Rpc::light_block(self, height).map_err(|error| error.to_string())
    }

    fn query(&self, query: &[u8]) -> Result<Vec<u8>, String> {
        self.abci_query(QUERY_PATH, query).map_err(|error| error.to_string())?
    }

    fn items(&self, height: u64) -> Result<Vec<Vec<u8>>, String> {
        Rpc::items(self, height).map_err(|error| error.to_string())
    }

    fn broadcast(&self, item: &[u8]) -> Result<Broadcast, String> {
        Rpc::broadcast(self, item).map_err(|error| error.to_string())
    }
}
