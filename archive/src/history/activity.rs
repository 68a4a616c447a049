//! Which transactions touched an account. It is a hint: a wallet proves each receipt, and checks their sum.

use std::{iter, ops::Bound};

use tamandua_ledger::{Address, Height, Receipt, TxId};
use tamandua_store::{Batch, Direction, Step};

use super::receipts::Ids;
use super::{History, tables};
use crate::ArchiveError;

/// Adds the index's rows for a block: for each receipt, one for its signer and one for each payee, in any currency.
pub(super) fn put(height: Height, receipts: &[Receipt], batch: &mut Batch) {
    let rows = receipts.iter().zip(0..).flat_map(|(receipt, place)| {
        let payees = receipt.movements().into_iter().filter_map(|movement| movement.to);
        iter::once(receipt.signer).chain(payees).map(move |address| tables::activity(&address, height, place))
    });
    // In order, each goes into the store near the one before.
    let mut rows: Vec<_> = rows.collect();
    rows.sort_unstable();
    rows.into_iter().for_each(|row| batch.put(row, []));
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
        self.check_held(last)?;
        self.scan_activity(address, (after.0, last), limit, Direction::Forward, |entry| entry > after)
    }

    /// The last `limit` transactions of `address` up to the block `last`, the latest first, all
    /// before `before` if that is given.
    pub(crate) fn recent_activity(
        &self,
        address: &Address,
        last: Height,
        before: Option<(Height, TxId)>,
        limit: usize,
    ) -> Result<Vec<(Height, TxId)>, ArchiveError> {
        let (first, last) =
            (self.earliest_for_a_while(), before.map_or(last, |(height, _)| height.min(last)));
        if last < first {
            return Ok(Vec::new());
        }
        let is_wanted = |entry| before.is_none_or(|before| entry < before);
        self.scan_activity(address, (first, last), limit, Direction::Backward, is_wanted)
    }

    /// A block's receipts are in order of id, so places and ids sort alike.
    fn scan_activity(
        &self,
        address: &Address,
        (first, last): (Height, Height),
        limit: usize,
        direction: Direction,
        is_wanted: impl Fn((Height, TxId)) -> bool,
    ) -> Result<Vec<(Height, TxId)>, ArchiveError> {
        let (low, high) = (tables::activity(address, first, 0), tables::activity(address, last, u32::MAX));
        let (mut found, mut ids) = (Vec::new(), Ids::default());
        let visit = |row: &[u8], _: &[u8]| {
            let (rest, place) = row.split_last_chunk().ok_or_else(|| tables::missing("a place"))?;
            let height = Height(tables::last_number(rest)?);
            let entry = (height, ids.at(self, height, u32::from_be_bytes(*place) as usize)?);
            found.extend(is_wanted(entry).then_some(entry));
            Ok(if found.len() < limit { Step::Next } else { Step::Stop })
        };
        self.while_held(first, || self.tables.scan((&low, Bound::Included(&high)), direction, visit))?;
        Ok(found)
    }
}
