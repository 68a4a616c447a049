//! A Tamandua node below its role: the ABCI application, its store, and the engines that drive it.
//!
//! A [`Replica`] is a ledger that survives a crash, with a mempool's rules in front of it. A validator is a
//! replica under CometBFT ([`node`]). An archive is the same, with an [`Extension`] that writes its history.

pub mod abci;
pub mod cometbft;
pub mod engine;
pub mod halt;
pub mod node;
pub mod process;
pub mod progress;
mod replica;
pub mod store;

pub use replica::{Extension, Replica, ReplicaError, Role, Tip, inspect, read_snapshot};
