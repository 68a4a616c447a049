//! What may wait in the engine's mempool. Skipped transactions pay nothing, so waiting must be earned.
//!
//! The engine checks every waiting item again after each block, in order. So the books here start empty at
//! each height, and whatever the engine dropped is forgotten without being told.

use std::collections::{HashMap, HashSet};
use std::mem;

use tamandua_ledger::limits::MAX_BLOCK_WEIGHT;
use tamandua_ledger::{
    Address, Amount, Bundle, CheckedItem, Item, Ledger, Rejection, Skip, Transaction, TxId, Weight,
};
use tamandua_primitives::{Hash, Hasher};

use super::Role;

/// How much is remembered of checks at one height; past it, items are only checked again. Weight, unlike
/// length, is about what a decoded item takes in memory.
const MAX_CACHED: Weight = Weight(4 * MAX_BLOCK_WEIGHT.0);

/// The most blocks that an item waits on an archive. A full mempool drains in fewer.
const MAX_RELAY_BLOCKS: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    New,
    Recheck(Role),
}

impl Arrival {
    /// How many blocks may have followed an item's proof.
    fn max_age(self, tau: u64) -> u64 {
        match self {
            // Half a window is left for the wait.
            Self::New => tau / 2,
            Self::Recheck(Role::Validator) => tau,
            // An archive proposes nothing, and the engine offers an item to each peer only once. If validators
            // refused it then, it would wait here in vain, and keep its transactions from being bundled again.
            Self::Recheck(Role::Archive) => (tau / 4).min(MAX_RELAY_BLOCKS),
        }
    }
}

/// Why an item may not wait.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(transparent)]
    Invalid(#[from] Rejection),
    #[error("its proof is over {0} blocks old: make a new one")]
    Stale(u64),
    #[error("its live transactions' fees do not cover half its weight; of the first dead one: {0}")]
    Unpaid(Dead),
    #[error("its witness lacks a slot that a transaction needs")]
    Incomplete,
    #[error("the tail does not need this bucket, or a refill of it is waiting")]
    Unwanted,
}

/// Why a transaction's fee does not count for its bundle.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Dead {
    #[error(transparent)]
    Skipped(#[from] Skip),
    #[error("it is already waiting")]
    Waiting,
    #[error("its payer's balance is reserved for transactions that are waiting")]
    Reserved,
    #[error("there is none, but the witness outweighs them")]
    None,
}

impl Refusal {
    pub(crate) fn code(&self) -> u32 {
        match self {
            Self::Invalid(rejection) => rejection.code(),
            Self::Stale(_) => 101,
            Self::Unpaid(_) => 102,
            Self::Unwanted => 103,
            Self::Incomplete => 104,
        }
    }
}

/// What the items that were admitted at one height lay claim to.
#[derive(Default)]
struct Books {
    ids: HashSet<TxId>,
    reserved: HashMap<Address, Amount>,
    refills: HashMap<u64, Vec<u8>>,
    /// By the hash of all of an item's bytes, signatures included.
    checked: HashMap<Hash, CheckedItem>,
    checked_weight: Weight,
}

#[derive(Default)]
pub(super) struct Mempool {
    books: Books,
    /// The last height's, which tell what is waiting until the recheck is through.
    previous: Books,
}

pub(super) fn cache_key(item: &[u8]) -> Hash {
    Hasher::new("tamandua/checked-item").bytes(item).finish()
}

impl Mempool {
    pub(super) fn next_block(&mut self) {
        self.previous = mem::take(&mut self.books);
    }

    pub(super) fn is_waiting(&self, id: TxId) -> bool {
        self.books.ids.contains(&id) || self.previous.ids.contains(&id)
    }

    pub(super) fn payable(&self, candidates: Vec<(Transaction, Amount)>) -> Vec<Transaction> {
        let mut claims = Books::default();
        let is_payable = |(transaction, balance): &(Transaction, Amount)| {
            !self.is_waiting(transaction.id()) && self.claim(&mut claims, transaction, *balance).is_ok()
        };
        candidates.into_iter().filter(is_payable).map(|(transaction, _)| transaction).collect()
    }

    pub(super) fn refill(&self, bucket: u64) -> Option<&[u8]> {
        self.books.refills.get(&bucket).map(Vec::as_slice)
    }

    pub(super) fn checked(&self, item: &[u8]) -> Option<CheckedItem> {
        self.cached(cache_key(item))
    }

    fn cached(&self, key: Hash) -> Option<CheckedItem> {
        self.books.checked.get(&key).or(self.previous.checked.get(&key)).cloned()
    }

    pub(super) fn remember(&mut self, item: &[u8], checked: CheckedItem) {
        self.cache(cache_key(item), checked);
    }

    fn cache(&mut self, key: Hash, checked: CheckedItem) {
        let total = self.books.checked_weight + checked.weight();
        if total <= MAX_CACHED && self.books.checked.insert(key, checked).is_none() {
            self.books.checked_weight = total;
        }
    }

    /// Decides on an item, from its cheapest check to its dearest, and books it if it may wait. `own` is the
    /// [`cache_key`] of a bundle that this node vouches for.
    pub(super) fn admit(
        &mut self,
        ledger: &Ledger,
        bytes: &[u8],
        arrival: Arrival,
        own: Option<Hash>,
    ) -> Result<(), Refusal> {
        let key = cache_key(bytes);
        let (claims, checked) = match self.cached(key) {
            Some(checked) => (self.claims(ledger, checked.item(), checked.weight(), arrival)?, checked),
            None => {
                let (item, weight) = Item::decode(bytes).map_err(Rejection::from)?;
                let check = if own == Some(key) { Ledger::check_own } else { Ledger::check };
                (self.claims(ledger, &item, weight, arrival)?, check(ledger, item, weight)?)
            }
        };
        self.books.ids.extend(claims.ids);
        self.books.reserved.extend(claims.reserved);
        if let Item::Refill(refill) = checked.item() {
            self.books.refills.insert(refill.bucket, bytes.to_vec());
        }
        self.cache(key, checked);
        Ok(())
    }

    /// What an item would add to the books, taking its signatures and its proof on trust.
    fn claims(
        &self,
        ledger: &Ledger,
        item: &Item,
        weight: Weight,
        arrival: Arrival,
    ) -> Result<Books, Refusal> {
        ledger.dictionary().check_age(item.height()).map_err(Rejection::Age)?;
        let (params, max_age) = (ledger.chain().params, arrival.max_age(ledger.chain().params.tau()));
        if item.height() < ledger.height().minus(max_age) {
            return Err(Refusal::Stale(max_age));
        }
        let wanted = ledger.summary().dictionary.wanted_refills(&params.dictionary(), params.bucket_size());
        match item {
            Item::Bundle(bundle) => self.bundle_claims(ledger, bundle, weight),
            Item::Refill(refill)
                if wanted.contains(&refill.bucket) && self.refill(refill.bucket).is_none() =>
            {
                Ok(Books::default())
            }
            _ => Err(Refusal::Unwanted),
        }
    }

    fn bundle_claims(&self, ledger: &Ledger, bundle: &Bundle, weight: Weight) -> Result<Books, Refusal> {
        let (mut claims, mut live_fees, mut first_dead) = (Books::default(), Amount::ZERO, None);
        for transaction in &bundle.transactions {
            let balance = ledger.standing(transaction, &bundle.witness).map_err(Dead::from);
            match balance.and_then(|balance| self.claim(&mut claims, transaction, balance)) {
                Ok(()) => live_fees = live_fees.saturating_add(transaction.body().fee),
                // An earlier item could supply the slot, and the transaction would then spend what was never
                // reserved. No honest witness lacks one.
                Err(Dead::Skipped(Skip::MissingSlot)) => return Err(Refusal::Incomplete),
                Err(dead) => first_dead = first_dead.or(Some(dead)),
            }
        }
        if live_fees < ledger.rules().fee_price.fee(Weight(weight.0 / 2)) {
            return Err(Refusal::Unpaid(first_dead.unwrap_or(Dead::None)));
        }
        Ok(claims)
    }

    /// Adds a transaction to `claims`, unless they and the books leave it dead.
    fn claim(&self, claims: &mut Books, transaction: &Transaction, balance: Amount) -> Result<(), Dead> {
        let (id, body) = (transaction.id(), transaction.body());
        let reserved = claims.reserved.get(&body.signer).or(self.books.reserved.get(&body.signer));
        let reserved = reserved.copied().unwrap_or_default();
        if self.books.ids.contains(&id) || claims.ids.contains(&id) {
            return Err(Dead::Waiting);
        }
        if reserved.saturating_add(body.fee) > balance {
            return Err(Dead::Reserved);
        }
        // Its payments too, or one transfer could empty the account behind a block's worth of fees.
        claims.reserved.insert(body.signer, reserved.saturating_add(transaction.max_cost()));
        claims.ids.insert(id);
        Ok(())
    }
}
