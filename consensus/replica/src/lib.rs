//! The ABCI application, and the engines that drive it.
//!
//! A [`Replica`] is a ledger that survives a crash, with a mempool's rules in front of it. A validator is a replica
//! under CometBFT. An archive is the same, with an [`Extension`] that writes its history.

pub mod abci;
pub mod engine;
pub mod halt;
mod replica;

pub use replica::{
    Absences, Extension, RecentTrees, Replica, ReplicaError, Role, Tip, format_of, inspect, put_identity,
    read_snapshot,
};
