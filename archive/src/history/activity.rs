//! Which transactions touched an account. It is a hint: a wallet proves each receipt, and checks their sum.

use std::{iter, ops::Bound};

use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Height, Receipt, TxId};
use tamandua_primitives::Hash;
use tamandua_replica::store::{Direction, Step};

use super::{History, tables};
use crate::ArchiveError;

/// What proving a block's summary costs, in the bytes of receipts that take as long.
const SUMMARY_COST: usize = 32 << 10;

/// The index's keys for a receipt: one for its signer, and one for each payee.
pub(super) fn rows(receipt: &Receipt, height: Height) -> impl Iterator<Item = Vec<u8>> {
    let payees = bank::payments(receipt).into_iter().map(|(payee, _)| payee);
    iter::once(receipt.signer)
        .chain(payees)
        .map(move |address| tables::activity(&address, height, receipt.id))
}

fn entry_of(row: &[u8]) -> Option<(Height, TxId)> {
    let (rest, id) = row.split_last_chunk()?;
    Some((Height(u64::from_be_bytes(*rest.last_chunk()?)), TxId(Hash(*id))))
}

impl History {
    /// The first `limit` transactions of `address` past `after`, up to the block `last`.
    pub(crate) fn activity(
        &self,
        address: &Address,
        after: (Height, TxId),
        last: Height,
        limit: usize,
    ) -> Result<Vec<(Height, TxId)>, ArchiveError> {
        self.check_held(after.0).and(self.check_held(last))?;
        self.scan_activity(address, after, last, limit, Direction::Forward)
    }

    /// The last `limit` transactions of `address` up to the block `last`, the latest first.
    pub(crate) fn recent_activity(
        &self,
        address: &Address,
        last: Height,
        limit: usize,
    ) -> Result<Vec<(Height, TxId)>, ArchiveError> {
        self.scan_activity(address, (Height(0), TxId(Hash::default())), last, limit, Direction::Backward)
    }

    fn scan_activity(
        &self,
        address: &Address,
        after: (Height, TxId),
        last: Height,
        limit: usize,
        direction: Direction,
    ) -> Result<Vec<(Height, TxId)>, ArchiveError> {
        let low = [tables::activity(address, after.0, after.1), vec![0]].concat();
        let high = tables::activity(address, last, TxId(Hash([0xff; 32])));
        let mut found = Vec::new();
        self.tables.scan((&low, Bound::Included(&high)), direction, |row, _| {
            found.push(entry_of(row).ok_or_else(|| tables::missing("a transaction's id"))?);
            Ok(if found.len() < limit { Step::Next } else { Step::Stop })
        })?;
        Ok(found)
    }

    /// What it takes to prove anything about the receipts of `height`, in bytes to read and hash.
    pub(crate) fn cost_of_receipts(&self, height: Height) -> Result<usize, ArchiveError> {
        if self.receipt_trees.get(&height).is_some() {
            return Ok(SUMMARY_COST);
        }
        Ok(SUMMARY_COST + self.tables.bytes(&tables::receipts(height))?.map_or(0, |bytes| bytes.len()))
    }
}
