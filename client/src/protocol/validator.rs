//! A validator across the network, by CometBFT's RPC.

use tamandua_cometbft::rpc::Rpc;
use tamandua_protocol::light::LightBlock;
use tamandua_protocol::{Broadcast, QUERY_PATH};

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
