//! The items that wait for a block, oldest first.

use std::collections::HashSet;

use prost::bytes::Bytes;

use crate::engine::{EngineError, bytes_in_block};

pub(super) struct Mempool {
    queue: Vec<Bytes>,
    members: HashSet<Bytes>,
    bytes: usize,
    max_items: usize,
    max_bytes: usize,
}

impl Default for Mempool {
    fn default() -> Self {
        Self { queue: Vec::new(), members: HashSet::new(), bytes: 0, max_items: 5_000, max_bytes: 64 << 20 }
    }
}

impl Mempool {
    pub(super) fn limit(&mut self, items: usize, bytes: usize) {
        (self.max_items, self.max_bytes) = (items, bytes);
    }

    pub(super) fn len(&self) -> usize {
        self.queue.len()
    }

    /// `check` comes last, because an application reserves fees for what it accepts.
    pub(super) fn admit(
        &mut self,
        item: Bytes,
        check: impl FnOnce(&Bytes) -> Result<(), EngineError>,
    ) -> Result<(), EngineError> {
        if self.members.contains(&item) {
            return Ok(());
        }
        if self.queue.len() >= self.max_items || self.bytes + item.len() > self.max_bytes {
            return Err(EngineError::Busy);
        }
        check(&item)?;
        self.bytes += item.len();
        self.members.insert(item.clone());
        self.queue.push(item);
        Ok(())
    }

    /// The longest run of oldest items that takes at most `room` bytes of a block.
    pub(super) fn oldest(&self, room: usize) -> Vec<Bytes> {
        let mut used = 0;
        let fitting = self.queue.iter().take_while(|item| {
            used += bytes_in_block(item.len());
            used <= room
        });
        fitting.cloned().collect()
    }

    /// Drops what a block included, and then, oldest first, what fails `recheck`.
    pub(super) fn update(&mut self, included: &[Bytes], mut recheck: impl FnMut(&Bytes) -> bool) {
        for item in included {
            self.members.remove(item);
        }
        self.queue.retain(|item| {
            let stays = self.members.contains(item) && recheck(item);
            if !stays {
                self.members.remove(item);
                self.bytes -= item.len();
            }
            stays
        });
    }
}
