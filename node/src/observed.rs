//! What a node's threads have learnt of its CometBFT.

use std::sync::Arc;

use parking_lot::Mutex;
use tamandua_primitives::PublicKey;

use crate::NodeError;

pub(crate) type Shared = Arc<Mutex<Observed>>;

/// Kept fresh in the background, so that no number of requests makes work for CometBFT.
#[derive(Default)]
pub(crate) struct Observed {
    /// How many it has, if it answers.
    pub(crate) peers: Option<usize>,
    /// Whether it is still fetching old blocks, however recent its latest is.
    pub(crate) is_catching_up: bool,
    /// How far it is with a snapshot.
    pub(crate) joining: Option<String>,
    /// The oldest block that it holds.
    pub(crate) earliest: u64,
    /// The keys that there is evidence against.
    pub(crate) accused: Vec<PublicKey>,
    /// The first reason for the node to end.
    pub(crate) end: Option<End>,
}

pub(crate) enum End {
    Failure(NodeError),
    /// CometBFT must start again, for this reason.
    Restart(String),
}
