//! The transactions that an archive has promised to bundle. It takes no socket and no clock.

use std::collections::{BTreeMap, HashMap, HashSet};

use tamandua_ledger::limits::{MAX_BLOCK_WEIGHT, MAX_TRANSACTION_WEIGHT};
use tamandua_ledger::{Address, Amount, Height, Transaction, TxId};
use tamandua_protocol::Admission;

use super::shares::{Share, Shares};
use crate::history::PayerSlots;

/// Two full blocks: about 40,000 transfers.
const CAPACITY: u64 = 2 * MAX_BLOCK_WEIGHT.0;
/// Past one full block, the pool takes only what it has got landed in about this many blocks. More would expire
/// in the queue of a slow archive, after it was accepted.
const RECENT_BLOCKS: u64 = 16;
/// An eighth of the largest pool, which is still room for any one transaction.
const PAYER_SHARE: u64 = MAX_TRANSACTION_WEIGHT.0;
/// A place here is paid for only if its transaction lands, and one cheap transfer can empty the payer first. So a
/// few payers could keep the pool full for almost nothing. This much more is for a payer's one light transaction, and
/// filling it takes a thousand payers.
const NEWCOMERS_ROOM: u64 = MAX_BLOCK_WEIGHT.0 / 8;
const NEWCOMERS_WEIGHT: u64 = NEWCOMERS_ROOM / 1000;
/// For transactions that cannot land yet, unless there is only one.
const EARLY_SHARE: u64 = MAX_BLOCK_WEIGHT.0 / 16;
/// A wallet that offers a transaction again after this many blocks is told "busy", though it stays here. It asks
/// after five block times, in which a flooded chain makes fewer blocks.
const PATIENCE_BLOCKS: u64 = 3;

struct Entry {
    transaction: Transaction,
    /// The first height at which it could have landed.
    since: Height,
    /// The height at which it was last due.
    due: Option<Height>,
    /// Its payer's, and that of any holder whose spending it sponsors.
    shares: [Option<(Address, Share)>; 2],
}

/// What the accounts that a transaction debits have.
pub(super) struct Balances {
    pub(super) payer: Amount,
    /// Of the holder whose spending it sponsors, if there is one.
    pub(super) holder: Amount,
}

#[derive(Default)]
pub(crate) struct Pool {
    /// By number of arrival.
    queue: BTreeMap<u64, Entry>,
    arrivals: HashMap<TxId, u64>,
    next_arrival: u64,
    payer_slots: HashMap<TxId, PayerSlots>,
    /// Those that have been in a bundle.
    bundled: HashSet<TxId>,
    /// The sponsored bodies that are here. Only one carrier of each can land, and so pay for its place.
    sponsored: HashSet<TxId>,
    shares: Shares,
    weight: u64,
    /// Of the transactions that the next block cannot have.
    early_weight: u64,
    /// The weight that has landed from here. It fades with each block.
    recently_landed: u64,
    has_news: bool,
}

impl Pool {
    /// Adds a transaction, if there is room and the earlier ones leave its payer enough for the fee.
    pub(super) fn add(
        &mut self,
        transaction: Transaction,
        balances: Balances,
        slots: PayerSlots,
        next: Height,
    ) -> Admission {
        if let Some(admission) = self.foregone(&transaction, next) {
            return admission;
        }
        let (body, weight) = (transaction.body(), transaction.weight().0);
        let held = self.shares.of(&body.signer);
        let is_covered = held.cost + u128::from(body.fee.0) <= balances.payer.0.into();
        if !is_covered || held.weight + weight > PAYER_SHARE {
            return Admission::Busy;
        }
        let spending = transaction.least_cost()..=transaction.max_cost();
        let own = Share { weight, cost: self.shares.cost(&body.signer, balances.payer, spending, body.fee) };
        let sponsored = transaction.sponsored_spending().map(|(holder, spending)| {
            (
                holder,
                Share { weight: 0, cost: self.shares.cost(&holder, balances.holder, spending, Amount::ZERO) },
            )
        });
        let shares = [Some((body.signer, own)), sponsored];
        shares.into_iter().flatten().for_each(|(account, share)| self.shares.add(account, share));
        self.weight += weight;
        self.early_weight += if body.first > next { weight } else { 0 };
        let since = body.first.max(next);
        self.sponsored.extend(transaction.ids().skip(1));
        self.payer_slots.insert(transaction.id(), slots);
        self.arrivals.insert(transaction.id(), self.next_arrival);
        self.queue.insert(self.next_arrival, Entry { transaction, since, due: None, shares });
        self.next_arrival += 1;
        self.has_news = true;
        Admission::Accepted
    }

    /// The answer to `transaction` before block `next`, if that depends on neither its signature nor its payer's balance.
    pub(super) fn foregone(&self, transaction: &Transaction, next: Height) -> Option<Admission> {
        if let Some(entry) = self.arrivals.get(&transaction.id()).and_then(|arrival| self.queue.get(arrival))
        {
            return Some(if next < entry.since.plus(PATIENCE_BLOCKS) {
                Admission::Accepted
            } else {
                Admission::Busy
            });
        }
        let (body, weight) = (transaction.body(), transaction.weight().0);
        let is_newcomer = weight <= NEWCOMERS_WEIGHT && self.shares.of(&body.signer).weight == 0;
        let room = CAPACITY.min(MAX_BLOCK_WEIGHT.0 + self.recently_landed)
            + if is_newcomer { NEWCOMERS_ROOM } else { 0 };
        let is_too_early =
            body.first > next && self.early_weight > 0 && self.early_weight + weight > EARLY_SHARE;
        let is_rival = transaction.ids().skip(1).any(|body| self.sponsored.contains(&body));
        (is_too_early || is_rival || self.weight + weight > room).then_some(Admission::Busy)
    }

    /// As they were when the transaction came.
    pub(super) fn payer_slots(&self, id: TxId) -> Option<PayerSlots> {
        self.payer_slots.get(&id).cloned()
    }

    /// Leaves those of `ids` that are not here.
    pub(crate) fn drop_waiting(&self, ids: &mut Vec<TxId>) {
        ids.retain(|id| !self.arrivals.contains_key(id));
    }

    pub(super) fn remove(&mut self, id: TxId) {
        let Some(Entry { transaction, shares, .. }) =
            self.arrivals.remove(&id).and_then(|arrival| self.queue.remove(&arrival))
        else {
            return;
        };
        self.weight -= transaction.weight().0;
        self.bundled.remove(&id);
        transaction.ids().skip(1).for_each(|body| _ = self.sponsored.remove(&body));
        self.payer_slots.remove(&id);
        shares.into_iter().flatten().for_each(|(account, share)| self.shares.remove(account, share));
    }

    /// Notes that the engine has judged a bundle of `transactions`.
    pub(super) fn mark_bundled(&mut self, transactions: &[Transaction]) {
        self.bundled
            .extend(transactions.iter().map(Transaction::id).filter(|id| self.arrivals.contains_key(id)));
    }

    /// Those of `transactions` that have been in a bundle, and the others.
    pub(super) fn split_bundled(
        &self,
        transactions: Vec<Transaction>,
    ) -> (Vec<Transaction>, Vec<Transaction>) {
        transactions.into_iter().partition(|transaction| self.bundled.contains(&transaction.id()))
    }

    /// Follows a block that executed `landed`.
    pub(crate) fn block(&mut self, height: Height, landed: impl Iterator<Item = TxId>) {
        let before = self.weight;
        landed.for_each(|id| self.remove(id));
        self.recently_landed -= self.recently_landed.div_ceil(RECENT_BLOCKS);
        self.recently_landed += before - self.weight;
        let held = self.queue.values().map(|entry| &entry.transaction);
        let early = held.clone().filter(|transaction| transaction.body().first > height.next());
        self.early_weight = early.map(|transaction| transaction.weight().0).sum();
        let expired: Vec<_> =
            held.filter(|transaction| transaction.body().last <= height).map(Transaction::id).collect();
        expired.into_iter().for_each(|id| self.remove(id));
        self.has_news = true;
    }

    /// Whether a block or a transaction has come since the last [`take_due`](Self::take_due).
    pub(crate) fn has_news(&self) -> bool {
        self.has_news
    }

    /// The transactions to look at now, oldest first. Each is due once at every height of its range.
    pub(super) fn take_due(&mut self, latest: Height) -> Vec<Transaction> {
        self.has_news = false;
        let begun = self.queue.values_mut().filter(|entry| entry.transaction.body().first <= latest.next());
        begun
            .filter_map(|Entry { transaction, due, .. }| {
                (due.replace(latest) != Some(latest)).then(|| transaction.clone())
            })
            .collect()
    }
}
