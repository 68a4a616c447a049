//! Reading a transparency log. The chain vouches for its checkpoint, and the checkpoint for every leaf.

use tamandua_client_core::modules::log as core;
pub use tamandua_client_core::modules::log::note::{InvalidNote, Note, VerifierKey};
pub use tamandua_client_core::modules::log::{LeafProof, LogError, Logged, Version};
use tamandua_ledger::Height;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::log::{Action, Device, Seat, Settings};
use tamandua_primitives::Hash;
pub use tamandua_primitives::rfc6962::Checkpoint;
pub use tamandua_protocol::modules::log::Included;
#[doc(hidden)]
pub use tamandua_protocol::modules::log::{Ask, Consistency, Page, Query, is_full};

use crate::host::{Native, block};
use crate::{Client, Head};

/// One log, as of one head.
pub struct Log<'a>(core::Log<'a, Native>);

impl<'a> Log<'a> {
    /// The log `name`. Nothing is asked yet.
    pub fn new(client: &'a mut Client, head: Head, name: Label) -> Self {
        Self(core::Log::new(&mut client.0, head, name))
    }

    /// Its size and root.
    pub fn checkpoint(&mut self) -> Result<Checkpoint, LogError> {
        block(self.0.checkpoint())
    }

    /// Its owner and writers.
    pub fn settings(&mut self) -> Result<Settings, LogError> {
        block(self.0.settings())
    }

    /// The tree of the first `size` leaves of `tree`, with the proof that `tree` extends it.
    pub fn earlier(&mut self, tree: Checkpoint, size: u64) -> Result<(Checkpoint, Vec<Hash>), LogError> {
        block(self.0.earlier(tree, size))
    }

    /// The height that it reads at.
    pub fn height(&self) -> Height {
        self.0.height()
    }

    /// Its checkpoint, once that is proved to extend one that was `seen` before. If the log is smaller, it moves to
    /// newer heads for a few blocks, since `seen` may have come by way of an archive that is ahead.
    pub fn extending(&mut self, seen: Checkpoint) -> Result<Checkpoint, LogError> {
        block(self.0.extending(seen))
    }

    /// The first leaf of `tree` with this hash, with its index. That there is none is every archive's word.
    pub fn find(&mut self, tree: Checkpoint, hash: Hash) -> Result<Option<(u64, Included)>, LogError> {
        block(self.0.find(tree, hash))
    }

    /// A file's worth of proof that the leaf at `index` is among the first `size`. It moves to the newest head.
    pub fn leaf_proof(&mut self, index: u64, size: u64) -> Result<LeafProof, LogError> {
        block(self.0.leaf_proof(index, size))
    }

    /// The leaves of `tree` at `indexes`, each with its audit path.
    pub fn prove(&mut self, tree: Checkpoint, indexes: &[u64]) -> Result<Vec<Included>, LogError> {
        block(self.0.prove(tree, indexes))
    }

    /// Consecutive leaves of `tree` from `first` on: up to its end, or 10,000 of them, or 2 MiB.
    pub fn leaves(&mut self, tree: Checkpoint, first: u64) -> Result<Vec<Vec<u8>>, LogError> {
        block(self.0.leaves(tree, first))
    }

    /// Every device of `user`, by name. A seat never changes, so it may be kept.
    pub fn seats(&mut self, user: &str) -> Result<Vec<Seat>, LogError> {
        block(self.0.seats(user))
    }

    /// The present key of each of `seats`, and the checkpoint that their proofs lead to.
    pub fn current(&mut self, seats: &[Seat]) -> Result<(Checkpoint, Vec<Version>), LogError> {
        block(self.0.current(seats))
    }

    /// The keys that `seat` had before `version`, the latest first, and at most `limit` of them. Each leaf names
    /// the one before it, so none can be left out.
    pub fn history(
        &mut self,
        tree: Checkpoint,
        seat: &Seat,
        version: &Version,
        limit: usize,
    ) -> Result<Vec<Version>, LogError> {
        block(self.0.history(tree, seat, version, limit))
    }

    /// The action that gives `devices` their first key, which others may have already.
    pub fn bind(&mut self, key: &[u8], devices: Vec<Device>) -> Result<Action, LogError> {
        block(self.0.bind(key, devices))
    }

    /// The action that gives `new` to every device that has `old`.
    pub fn rotate(&mut self, old: &[u8], new: &[u8]) -> Result<Action, LogError> {
        block(self.0.rotate(old, new))
    }
}
