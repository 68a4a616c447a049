//! The dictionary and the receipts at every height that the archive holds.
//!
//! The store is the truth, and a block's rows are in the replica's batch. Readers take no lock on it and no
//! snapshot: [`state`] says why they need none. The file of [`scalars`] and the [`commitments`]' trees are derived.

mod activity;
mod cache;
mod commitments;
mod import;
mod migrate;
mod payer;
mod prune;
mod receipts;
mod scalars;
mod search;
mod state;
pub(crate) mod tables;
mod verify;
mod write;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use tamandua_ledger::{Height, Ledger, ReceiptTree, Summary, SummaryProof};
use tamandua_primitives::{Hash, history};
use tamandua_store::Store;

pub(crate) use self::import::{CHUNK_SLOTS, Joining, Slots};
pub(crate) use self::migrate::needs_migration;
pub(crate) use self::payer::PayerSlots;
pub(crate) use self::state::State;
use self::{cache::Cache, commitments::Commitments, scalars::Scalars, tables::Tables, write::Writer};
use crate::{ArchiveError, Options, Retention};

pub(crate) struct History {
    tables: Tables,
    bucket_size: usize,
    retention: Retention,
    earliest: AtomicU64,
    latest: AtomicU64,
    scalars: Scalars,
    commitments: Commitments,
    receipt_trees: Cache<Height, Arc<ReceiptTree>>,
    writer: Mutex<Writer>,
}

impl History {
    pub(crate) fn new(store: Arc<dyn Store>, bucket_size: usize, options: Options) -> Self {
        Self {
            tables: Tables::new(store),
            bucket_size,
            retention: options.retention,
            // Above `latest`, so that nothing is held until there is a first state.
            earliest: AtomicU64::new(1),
            latest: AtomicU64::new(0),
            scalars: Scalars::new(options.scalars, bucket_size),
            commitments: Commitments::new(options.cache_bytes / 2),
            receipt_trees: Cache::new(options.cache_bytes / 2),
            writer: Mutex::default(),
        }
    }

    /// Gets ready for the block after `ledger`'s. It migrates an older store, and mends the file of scalars.
    pub(crate) fn open(&self, ledger: &Ledger) -> Result<(), ArchiveError> {
        self.begin_migration(ledger)?;
        tables::APART.into_iter().try_for_each(|table| self.tables.store().set_apart(table))?;
        self.migrate(ledger)?;
        crate::modules::hash_old_leaves(&self.tables)?;
        self.load(ledger)?;
        if self.resume(ledger.height())? {
            self.mend_scalars(ledger)?;
        }
        Ok(())
    }

    /// Reads what is kept in memory of the state at `ledger`'s height.
    pub(crate) fn load(&self, ledger: &Ledger) -> Result<(), ArchiveError> {
        self.commitments.recent.push(ledger);
        self.scalars.load(&self.tables, ledger.height())?;
        *self.writer.lock() = Writer::resume(&self.tables)?;
        Ok(())
    }

    /// Takes up where the store left off, at `latest`. Tells whether it has a first height yet.
    pub(crate) fn resume(&self, latest: Height) -> Result<bool, ArchiveError> {
        match self.tables.get::<Height>(&tables::EARLIEST)? {
            Some(earliest) => self.earliest.store(earliest.0, Ordering::SeqCst),
            None if latest == Height(0) || self.joining()?.is_some() => return Ok(false),
            None => return Err(ArchiveError::Damaged("it has blocks, but no first state".into())),
        }
        self.latest.store(latest.0, Ordering::SeqCst);
        Ok(true)
    }

    /// The store, for the modules' own rows.
    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }

    pub(crate) fn earliest(&self) -> Height {
        Height(self.earliest.load(Ordering::SeqCst))
    }

    pub(crate) fn latest(&self) -> Height {
        Height(self.latest.load(Ordering::SeqCst))
    }

    pub(crate) fn check_held(&self, height: Height) -> Result<(), ArchiveError> {
        if height > self.latest() { Err(self.not_held()) } else { self.check_kept(height) }
    }

    /// A height is given up before its rows go. So whoever passes this after reading them has missed none.
    fn check_kept(&self, height: Height) -> Result<(), ArchiveError> {
        if height < self.earliest() { Err(self.not_held()) } else { Ok(()) }
    }

    fn not_held(&self) -> ArchiveError {
        let (earliest, latest) = (self.earliest(), self.latest());
        if earliest > latest {
            ArchiveError::NoState
        } else {
            ArchiveError::NoSuchHeight { earliest, latest }
        }
    }

    /// Runs `read` on rows of `height`, which must be held before and after.
    fn while_held<T>(
        &self,
        height: Height,
        read: impl FnOnce() -> Result<T, ArchiveError>,
    ) -> Result<T, ArchiveError> {
        self.check_held(height)?;
        let result = read();
        self.check_kept(height).and(result)
    }

    /// The dictionary as of `height`.
    pub(crate) fn at(&self, height: Height) -> Result<State<'_>, ArchiveError> {
        Ok(State::new(self, self.summary(height)?))
    }

    fn summary(&self, height: Height) -> Result<Summary, ArchiveError> {
        self.while_held(height, || self.tables.require(&tables::summary(height)))
    }

    /// The summary of `height`, in the history as it was after block `head`, which is no earlier.
    pub(crate) fn summary_proof(&self, head: Height, height: Height) -> Result<SummaryProof, ArchiveError> {
        self.check_held(head)?;
        let node = |node| self.tables.require(&tables::history_node(node));
        let path = self.while_held(height, || history::path(height.0, head.next().0, node))?;
        Ok(SummaryProof::new(self.summary(height)?, path))
    }

    pub(crate) fn blob(&self, hash: Hash) -> Result<Option<Vec<u8>>, ArchiveError> {
        self.tables.bytes(&tables::blob(hash))
    }
}
