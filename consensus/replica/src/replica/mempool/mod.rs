//! What may wait in the engine's mempool.
//!
//! The engine checks every waiting item again after each block, in order. So the books here start empty at
//! each height, and whatever the engine dropped is forgotten without being told.

mod admission;
mod budget;
mod claims;
mod proposal;
mod refusal;
mod seal;

use std::{collections::HashMap, mem};

use tamandua_ledger::{Amount, CheckedItem, Height, Item, Ledger, Load, Protocol, Transaction, TxId};
use tamandua_primitives::{Hash, Hasher};

use self::claims::{CAPACITY, Claims};
pub(crate) use self::refusal::Refusal;
pub(super) use self::{budget::Budget, seal::Sealer};
use super::Role;

/// The most blocks that an item waits on an archive. A full mempool drains in fewer.
const MAX_RELAY_BLOCKS: u64 = 8;
/// The same while blocks are far from full: validators that had the item would have proposed it.
const MAX_IDLE_RELAY_BLOCKS: u64 = 3;
const IDLE_BLOCK_PERCENT: u64 = 10;
const MAX_REFUSALS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    New,
    Recheck(Role),
}

/// What is known at one height. Items go by the hash of all their bytes but a seal, signatures included.
#[derive(Default)]
struct Books {
    claims: Claims,
    /// Each waiting item, with what it is likely to take of a block.
    waiting: HashMap<Hash, (CheckedItem, Load)>,
    refills: HashMap<u64, Vec<u8>>,
    /// The items of this height's proposals, as far as there is room.
    proposed: HashMap<Hash, CheckedItem>,
    proposed_load: Load,
    /// Each with the ledger's height at the time.
    refused: HashMap<Hash, (Height, Refusal)>,
}

#[derive(Default)]
pub(super) struct Mempool {
    books: Books,
    /// The last height's, which tell what is waiting until the recheck is through.
    previous: Books,
    /// Counts the changes to the books.
    changes: u64,
    /// How many of the latest blocks in a row were far from full.
    idle_blocks: u64,
}

fn cache_key(item: &[u8]) -> Hash {
    Hasher::new("tamandua/checked-item").bytes(item).finish()
}

impl Mempool {
    /// Notes that a block of `load` was decided, where there was `room`.
    pub(super) fn decided(&mut self, load: Load, room: Load) {
        self.idle_blocks =
            if load.fits_in(room.percent(IDLE_BLOCK_PERCENT)) { self.idle_blocks + 1 } else { 0 };
    }

    pub(super) fn next_block(&mut self) {
        self.previous = mem::take(&mut self.books);
        self.changes += 1;
    }

    /// Whatever was found of an item's claims holds for as long as this stays the same.
    fn turn(&self, ledger: &Ledger) -> (Height, u64) {
        (ledger.height(), self.changes)
    }

    /// How many blocks may have followed an item's proof.
    fn max_age(&self, arrival: Arrival, tau: u64) -> u64 {
        let is_idle = self.idle_blocks >= MAX_IDLE_RELAY_BLOCKS;
        match arrival {
            // Half a window is left for the wait.
            Arrival::New => tau / 2,
            Arrival::Recheck(Role::Validator) => tau,
            // An archive proposes nothing, and the engine offers an item to each peer only once. If validators
            // refused it then, it would wait here in vain, and keep its transactions from being bundled again.
            Arrival::Recheck(Role::Archive) => {
                (tau / 4).min(if is_idle { MAX_IDLE_RELAY_BLOCKS } else { MAX_RELAY_BLOCKS })
            }
        }
    }

    pub(super) fn is_waiting(&self, id: TxId) -> bool {
        self.books.claims.ids.contains(&id) || self.previous.claims.ids.contains(&id)
    }

    pub(super) fn payable(&self, candidates: Vec<(Transaction, Amount)>) -> Vec<Transaction> {
        let mut claims = Claims::default();
        let is_payable = |(transaction, balance): &(Transaction, Amount)| {
            !self.is_waiting(transaction.id()) && self.claim(&mut claims, transaction, *balance).is_ok()
        };
        candidates.into_iter().filter(is_payable).map(|(transaction, _)| transaction).collect()
    }

    pub(super) fn refill(&self, bucket: u64) -> Option<&[u8]> {
        self.books.refills.get(&bucket).map(Vec::as_slice)
    }

    pub(super) fn checked(&self, item: &[u8], protocol: &Protocol) -> Option<CheckedItem> {
        self.cached(cache_key(item), protocol)
    }

    fn cached(&self, key: Hash, protocol: &Protocol) -> Option<CheckedItem> {
        let found = [&self.books, &self.previous]
            .map(|books| [books.waiting.get(&key).map(|(checked, _)| checked), books.proposed.get(&key)]);
        found.into_iter().flatten().flatten().find(|checked| checked.is_for(protocol)).cloned()
    }

    /// Keeps the check of a proposed item for when its block is decided.
    pub(super) fn remember(&mut self, item: &[u8], checked: CheckedItem, block: Load) {
        let total = self.books.proposed_load + checked.decoded().load();
        if total.fits_in(block.percent(CAPACITY / 2))
            && self.books.proposed.insert(cache_key(item), checked).is_none()
        {
            self.books.proposed_load = total;
        }
    }

    fn remember_refusal(&mut self, height: Height, key: Hash, refusal: Refusal) {
        if self.books.refused.len() < MAX_REFUSALS {
            self.books.refused.insert(key, (height, refusal));
        }
    }

    fn recall_refusal(&self, height: Height, key: Hash) -> Result<(), Refusal> {
        self.books
            .refused
            .get(&key)
            .filter(|(at, _)| *at == height)
            .map_or(Ok(()), |(_, refusal)| Err(refusal.clone()))
    }

    /// Enters an item in the books, and gives its cost unless that may never be paid for.
    fn book(&mut self, item: &[u8], key: Hash, checked: CheckedItem, claims: Claims) -> u64 {
        let (load, is_fleeting) = (claims.load, claims.fleeting != Load::default());
        if let Item::Refill(refill) = checked.decoded().item() {
            self.books.refills.insert(refill.bucket, item.to_vec());
        }
        self.books.waiting.insert(key, (checked, load));
        self.books.claims.add(claims);
        self.changes += 1;
        if is_fleeting { 0 } else { load.cost_ns }
    }
}
