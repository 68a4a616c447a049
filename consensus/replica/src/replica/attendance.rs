//! Which validators signed the latest blocks. It is this node's own view, and no part of the state.

use std::collections::BTreeMap;

use tamandua_primitives::PublicKey;

use super::Replica;

/// One validator's absences, among the blocks that this process has executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Absences {
    /// The latest blocks that all lack its vote.
    pub in_a_row: u64,
    /// A bit for each block, with the latest lowest.
    recent: u128,
}

impl Absences {
    /// How many of the last 100 blocks lack its vote.
    pub fn of_last_100(self) -> u32 {
        (self.recent << (u128::BITS - 100)).count_ones()
    }
}

/// By CometBFT's address of each member of the latest commit.
pub(super) type Attendance = BTreeMap<String, Absences>;

impl Replica {
    /// Notes a commit: each member's address, and whether it voted. A vote for no block counts.
    pub(crate) fn attend<'a>(&self, members: impl Iterator<Item = (&'a [u8], bool)>) {
        let attendance = &mut *self.0.attendance.lock();
        let next = members.map(|(address, has_voted)| {
            let address = hex::encode_upper(address);
            let Absences { in_a_row, recent } = attendance.get(&address).copied().unwrap_or_default();
            let in_a_row = if has_voted { 0 } else { in_a_row + 1 };
            (address, Absences { in_a_row, recent: recent << 1 | u128::from(!has_voted) })
        });
        *attendance = next.collect();
    }

    /// Those of the validator with `key`.
    pub fn absences(&self, key: &PublicKey) -> Absences {
        self.0.attendance.lock().get(&tamandua_cometbft::address(key)).copied().unwrap_or_default()
    }
}
