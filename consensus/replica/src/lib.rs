//! The ABCI application, its store and the consensus engines.

pub mod abci;
pub mod cometbft;
pub mod engine;
pub mod halt;
pub mod process;
pub mod store;
