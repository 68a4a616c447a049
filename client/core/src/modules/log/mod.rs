//! Reading a transparency log. The chain vouches for its checkpoint, and the checkpoint for every leaf.

mod bindings;
pub mod note;
mod proof;

use tamandua_error::{Code, Coded, Exit};
use tamandua_ledger::Height;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::log::{self, Settings};
use tamandua_primitives::Hash;
use tamandua_primitives::rfc6962::{Checkpoint, Tree, leaf_hash};

pub use self::bindings::Version;
pub use self::proof::{LeafProof, Logged, MAX_PROOF_BYTES, plain_lines};
use crate::{Client, ClientError, Head, Host};
use tamandua_protocol::MAX_BATCH;
use tamandua_protocol::modules::log::{Ask, Consistency, Included, Inclusions, Page, Query, is_full};

/// For how many blocks an archive may lag behind a tree that was seen elsewhere.
const PATIENCE_BLOCKS: u32 = 5;
const TRICKLE: &str = "it sent fewer leaves than an answer holds";

/// Why a log has no verified answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum LogError {
    #[error("there is no log named `{0}`; make one with `log create`")]
    NoSuchLog(Label),
    #[error("{what} {asked} is out of range for a tree of {size} leaves")]
    OutOfRange { what: &'static str, asked: u64, size: u64 },
    #[error("no device has that key in this log; bind it first")]
    KeyNotBound,
    #[error("that key was rotated away, and cannot be used again; `log lookup` shows the present one")]
    KeyRetired,
    #[error("the log has {size} leaves, and so is not the one that had {seen}")]
    Shrunk { seen: u64, size: u64 },
    #[error("at {size} leaves the log's root was {root}, so it is not the one that had {seen} there")]
    Forked { size: u64, root: Hash, seen: Hash },
    #[error("that is not a proof of a leaf: {0}")]
    Malformed(String),
    #[error("the proof does not hold: {0}")]
    Unproved(String),
    #[error(transparent)]
    Client(#[from] ClientError),
}

impl Coded for LogError {
    fn error_code(&self) -> Code {
        match self {
            Self::Client(error) => error.error_code(),
            Self::NoSuchLog(..) => Exit::Refused.code("no_such_log"),
            Self::OutOfRange { .. } => Exit::Usage.code("out_of_range"),
            Self::Shrunk { .. } | Self::Forked { .. } => Exit::Unproven.code("inconsistent"),
            Self::Malformed(_) => Code::BAD_INPUT,
            Self::Unproved(_) => Code::BAD_PROOF,
            Self::KeyNotBound | Self::KeyRetired => Exit::Refused.code("key_not_current"),
        }
    }
}

/// One log, as of one head.
pub struct Log<'a, H: Host> {
    client: &'a mut Client<H>,
    head: Head,
    name: Label,
}

impl<'a, H: Host> Log<'a, H> {
    /// The log `name`. Nothing is asked yet.
    pub fn new(client: &'a mut Client<H>, head: Head, name: Label) -> Self {
        Self { client, head, name }
    }

    /// Its size and root.
    pub async fn checkpoint(&mut self) -> Result<Checkpoint, LogError> {
        let tree: Option<Tree> = self.client.record(&self.head, &log::tree_key(&self.name)).await?;
        tree.map(|tree| tree.checkpoint()).ok_or_else(|| self.missing())
    }

    /// Its owner and writers.
    pub async fn settings(&mut self) -> Result<Settings, LogError> {
        self.client.record(&self.head, &log::settings_key(&self.name)).await?.ok_or_else(|| self.missing())
    }

    /// The tree of the first `size` leaves of `tree`, with the proof that `tree` extends it.
    pub async fn earlier(
        &mut self,
        tree: Checkpoint,
        size: u64,
    ) -> Result<(Checkpoint, Vec<Hash>), LogError> {
        check_range("size", size, size <= tree.size, tree)?;
        self.ask(tree, Ask::Consistency { old: size }, |Consistency { root, path }| {
            let old = Checkpoint { size, root };
            tree.extends(&old, &path).then_some((old, path)).ok_or("its consistency proof does not hold")
        })
        .await
    }

    /// The height that it reads at.
    pub fn height(&self) -> Height {
        self.head.height()
    }

    /// Its checkpoint, once that is proved to extend one that was `seen` before. If the log is smaller, it moves to
    /// newer heads for a few blocks, since `seen` may have come by way of an archive that is ahead.
    pub async fn extending(&mut self, seen: Checkpoint) -> Result<Checkpoint, LogError> {
        let (mut tree, mut tries) = (self.checkpoint().await?, 0..PATIENCE_BLOCKS);
        while tree.size < seen.size {
            tries.next().ok_or(LogError::Shrunk { seen: seen.size, size: tree.size })?;
            self.client.host().sleep(self.client.chain().params.block_time()).await;
            self.head = self.client.head().await?;
            tree = self.checkpoint().await?;
        }
        let root =
            if tree.size == seen.size { tree.root } else { self.earlier(tree, seen.size).await?.0.root };
        (root == seen.root).then_some(tree).ok_or(LogError::Forked { size: seen.size, root, seen: seen.root })
    }

    /// The first leaf of `tree` with this hash, with its index. That there is none is every archive's word.
    pub async fn find(&mut self, tree: Checkpoint, hash: Hash) -> Result<Option<(u64, Included)>, LogError> {
        let mut answer = Ok(None);
        for (place, name) in self.client.archive_names().iter().enumerate() {
            self.client.prefer(name);
            let within = |index: Option<u64>| {
                index
                    .is_none_or(|index| index < tree.size)
                    .then_some(index)
                    .ok_or("it names a leaf beyond the tree")
            };
            match self.ask(tree, Ask::Find { leaf_hash: hash }, within).await {
                Ok(Some(index)) => match self.prove(tree, &[index]).await?.pop() {
                    Some(found) if leaf_hash(&found.leaf) == hash => return Ok(Some((index, found))),
                    _ => tracing::warn!("{name} named a leaf that has another hash"),
                },
                Err(error) if place == 0 => answer = Err(error),
                _ => {}
            }
        }
        answer
    }

    /// The leaves of `tree` at `indexes`, each with its audit path.
    pub async fn prove(&mut self, tree: Checkpoint, indexes: &[u64]) -> Result<Vec<Included>, LogError> {
        indexes.iter().try_for_each(|&index| check_range("index", index, index < tree.size, tree))?;
        let mut proved = Vec::new();
        while proved.len() < indexes.len() {
            let asked: Vec<_> = indexes[proved.len()..].iter().copied().take(MAX_BATCH).collect();
            let verify = |Inclusions(found)| {
                let holds = |(found, &index): (&Included, _)| {
                    tree.includes(index, leaf_hash(&found.leaf), &found.path)
                };
                if found.len() < asked.len()
                    && !is_full(found.len(), found.iter().map(|found| found.leaf.len()).sum())
                {
                    return Err(TRICKLE);
                }
                let is_true = found.len() <= asked.len() && found.iter().zip(&asked).all(holds);
                is_true.then_some(found).ok_or("its inclusion proof does not hold")
            };
            proved.extend(self.ask(tree, Ask::Inclusion { indexes: asked.clone() }, verify).await?);
        }
        Ok(proved)
    }

    /// Consecutive leaves of `tree` from `first` on: up to its end, or 10,000 of them, or 2 MiB.
    pub async fn leaves(&mut self, tree: Checkpoint, first: u64) -> Result<Vec<Vec<u8>>, LogError> {
        check_range("index", first, first < tree.size, tree)?;
        self.ask(tree, Ask::Leaves { first }, |page: Page| {
            if page.is_short(tree) {
                return Err(TRICKLE);
            }
            page.is_of(tree, first).then_some(page.leaves).ok_or("its leaves are not the log's")
        })
        .await
    }

    async fn ask<R: borsh::BorshDeserialize, T>(
        &mut self,
        tree: Checkpoint,
        ask: Ask,
        verify: impl Fn(R) -> Result<T, &'static str>,
    ) -> Result<T, LogError> {
        let query = Query { log: self.name.clone(), height: self.head.height(), size: tree.size, ask };
        Ok(self.client.ask_module(log::PREFIX, &query, verify).await?)
    }

    fn missing(&self) -> LogError {
        LogError::NoSuchLog(self.name.clone())
    }
}

fn check_range(what: &'static str, asked: u64, is_within: bool, tree: Checkpoint) -> Result<(), LogError> {
    is_within.then_some(()).ok_or(LogError::OutOfRange { what, asked, size: tree.size })
}
