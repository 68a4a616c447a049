//! The sizes of the window's records, which decide how much the next block may write.

use std::collections::VecDeque;

use tamandua_primitives::codec;

use crate::{BlockRecord, Height};

#[derive(Default)]
pub(super) struct Sizes {
    /// Oldest first.
    records: VecDeque<(Height, u64)>,
    total: u64,
}

impl Sizes {
    pub(super) fn total(&self) -> u64 {
        self.total
    }

    /// Adds the newest record, and forgets those before `start`.
    pub(super) fn push(&mut self, record: &BlockRecord, start: Height) {
        let bytes = codec::encoded_len(&(&record.changes, &record.receipts)) as u64;
        self.records.push_back((record.summary.height(), bytes));
        let expired = self.records.partition_point(|(height, _)| *height < start);
        self.total = self.total + bytes - self.records.drain(..expired).map(|(_, bytes)| bytes).sum::<u64>();
    }
}
