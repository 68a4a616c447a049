//! A block's receipts, and the index of their ids. The ids lie apart, so that one can be had by its place.

use std::sync::Arc;

use tamandua_ledger::{Address, Amount, Height, Outcome, Receipt, ReceiptTree, TxId};
use tamandua_primitives::codec::{Varint, encode};
use tamandua_store::Batch;

use super::tables::{self, decode_next, missing};
use super::{History, activity};
use crate::ArchiveError;

pub(super) const PAGE_IDS: usize = 128;
/// What proving a block's summary costs, in the bytes of receipts that take as long.
const SUMMARY_COST: usize = 32 << 10;

/// Adds every row that the receipts of block `height` give.
pub(super) fn put(height: Height, receipts: &[Receipt], batch: &mut Batch) {
    if receipts.is_empty() {
        return;
    }
    batch.put(tables::receipt_count(height), encode(&(receipts.len() as u32)));
    for (page, number) in receipts.chunks(PAGE_IDS).zip(0..) {
        batch
            .put(tables::ids(height, number), encode(&Vec::from_iter(page.iter().map(|receipt| receipt.id))));
    }
    let rest = receipts.iter().map(|receipt| (receipt.signer, receipt.fee, &receipt.outcome));
    batch.put(tables::receipts(height), encode(&Vec::from_iter(rest)));
    receipts.iter().for_each(|receipt| batch.put(tables::transaction(receipt.id), encode(&Varint(height.0))));
    activity::put(height, receipts, batch);
}

impl History {
    /// The block that executed `id`, or one that starts with the same 20 bytes.
    pub(crate) fn height_of(&self, id: TxId) -> Result<Option<Height>, ArchiveError> {
        Ok(self.tables.get(&tables::transaction(id))?.map(|Varint(height)| Height(height)))
    }

    pub(crate) fn receipts(&self, height: Height) -> Result<Arc<ReceiptTree>, ArchiveError> {
        self.check_held(height)?;
        if let Some(tree) = self.receipt_trees.get(&height) {
            return Ok(tree);
        }
        let (receipts, bytes) = self.while_held(height, || self.read_receipts(height, 0, usize::MAX))?;
        let tree = Arc::new(ReceiptTree::new(receipts));
        // In memory, with its id and its tree, a receipt is about four times its row's share.
        self.receipt_trees.put(height, tree.clone(), 4 * bytes);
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
        Ok(self.while_held(height, || self.read_receipts(height, first, limit))?.0)
    }

    /// The same for any height whose rows are here, with the length of their row.
    pub(super) fn read_receipts(
        &self,
        height: Height,
        first: usize,
        limit: usize,
    ) -> Result<(Vec<Receipt>, usize), ArchiveError> {
        let Some(row) = self.tables.bytes(&tables::receipts(height))? else { return Ok((Vec::new(), 0)) };
        let (mut rest, mut ids, mut receipts) = (row.as_slice(), Ids::default(), Vec::new());
        let count = decode_next::<u32>(&mut rest)? as usize;
        for place in 0..count.min(first.saturating_add(limit)) {
            let (signer, fee, outcome): (Address, Amount, Outcome) = decode_next(&mut rest)?;
            if place >= first {
                receipts.push(Receipt { id: ids.at(self, height, place)?, signer, fee, outcome });
            }
        }
        Ok((receipts, row.len()))
    }

    /// What it takes to prove anything about the receipts of `height`, in bytes to read and hash.
    pub(crate) fn cost_of_receipts(&self, height: Height) -> Result<usize, ArchiveError> {
        if self.receipt_trees.get(&height).is_some() {
            return Ok(SUMMARY_COST);
        }
        let ids = size_of::<TxId>() * self.count_receipts(height)? as usize;
        Ok(SUMMARY_COST + ids + self.tables.bytes(&tables::receipts(height))?.map_or(0, |bytes| bytes.len()))
    }
}

/// Finds transactions' ids by height and place. It keeps the page that it read last.
#[derive(Default)]
pub(super) struct Ids {
    name: Option<(Height, usize)>,
    page: Vec<TxId>,
}

impl Ids {
    pub(super) fn at(
        &mut self,
        history: &History,
        height: Height,
        place: usize,
    ) -> Result<TxId, ArchiveError> {
        let page = place / PAGE_IDS;
        if self.name != Some((height, page)) {
            self.page = history.tables.require(&tables::ids(height, page as u32))?;
            self.name = Some((height, page));
        }
        self.page.get(place % PAGE_IDS).copied().ok_or_else(|| missing("a transaction's id"))
    }
}
