//! An archive: a replica that also keeps the data, proves it, and bundles wallets' transactions.
//!
//! [`Archive`] is the logic, with no socket and no clock. [`Service`] runs it behind libp2p, and [`run`] is
//! the whole node.
//!
//! This crate is internal to the `tamandua` binary: its items may change in any release.

pub mod accounts;
mod answers;
mod api;
pub mod backup;
mod bundler;
mod discovery;
mod embedded;
mod error;
pub mod export;
mod flat;
mod history;
mod join;
mod modules;
mod node;
mod options;
mod pace;
mod peer;
mod readers;
mod server;
mod service;
mod test_money;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use parking_lot::{Condvar, Mutex};
use tamandua_client::protocol::Transport;
use tamandua_dictionary::Prover;
use tamandua_ledger::{Address, Amount, Executed, Genesis, Height, Ledger, Snapshot};
use tamandua_os::files::FileError;
use tamandua_primitives::vector::Kzg;
use tamandua_replica::halt::Halt;
use tamandua_replica::{Extension, Replica, ReplicaError};
use tamandua_store::{Batch, Store};

pub use self::embedded::Embedded;
pub use self::error::ArchiveError;
pub use self::flat::{FlatFile, MemoryFile};
pub use self::node::{Config, SCALARS, open, p2p_address, run, run_embedded};
pub use self::options::{Options, Retention};
pub use self::service::Service;
pub use self::test_money::test_key;
use self::{bundler::Pool, history::History, join::Fetcher};

/// An archive's state and logic.
pub struct Archive {
    replica: Replica,
    prover: Prover<Kzg>,
    /// The other archives that it names to wallets.
    peers: Vec<libp2p::Multiaddr>,
    has_test_money: bool,
    /// How many it has had from wallets.
    requests: std::sync::atomic::AtomicU64,
    shared: Arc<Shared>,
}

/// The part that the replica calls back into.
struct Shared {
    history: History,
    pool: Mutex<Pool>,
    /// Signals that the pool has news for the bundler.
    news: Condvar,
    fetcher: Mutex<Fetcher>,
    /// The replica's, once there is one.
    halt: OnceLock<Halt>,
}

impl Archive {
    /// Opens the archive in `store`. It calls `accounts` only if it has yet
    /// to load the genesis accounts, and checks them against the commitments.
    pub fn open<I>(
        store: Arc<dyn Store>,
        genesis: &Genesis,
        options: Options,
        accounts: impl FnOnce() -> Result<I, FileError>,
    ) -> Result<Self, ArchiveError>
    where
        I: IntoIterator<Item = Result<(Address, Amount), FileError>>,
    {
        let archive = Self::joining(store, genesis, options, Vec::new())?;
        if !archive.has_state() && archive.replica.tip().summary.height() == Height(0) {
            archive.shared.history.import(genesis, accounts()?)?;
        }
        Ok(archive)
    }

    /// [`open`](Self::open) with the first state in the file at `path`: the accounts, or a predecessor's export.
    pub fn from_file(
        store: Arc<dyn Store>,
        genesis: &Genesis,
        options: Options,
        path: &Path,
    ) -> Result<Self, ArchiveError> {
        if genesis.predecessor().is_none() {
            return Self::open(store, genesis, options, || accounts::read(path));
        }
        let archive = Self::joining(store, genesis, options, Vec::new())?;
        if !archive.has_state() && archive.replica.tip().summary.height() == Height(0) {
            export::load(&archive.shared.history, genesis, path)?;
        }
        Ok(archive)
    }

    /// Opens the archive in `store` without the genesis accounts. Unless it has a state, its engine must give
    /// it a snapshot; it then fetches the buckets from `sources` before it commits the next block.
    pub fn joining(
        store: Arc<dyn Store>,
        genesis: &Genesis,
        options: Options,
        sources: Vec<Arc<dyn Transport>>,
    ) -> Result<Self, ArchiveError> {
        let chain = genesis.chain();
        options.retention.check(&chain.params)?;
        let shared = Arc::new(Shared {
            history: History::new(store.clone(), chain.params.bucket_size(), options),
            pool: Mutex::default(),
            news: Condvar::new(),
            fetcher: Mutex::new(Fetcher { chain: chain.clone(), sources }),
            halt: OnceLock::new(),
        });
        let replica = Replica::open(store, genesis, Some(shared.clone()))?;
        shared.halt.get_or_init(|| replica.halt().clone());
        replica.with_ledger(|ledger| shared.history.open(ledger))?;
        Ok(Self {
            replica,
            prover: Prover::new(chain.params.scheme()),
            peers: Vec::new(),
            has_test_money: false,
            requests: 0.into(),
            shared,
        })
    }

    /// Whether it holds any height yet.
    pub fn has_state(&self) -> bool {
        self.shared.has_state()
    }

    /// The application for an engine to drive.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }
}

impl Extension for Shared {
    fn extend(&self, ledger: &Ledger, block: &Executed, batch: &mut Batch) -> Result<(), ReplicaError> {
        // A block's rows depend on the state before it. Waiting here holds the engine back, and since it
        // replays this block after a restart, the fetch resumes by itself.
        self.fetcher.lock().complete(&self.history, self.halt.get_or_init(Halt::new))?;
        Ok(self.history.append(ledger, block, batch)?)
    }

    fn restore(&self, ledger: &Ledger, snapshot: &Snapshot, batch: &mut Batch) -> Result<(), ReplicaError> {
        Ok(self.history.restore(ledger, snapshot, batch)?)
    }

    fn has_state(&self) -> bool {
        self.history.check_held(self.history.latest()).is_ok()
    }

    fn retained(&self) -> Height {
        self.history.retained()
    }

    fn committed(&self, ledger: &Ledger, block: &Executed) {
        self.history.advance(ledger);
        self.pool
            .lock()
            .block(block.record.summary.height(), block.record.receipts.iter().map(|receipt| receipt.id));
        self.news.notify_one();
    }
}
