//! The ledger behind a lock, with its mempool and its store.

mod attendance;
mod error;
mod layout;
mod mempool;
mod metrics;
mod query;
mod recent;
mod rules;
mod sync;

use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use prometheus::Registry;
use tamandua_dictionary::Digest;
use tamandua_ledger::{
    Amount, Chain, Executed, Genesis, Height, Ledger, Load, Protocol, Rejection, Snapshot, Summary,
    Transaction,
};
use tamandua_primitives::{Hash, PublicKey};

pub use self::attendance::Absences;
pub use self::error::ReplicaError;
pub use self::layout::{Role, format_of, inspect, put_identity, read_snapshot};
pub(crate) use self::mempool::Arrival;
use self::mempool::{Budget, Mempool, Sealer};
use self::metrics::Metrics;
pub use self::recent::RecentTrees;
pub(crate) use self::sync::{Applied, FORMAT as SNAPSHOT_FORMAT, Offer};
use crate::halt::Halt;
use tamandua_store::{Batch, Store};

/// A wallet's newest verified height is one or two below the replica's.
const RECENT_TREES: usize = 4;

/// What an archive adds to a replica.
pub trait Extension: Send + Sync {
    /// Adds its own writes for `block` to the batch that commits it. `ledger` is as of that block.
    fn extend(&self, ledger: &Ledger, block: &Executed, batch: &mut Batch) -> Result<(), ReplicaError>;

    /// Learns that the batch is on disk. It must not call the replica.
    fn committed(&self, ledger: &Ledger, block: &Executed);

    /// Adds its own writes to the batch that replaces the state with a verified `snapshot`, which `ledger` is
    /// restored from.
    fn restore(&self, ledger: &Ledger, snapshot: &Snapshot, batch: &mut Batch) -> Result<(), ReplicaError>;

    /// Whether it has all of the state that the replica commits to.
    fn has_state(&self) -> bool;

    /// The oldest block that the engine must keep.
    fn retained(&self) -> Height;
}

/// The latest committed block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tip {
    /// The state after it.
    pub summary: Summary,
    /// The app hash after it.
    pub app_hash: Hash,
    /// The rules of the next block.
    pub protocol: &'static Protocol,
    /// The most that it holds.
    pub room: Load,
}

impl Tip {
    fn of(ledger: &Ledger) -> Self {
        Self {
            summary: *ledger.summary(),
            app_hash: ledger.app_hash(),
            protocol: ledger.protocol(),
            room: ledger.room(),
        }
    }
}

/// The ABCI application. Clones share it.
#[derive(Clone)]
pub struct Replica(Arc<Shared>);

struct Shared {
    chain: Chain,
    store: Arc<dyn Store>,
    extension: Option<Arc<dyn Extension>>,
    halt: Halt,
    metrics: Metrics,
    /// Apart from `state`, so that reading it never waits for a block.
    tip: RwLock<Tip>,
    trees: RecentTrees,
    state: Mutex<State>,
    sync: Mutex<sync::Sync>,
    budget: Mutex<Budget>,
    /// The length and the hash of the item that this node is offering its engine.
    own: Mutex<Option<(usize, Hash)>>,
    sealer: Mutex<Option<Sealer>>,
    /// The oldest block that the engine must keep.
    retained: Mutex<Height>,
    /// The engine is never told to prune past this.
    prunable: Mutex<Option<Height>>,
    attendance: Mutex<attendance::Attendance>,
}

struct State {
    ledger: Ledger,
    mempool: Mempool,
    /// The block between FinalizeBlock and Commit.
    uncommitted: Option<Executed>,
}

/// What the engine learns of an executed block.
pub(crate) struct Finalized {
    pub(crate) verdicts: Vec<Result<(), Rejection>>,
    pub(crate) validator_updates: Vec<(PublicKey, u64)>,
    pub(crate) app_hash: Hash,
}

impl Replica {
    /// Starts from what `store` holds, checked against its app hash, or from `genesis` if it is empty.
    pub fn open(
        store: Arc<dyn Store>,
        genesis: &Genesis,
        extension: Option<Arc<dyn Extension>>,
    ) -> Result<Self, ReplicaError> {
        let role = if extension.is_some() { Role::Archive } else { Role::Validator };
        let ledger = layout::open(&*store, genesis, role)?;
        let tip = Tip::of(&ledger);
        let metrics = Metrics::new(&tip.summary);
        let trees = RecentTrees::new(RECENT_TREES);
        trees.push(&ledger);
        let state = Mutex::new(State { ledger, mempool: Mempool::default(), uncommitted: None });
        let (chain, halt, tip) = (genesis.chain().clone(), Halt::new(), RwLock::new(tip));
        let (sync, budget, own, sealer, retained, prunable, attendance) = Default::default();
        Ok(Self(Arc::new(Shared {
            chain,
            store,
            extension,
            halt,
            metrics,
            tip,
            trees,
            state,
            sync,
            budget,
            own,
            sealer,
            retained,
            prunable,
            attendance,
        })))
    }

    /// The chain.
    pub fn chain(&self) -> &Chain {
        &self.0.chain
    }

    /// The latest committed block.
    pub fn tip(&self) -> Tip {
        *self.0.tip.read()
    }

    /// Raised once the replica cannot go on. Its answers from then on mean nothing.
    pub fn halt(&self) -> &Halt {
        &self.0.halt
    }

    /// The node's metrics, to which its other parts add their own.
    pub fn metrics(&self) -> &Registry {
        &self.0.metrics.registry
    }

    /// Shows `read` the ledger, which no block changes meanwhile.
    pub fn with_ledger<T>(&self, read: impl FnOnce(&Ledger) -> T) -> T {
        read(&self.0.state.lock().ledger)
    }

    /// Those of `transactions` that no bundle in the mempool is about to execute.
    pub fn not_waiting(&self, mut transactions: Vec<Transaction>) -> Vec<Transaction> {
        let mempool = &self.0.state.lock().mempool;
        transactions.retain(|transaction| !mempool.is_waiting(transaction.id()));
        transactions
    }

    /// Of `candidates`, each with its payer's balance, those whose fees the mempool would count: they are not
    /// waiting in it already, and those before them leave enough to pay.
    pub fn payable(&self, candidates: Vec<(Transaction, Amount)>) -> Vec<Transaction> {
        self.0.state.lock().mempool.payable(candidates)
    }

    /// Whether the mempool has a refill for `bucket`.
    pub fn has_refill(&self, bucket: u64) -> bool {
        self.0.state.lock().mempool.refill(bucket).is_some()
    }

    /// Whether it is an archive that has yet to get its state from others.
    pub fn lacks_state(&self) -> bool {
        self.0.extension.as_ref().is_some_and(|extension| !extension.has_state())
    }

    pub(crate) fn role(&self) -> Role {
        if self.0.extension.is_some() { Role::Archive } else { Role::Validator }
    }

    /// Lets the engine prune the blocks before `height`.
    pub fn retain_from(&self, height: Height) {
        *self.0.retained.lock() = height;
    }

    /// Keeps the engine from pruning `height` or later for now, whatever else would allow it.
    pub fn limit_pruning(&self, height: Height) {
        *self.0.prunable.lock() = Some(height);
    }

    /// The oldest block that the engine must keep: a peer that joins needs those after its snapshot too.
    pub(crate) fn retained(&self) -> Height {
        let own = self.0.extension.as_ref().map(|extension| extension.retained());
        let (retained, latest) =
            (own.unwrap_or_else(|| *self.0.retained.lock()), self.tip().summary.height());
        let limits = [self.0.sync.lock().oldest_served(latest), *self.0.prunable.lock()];
        limits.into_iter().flatten().fold(retained, Height::min)
    }

    pub(crate) fn propose<B: AsRef<[u8]>>(&self, offered: &[B], max_bytes: usize) -> Vec<Vec<u8>> {
        let _timer = self.0.metrics.time("prepare");
        let State { ledger, mempool, .. } = &mut *self.0.state.lock();
        mempool.propose(ledger, offered, max_bytes)
    }

    pub(crate) fn review<B: AsRef<[u8]> + Sync>(&self, items: &[B]) -> Result<(), Rejection> {
        let _timer = self.0.metrics.time("process");
        let State { ledger, mempool, .. } = &mut *self.0.state.lock();
        let checked = ledger.check_proposal(items, |bytes| mempool.checked(bytes, ledger.protocol()))?;
        items
            .iter()
            .zip(checked)
            .for_each(|(bytes, checked)| mempool.remember(bytes.as_ref(), checked, ledger.room()));
        Ok(())
    }

    /// Executes a decided block in memory. It checks for itself, since a replay comes with no proposal.
    pub(crate) fn finalize<B: AsRef<[u8]> + Sync>(
        &self,
        height: Height,
        time_ms: u64,
        items: &[B],
    ) -> Result<Finalized, ReplicaError> {
        let _timer = self.0.metrics.time("finalize");
        let State { ledger, mempool, uncommitted } = &mut *self.0.state.lock();
        if uncommitted.is_some() || height != ledger.height().next() {
            return Err(ReplicaError::OutOfStep(format!(
                "block {height} came after block {}",
                ledger.height()
            )));
        }
        ledger.check_version()?;
        let verdicts = ledger.check_block(items, |bytes| mempool.checked(bytes, ledger.protocol()));
        let loads = verdicts.iter().flatten().map(|checked| checked.decoded().load());
        mempool.decided(loads.fold(Load::default(), |total, load| total + load), ledger.room());
        let executed = uncommitted.insert(ledger.execute(time_ms, verdicts.iter().flatten()));
        self.0.budget.lock().commit_is_due(self.chain().params.block_time());
        Ok(Finalized {
            verdicts: verdicts.into_iter().map(|verdict| verdict.map(drop)).collect(),
            validator_updates: executed.validator_updates.clone(),
            app_hash: ledger.app_hash(),
        })
    }

    /// Writes the executed block, and the extension's part of it, in one synced batch.
    pub(crate) fn commit_block(&self) -> Result<(), ReplicaError> {
        let _timer = self.0.metrics.time("commit");
        let State { ledger, mempool, uncommitted } = &mut *self.0.state.lock();
        let block =
            uncommitted.as_ref().ok_or(ReplicaError::OutOfStep("a commit came with no block".into()))?;
        let before: Digest = self.tip().summary.dictionary;
        let mut batch = layout::block_batch(ledger, &before, &block.record);
        if let Some(extension) = &self.0.extension {
            extension.extend(ledger, block, &mut batch)?;
        }
        self.0.store.write(batch)?;

        self.0.trees.push(ledger);
        *self.0.tip.write() = Tip::of(ledger);
        self.0.metrics.committed(&block.record);
        if let Some(extension) = &self.0.extension {
            extension.committed(ledger, block);
        }
        mempool.next_block();
        self.0.budget.lock().committed(self.chain().params.block_time());
        *uncommitted = None;
        Ok(())
    }
}
