//! The ids that were executed in the window. A transaction's range is shorter than the window, so this is
//! all that stands between it and a replay.

use std::collections::{BTreeSet, VecDeque};

use crate::{Height, TxId};

#[derive(Default)]
pub(super) struct Seen {
    ids: BTreeSet<TxId>,
    by_age: VecDeque<(Height, TxId)>,
}

impl Seen {
    pub(super) fn contains(&self, id: TxId) -> bool {
        self.ids.contains(&id)
    }

    pub(super) fn insert(&mut self, id: TxId, height: Height) {
        self.ids.insert(id);
        self.by_age.push_back((height, id));
    }

    /// Forgets the blocks before `start`.
    pub(super) fn expire(&mut self, start: Height) {
        let expired = self.by_age.partition_point(|(height, _)| *height < start);
        for (_, id) in self.by_age.drain(..expired) {
            self.ids.remove(&id);
        }
    }
}
