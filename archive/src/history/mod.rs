//! The dictionary and the receipts at every height that the archive holds.
//!
//! Rows are only ever added for a new height, in the replica's batch, so a reader of a committed height needs
//! no lock and no snapshot. The one table that is overwritten, the live keys, is only a hint of where to start.

mod activity;
mod buckets;
mod cache;
mod import;
mod state;
pub(crate) mod tables;
mod verify;
mod write;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tamandua_ledger::{Height, Receipt, ReceiptTree, Summary, SummaryProof, TxId};
use tamandua_primitives::merkle::MerkleTree;
use tamandua_primitives::{Hash, history};
use tamandua_replica::store::Store;

pub(crate) use self::import::Joining;
pub(crate) use self::state::State;
use self::{buckets::CachedBucket, cache::Cache, tables::Tables};
use crate::ArchiveError;

pub(crate) struct History {
    tables: Tables,
    bucket_size: usize,
    earliest: AtomicU64,
    latest: AtomicU64,
    buckets: Cache<u64, CachedBucket>,
    commitment_trees: Cache<Height, Arc<MerkleTree>>,
    receipt_trees: Cache<Height, Arc<ReceiptTree>>,
}

impl History {
    pub(crate) fn new(store: Arc<dyn Store>, bucket_size: usize, cache_bytes: usize) -> Self {
        Self {
            tables: Tables::new(store),
            bucket_size,
            // Above `latest`, so that nothing is held until there is a first state.
            earliest: AtomicU64::new(1),
            latest: AtomicU64::new(0),
            buckets: Cache::new(cache_bytes / 16 * 13),
            commitment_trees: Cache::new(cache_bytes / 16),
            receipt_trees: Cache::new(cache_bytes / 16 * 2),
        }
    }

    /// Takes up where the store left off, at `latest`. Tells whether it has a first height yet.
    pub(crate) fn resume(&self, latest: Height) -> Result<bool, ArchiveError> {
        match self.tables.get::<Height>(&tables::EARLIEST)? {
            Some(earliest) => self.earliest.store(earliest.0, Ordering::Release),
            None if latest == Height(0) || self.joining()?.is_some() => return Ok(false),
            None => return Err(ArchiveError::Damaged("it has blocks, but no first state".into())),
        }
        self.advance(latest);
        Ok(true)
    }

    /// Lets readers at a height that is now on disk.
    pub(crate) fn advance(&self, latest: Height) {
        self.latest.store(latest.0, Ordering::Release);
    }

    /// The store, for the modules' own rows.
    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }

    pub(crate) fn earliest(&self) -> Height {
        Height(self.earliest.load(Ordering::Acquire))
    }

    pub(crate) fn latest(&self) -> Height {
        Height(self.latest.load(Ordering::Acquire))
    }

    pub(crate) fn check_held(&self, height: Height) -> Result<(), ArchiveError> {
        let (earliest, latest) = (self.earliest(), self.latest());
        if earliest > latest {
            return Err(ArchiveError::NoState);
        }
        (earliest..=latest)
            .contains(&height)
            .then_some(())
            .ok_or(ArchiveError::NoSuchHeight { earliest, latest })
    }

    /// The dictionary as of `height`.
    pub(crate) fn at(&self, height: Height) -> Result<State<'_>, ArchiveError> {
        Ok(State::new(self, self.summary(height)?))
    }

    fn summary(&self, height: Height) -> Result<Summary, ArchiveError> {
        self.check_held(height)?;
        self.tables.require(&tables::summary(height))
    }

    /// The summary of `height`, in the history as it was after block `head`, which is no earlier.
    pub(crate) fn summary_proof(&self, head: Height, height: Height) -> Result<SummaryProof, ArchiveError> {
        self.check_held(head)?;
        let path =
            history::path(height.0, head.next().0, |node| self.tables.require(&tables::history_node(node)));
        Ok(SummaryProof::new(self.summary(height)?, path?))
    }

    /// The block that executed `id`.
    pub(crate) fn height_of(&self, id: TxId) -> Result<Option<Height>, ArchiveError> {
        self.tables.get(&tables::transaction(id))
    }

    pub(crate) fn receipts(&self, height: Height) -> Result<Arc<ReceiptTree>, ArchiveError> {
        self.check_held(height)?;
        if let Some(tree) = self.receipt_trees.get(&height) {
            return Ok(tree);
        }
        let bytes = self.tables.bytes(&tables::receipts(height))?;
        let tree =
            Arc::new(ReceiptTree::new(bytes.as_deref().map(tables::decode).transpose()?.unwrap_or_default()));
        // In memory, with its tree, a receipt is about three times its encoding.
        self.receipt_trees.put(height, tree.clone(), 3 * bytes.map_or(0, |bytes| bytes.len()));
        Ok(tree)
    }

    /// The number of transactions that block `height` executed.
    pub(crate) fn count_receipts(&self, height: Height) -> Result<u32, ArchiveError> {
        Ok(self.tables.get(&tables::receipt_count(height))?.unwrap_or(0))
    }

    /// Up to `limit` of those receipts from place `first` on, in order of id. The later ones are not decoded.
    pub(crate) fn list_receipts(
        &self,
        height: Height,
        first: usize,
        limit: usize,
    ) -> Result<Vec<Receipt>, ArchiveError> {
        let Some(row) = self.tables.bytes(&tables::receipts(height))? else { return Ok(Vec::new()) };
        let (mut rest, mut page) = (row.as_slice(), Vec::new());
        let count = tables::decode_next::<u32>(&mut rest)? as usize;
        for place in 0..count.min(first.saturating_add(limit)) {
            page.extend(Some(tables::decode_next::<Receipt>(&mut rest)?).filter(|_| place >= first));
        }
        Ok(page)
    }

    pub(crate) fn blob(&self, hash: Hash) -> Result<Option<Vec<u8>>, ArchiveError> {
        self.tables.bytes(&tables::blob(hash))
    }
}
