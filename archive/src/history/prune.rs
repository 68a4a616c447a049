//! Forgetting old blocks, in the batches of new ones.

use std::sync::atomic::Ordering;

use tamandua_ledger::Height;
use tamandua_primitives::{codec::encode, history::NodeId};
use tamandua_store::Batch;

use super::write::Written;
use super::{History, receipts, tables};
use crate::{ArchiveError, Retention};

/// A block deletes about this many rows more than it writes, at most. So a long history goes a little at a time.
const EXTRA_ROWS: usize = 20_000;
/// The most blocks by which wallets are told that history starts later than it does.
const MAX_NOTICE_BLOCKS: u64 = 600;

impl History {
    /// The first height that is wanted once `latest` is stored.
    fn first_wanted(&self, latest: Height) -> Height {
        match self.retention {
            Retention::All => Height(0),
            Retention::Blocks(blocks) => latest.next().minus(blocks),
        }
    }

    /// The oldest block that the engine must keep.
    pub(crate) fn retained(&self) -> Height {
        self.first_wanted(self.latest())
    }

    /// The earliest height that will still be here when a wallet comes to ask about it.
    pub(crate) fn earliest_for_a_while(&self) -> Height {
        let Retention::Blocks(blocks) = self.retention else { return self.earliest() };
        self.earliest().max(self.first_wanted(self.latest().plus((blocks / 4).min(MAX_NOTICE_BLOCKS))))
    }

    /// Gives up the heights that block `latest` pushes out, and adds the deletions of some of their rows.
    pub(super) fn prune(&self, latest: Height, batch: &mut Batch) -> Result<(), ArchiveError> {
        let (wanted, budget) = (self.first_wanted(latest), 2 * batch.len() + EXTRA_ROWS);
        if wanted == Height(0) {
            return Ok(());
        }
        if wanted > self.earliest() {
            self.earliest.store(wanted.0, Ordering::SeqCst);
            batch.put(tables::EARLIEST, encode(&wanted));
        }
        let mut writer = self.writer.lock();
        let mut height = writer.unswept.map_or_else(|| self.tables.first_summary(), Ok)?;
        while height < wanted && batch.len() < budget {
            self.sweep(height, batch)?;
            height = height.next();
        }
        writer.unswept = Some(height);
        Ok(())
    }

    /// Deletes what only a reader of `height` needs: its block's record, and what the next block replaced.
    fn sweep(&self, height: Height, batch: &mut Batch) -> Result<(), ArchiveError> {
        let (next, mut rows) = (height.next(), Batch::default());
        receipts::put(height, &self.read_receipts(height, 0, usize::MAX)?.0, &mut rows);
        rows.changes().for_each(|(key, _)| batch.delete(key));
        batch.delete(tables::summary(height));
        // Later paths have a complete subtree's root, and nothing below it.
        for level in 0..next.0.trailing_zeros() as u8 {
            let end = next.0 >> level;
            [end - 2, end - 1]
                .into_iter()
                .for_each(|index| batch.delete(tables::history_node(NodeId { level, index })));
        }

        let Some(written) = self.tables.get::<Written>(&tables::written(next))? else { return Ok(()) };
        for (index, has_link) in written.indexes() {
            batch.delete(tables::old_value(index).at(next));
            if has_link {
                batch.delete(tables::old_link(index).at(next));
            }
        }
        written.displaced.iter().for_each(|key| batch.delete(tables::old_place(key).at(next)));
        batch.delete(tables::written(next));
        batch.delete(tables::old_commitments(next));
        Ok(())
    }
}
