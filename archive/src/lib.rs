//! An archive: a replica that also keeps the data, proves it, and bundles wallets' transactions.
//!
//! [`Archive`] is the logic, with no socket and no clock. [`Service`] runs it behind libp2p, and [`run`] is
//! the whole node.

pub mod accounts;
mod answers;
mod bundler;
mod history;
mod modules;
mod node;
mod server;
mod service;

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use tamandua_client::files::FileError;
use tamandua_dictionary::Prover;
use tamandua_ledger::{Address, Amount, Executed, Genesis, Height, Ledger};
use tamandua_primitives::vector::Kzg;
use tamandua_replica::node::NodeError;
use tamandua_replica::store::{Batch, Store, StoreError};
use tamandua_replica::{Extension, Replica, ReplicaError};

pub use self::node::{Config, p2p_address, run};
pub use self::service::Service;
use self::{bundler::Pool, history::History};

/// Why an archive cannot start, or cannot read its history.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum ArchiveError {
    #[error("the accounts are not those of this genesis: get the file that was made with it")]
    WrongAccounts,
    #[error("the archive's history is damaged: {0}")]
    Damaged(String),
    #[error("the archive holds heights {earliest} to {latest}")]
    NoSuchHeight { earliest: Height, latest: Height },
    #[error("too many keys near that one have come or gone since that height; ask for a later one")]
    TooFar,
    #[error("cannot serve wallets: {0}")]
    Server(String),
    #[error(transparent)]
    Dictionary(#[from] tamandua_dictionary::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Replica(#[from] ReplicaError),
    #[error(transparent)]
    Node(#[from] NodeError),
    #[error(transparent)]
    File(#[from] FileError),
}

/// An archive's state and logic.
pub struct Archive {
    replica: Replica,
    prover: Prover<Kzg>,
    shared: Arc<Shared>,
}

/// The part that the replica calls back into.
struct Shared {
    history: History,
    pool: Mutex<Pool>,
    /// Signals that the pool has news for the bundler.
    news: Condvar,
}

impl Archive {
    /// Opens the archive in `store`, with about `cache_bytes` of caches. It calls `accounts` only if it has yet
    /// to load the genesis accounts, and checks them against the commitments.
    pub fn open<I>(
        store: Arc<dyn Store>,
        genesis: &Genesis,
        cache_bytes: usize,
        accounts: impl FnOnce() -> Result<I, FileError>,
    ) -> Result<Self, ArchiveError>
    where
        I: IntoIterator<Item = Result<(Address, Amount), FileError>>,
    {
        let params = genesis.chain().params;
        let history = History::new(store.clone(), params.bucket_size(), cache_bytes);
        let shared = Arc::new(Shared { history, pool: Mutex::default(), news: Condvar::new() });
        let replica = Replica::open(store, genesis, Some(shared.clone()))?;
        if !shared.history.resume(replica.tip().summary.height())? {
            shared.history.import(genesis, accounts()?)?;
        }
        Ok(Self { replica, prover: Prover::new(params.scheme()), shared })
    }

    /// The application for an engine to drive.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }
}

impl Extension for Shared {
    fn extend(&self, ledger: &Ledger, block: &Executed, batch: &mut Batch) -> Result<(), ReplicaError> {
        self.history.append(ledger, block, batch).map_err(|error| match error {
            ArchiveError::Store(error) => error.into(),
            other => ReplicaError::Damaged(other.to_string()),
        })
    }

    fn committed(&self, block: &Executed) {
        self.history.advance(block.record.summary.height());
        self.pool
            .lock()
            .block(block.record.summary.height(), block.record.receipts.iter().map(|receipt| receipt.id));
        self.news.notify_one();
    }
}
