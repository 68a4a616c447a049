//! Whole tables at a time. Their rows are sorted first, so that the store writes each only once.

use std::sync::atomic::{AtomicU64, Ordering};

use tamandua_ledger::modules::directory::Set;
use tamandua_os::{progress, sort::Sorter};
use tamandua_ozks::paged::{Leaves, Page, PagedTree, Prefix};
use tamandua_ozks::{Error, Leaf, Position};
use tamandua_primitives::Hash;
use tamandua_store::{Batch, Store};

use super::{Disk, Moment, PAGES, Pair, Table, table::past};
use crate::ServiceError;

const FILE_BYTES: usize = 32 << 20;

/// Takes rows of one kind in order of key. They count only once something else is written after them.
pub(crate) struct Bulk<'a> {
    store: &'a dyn Store,
    batch: Batch,
    bytes: usize,
}

impl Bulk<'_> {
    pub(crate) fn push(&mut self, (key, value): Pair) -> Result<(), ServiceError> {
        self.bytes += key.len() + value.len();
        self.batch.put(key, value);
        if self.bytes < FILE_BYTES { Ok(()) } else { self.flush() }
    }

    pub(crate) fn flush(&mut self) -> Result<(), ServiceError> {
        self.bytes = 0;
        let batch = Some(std::mem::take(&mut self.batch)).filter(|batch| !batch.is_empty());
        Ok(self.store.ingest(Vec::from_iter(batch))?)
    }
}

/// Leaves that show each part to a function as they are read.
struct Watched<'a, F>(Table<'a>, F);

impl<F: Fn(&[Leaf]) -> Result<(), Error> + Sync> Leaves for Watched<'_, F> {
    fn under(&self, prefix: Prefix) -> Result<Vec<Leaf>, Error> {
        self.0.under(prefix).and_then(|leaves| self.1(&leaves).map(|()| leaves))
    }
}

impl Table<'_> {
    /// Hashes all its leaves, unless `gives_up` cuts that short.
    pub(crate) fn paginate(
        self,
        gives_up: &(impl Fn() -> bool + Sync),
    ) -> Result<Option<Vec<Page>>, ServiceError> {
        match PagedTree::paginate(&Watched(
            self,
            |_: &[Leaf]| if gives_up() { Err(Error::Missing) } else { Ok(()) },
        )) {
            Err(_) if gives_up() => Ok(None),
            pages => Ok(Some(pages?)),
        }
    }

    /// Checks that its leaves lead to `root`, and are those of its entries.
    pub(crate) fn verify(self, root: Hash) -> Result<(), ServiceError> {
        let fingerprint =
            |leaf: &Leaf| u64::from_le_bytes(Hash::of("tamandua/directory/check", leaf).0.as_chunks().0[0]);
        let difference = AtomicU64::new(0);
        let add = |leaves: &[Leaf]| {
            difference
                .fetch_add(leaves.iter().map(fingerprint).fold(0, u64::wrapping_add), Ordering::Relaxed);
            Ok(())
        };
        let pages = PagedTree::paginate(&Watched(self, add))?;
        let mut difference = difference.into_inner();
        self.scan(&[], |_, _, entry| {
            difference = difference.wrapping_sub(fingerprint(&entry.leaf));
            Ok(())
        })?;
        let is_sound = difference == 0 && PagedTree::default().with(&pages).root() == root;
        is_sound
            .then_some(())
            .ok_or_else(|| ServiceError::damaged(format!("its {:?} do not lead to their root", self.set)))
    }
}

impl Disk {
    pub(crate) fn bulk(&self) -> Bulk<'_> {
        Bulk { store: &*self.store, batch: Batch::default(), bytes: 0 }
    }

    /// Writes the leaves of a table that has only its entries, unless `gives_up` cuts that short.
    pub(crate) fn sort_leaves(
        &self,
        set: Set,
        period: u64,
        gives_up: &impl Fn() -> bool,
    ) -> Result<bool, ServiceError> {
        let (table, mut bulk) = (self.table(set, Moment::raw(period)), self.bulk());
        let mut sorter = Sorter::<(Position, Hash, u64)>::new(&self.scratch);
        table.scan(&[], |_, _, entry| {
            Ok(sorter.push((entry.leaf.position, entry.leaf.commitment, entry.leaf.epoch))?)
        })?;
        let (leaves, task) = (sorter.sorted(), format!("sorting the tree of {set:?}").to_lowercase());
        let total = leaves.len() as u64;
        for (leaf, done) in leaves.zip(1..) {
            if gives_up() {
                return Ok(false);
            }
            let (position, commitment, epoch) = leaf?;
            bulk.push(table.leaf_row(&Leaf { position, commitment, epoch }))?;
            progress::report_row(&task, done, total);
        }
        bulk.flush().map(|()| true)
    }

    /// Makes `pages` all the pages of `table`.
    pub(crate) fn set_pages(&self, table: Table<'_>, pages: &[Page]) -> Result<(), ServiceError> {
        let (start, mut bulk) = (table.key(PAGES, &[]), self.bulk());
        self.store.clear_range(&start, &past(start.clone()))?;
        pages.iter().try_for_each(|page| bulk.push(table.page_row(page)))?;
        bulk.flush()
    }

    /// Writes the leaves and pages of a store that has only its entries, none of them [`CARRIED`](super::CARRIED).
    pub(crate) fn index(&self, periods: std::ops::RangeInclusive<u64>) -> Result<(), ServiceError> {
        for set in Set::ALL {
            for period in periods.clone().take(if set.is_persistent() { 1 } else { usize::MAX }) {
                let table = self.table(set, Moment::raw(period));
                self.sort_leaves(set, period, &|| false)?;
                self.set_pages(table, &PagedTree::paginate(&table)?)?;
            }
        }
        Ok(())
    }
}
