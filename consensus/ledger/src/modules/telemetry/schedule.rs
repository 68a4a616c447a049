//! Which epoch a time is in.

use borsh::{BorshDeserialize, BorshSerialize};

/// Epochs are numbered from 1, and their numbers only rise, also when their length changes. So an epoch that
/// was swept can never open again, and its tokens can never be used anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Schedule {
    /// The epoch in which the length was last set, and when it ends.
    epoch: u32,
    ends_ms: u64,
    length_ms: u64,
}

impl Schedule {
    pub(super) fn new(now_ms: u64, length_seconds: u32) -> Self {
        let length_ms = 1000 * u64::from(length_seconds);
        Self { epoch: 1, ends_ms: now_ms.saturating_add(length_ms), length_ms }
    }

    /// The current epoch keeps its end, unless the new length brings that nearer.
    pub(super) fn with_length(self, now_ms: u64, length_seconds: u32) -> Self {
        let (epoch, fresh) = (self.epoch_at(now_ms), Self::new(now_ms, length_seconds));
        Self { epoch, ends_ms: self.end_after(now_ms).min(fresh.ends_ms), ..fresh }
    }

    /// The epoch at `time_ms`, which is no earlier than the settings' last change.
    pub fn epoch_at(&self, time_ms: u64) -> u32 {
        let ended = time_ms
            .checked_sub(self.ends_ms)
            .map_or(0, |since| (since / self.length_ms.max(1)).saturating_add(1));
        self.epoch.saturating_add(ended.try_into().unwrap_or(u32::MAX))
    }

    /// When that epoch ends, unless its length is changed first.
    pub fn end_after(&self, time_ms: u64) -> u64 {
        self.ends_ms
            .saturating_add(u64::from(self.epoch_at(time_ms) - self.epoch).saturating_mul(self.length_ms))
    }

    /// Whether the tokens of `epoch` are past use. They last through the next epoch, so that one fetched
    /// late is not wasted, and so that clients need not all fetch at the turn.
    pub fn has_expired(&self, epoch: u32, time_ms: u64) -> bool {
        epoch < self.epoch_at(time_ms).saturating_sub(1).max(1)
    }
}
