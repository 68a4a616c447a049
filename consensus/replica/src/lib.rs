//! A Tamandua node below its role: the ABCI application, its store, and the engines that drive it.
//!
//! A `Replica` is a ledger that survives a crash, with a mempool's rules in front of it. A validator is a
//! replica under CometBFT (`node`). An archive is the same, with an `Extension` that writes its history.
//!
//! All of it is hidden: it serves Tamandua's own crates, and may change in any release.

#[doc(hidden)]
pub mod abci;
#[doc(hidden)]
pub mod cometbft;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod halt;
#[doc(hidden)]
pub mod node;
#[doc(hidden)]
pub mod process;
#[doc(hidden)]
pub mod progress;
mod replica;
#[doc(hidden)]
pub mod store;

#[doc(hidden)]
pub use replica::{
    Extension, RecentTrees, Replica, ReplicaError, Role, Tip, format_of, inspect, put_identity, read_snapshot,
};
