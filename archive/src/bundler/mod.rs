//! From wallets' transactions to items for the mempool, again and again until each lands or expires.

mod pool;
mod shares;
mod verdict;

use std::collections::BTreeMap;

use tamandua_dictionary::Source;
use tamandua_ledger::limits::MAX_ITEM_BYTES;
use tamandua_ledger::{Bundle, Item, Skip, Transaction, Weight};
use tamandua_protocol::Admission;
use tamandua_replica::Tip;
use tamandua_replica::engine::{Engine, EngineError};

use self::pool::Balances;
pub(crate) use self::{pool::Pool, verdict::Verdict};
use crate::history::State;
use crate::{Archive, ArchiveError};

/// A wallet's archive for reading may be a few blocks ahead of this one.
const EARLY_BLOCKS: u64 = 4;
/// About 2,500 transfers. A witness never weighs more than its transactions, so this is well within the limit.
const BUNDLE_WEIGHT: Weight = Weight(4_000_000);
/// A transaction this heavy goes alone, so that its death cannot take a bundle of others out of the mempool.
const HEAVY: Weight = Weight(200_000);
/// Into how many groups the payers are cut whose bundles did not land. Each costs a proof.
const RETRY_GROUPS: usize = 8;

impl Archive {
    /// Takes into the pool those transactions that could land now.
    pub(crate) fn admit(&self, transactions: Vec<Transaction>) -> Result<Vec<Verdict>, ArchiveError> {
        let (chain, history) = (self.replica.chain(), &self.shared.history);
        // Under overload most requests end here. Checking their signatures would take the time that blocks need.
        let coming = history.latest().next();
        let foregone = |transaction| self.shared.pool.lock().foregone(transaction, coming).map(Verdict::from);
        if let Some(admissions) = transactions.iter().map(foregone).collect() {
            return Ok(admissions);
        }
        if !Transaction::are_signed(chain, &transactions) {
            return Ok(vec![Verdict::bad_signature(); transactions.len()]);
        }
        let state = history.at(history.latest())?;
        let (next, Tip { protocol, room, .. }) = (state.height().next(), self.replica.tip());
        let admit = |transaction: Transaction| {
            if self.has_landed(&transaction)? {
                return Ok(Admission::Accepted.into());
            }
            if let Err(error) = protocol.admits(&transaction) {
                return Ok(error.into());
            }
            let body = transaction.body();
            let (slots, balance) = (state.payer_slots(&body.signer)?, state.balance(&body.signer)?);
            let holder = transaction.sponsored_spending().map(|(holder, _)| state.balance(&holder));
            let balances = Balances { payer: balance, holder: holder.transpose()?.unwrap_or_default() };
            let height = body.first.clamp(next, next.plus(EARLY_BLOCKS));
            Ok(match transaction.check_terms(&chain.params, state.summary.fee_price, height) {
                Err(skip) => skip.into(),
                Ok(()) if balance < body.fee => Skip::CannotPay(balance).into(),
                Ok(()) if !protocol.has_room(&transaction, room) => Admission::Busy.into(),
                Ok(()) => self.shared.pool.lock().add(transaction, balances, slots, next).into(),
            })
        };
        let admissions = transactions.into_iter().map(admit).collect();
        self.shared.news.notify_one();
        admissions
    }

    fn has_landed(&self, transaction: &Transaction) -> Result<bool, ArchiveError> {
        transaction.ids().try_fold(false, |has, id| Ok(has || self.shared.history.height_of(id)?.is_some()))
    }

    /// Sends the refills that the tail wants, and bundles what is not in the mempool. Call it after each
    /// block and whenever transactions have come. Tells whether it made a bundle.
    pub fn bundle(&self, engine: &dyn Engine) -> Result<bool, ArchiveError> {
        let due = self.shared.pool.lock().take_due(self.shared.history.latest());
        if !self.has_state() {
            return Ok(false);
        }
        let state = self.shared.history.at(self.shared.history.latest())?;
        let params = self.replica.chain().params;
        for bucket in
            state.summary.dictionary.wanted_refills(&params.dictionary(), params.bucket_size()).rev()
        {
            if !self.replica.has_refill(bucket) {
                self.replica
                    .vouching_for(Item::Refill(state.refill(bucket)?).encode(), |item| submit(engine, item));
            }
        }
        let payable = self.payable(&state, due)?;
        let (retried, fresh) = self.shared.pool.lock().split_bundled(payable);
        let groups = [regroup(retried), vec![fresh]].concat();
        for transactions in groups.iter().flat_map(|group| pack(group)) {
            if !self.send_bundle(engine, &state, transactions)? {
                break;
            }
            self.shared.pool.lock().mark_bundled(transactions);
        }
        Ok(groups.iter().any(|group| !group.is_empty()))
    }

    /// Those of `due` that the mempool would count. One that can no longer pay leaves the pool.
    fn payable(&self, state: &State<'_>, due: Vec<Transaction>) -> Result<Vec<Transaction>, ArchiveError> {
        let (params, mut candidates) = (self.replica.chain().params, Vec::new());
        let Tip { protocol, room, .. } = self.replica.tip();
        for transaction in self.replica.not_waiting(due) {
            let slots = self.shared.pool.lock().payer_slots(transaction.id());
            slots.iter().for_each(|slots| state.recall(slots));
            let balance = state.balance(&transaction.body().signer)?;
            let has_terms =
                transaction.check_terms(&params, state.summary.fee_price, state.height().next()).is_ok();
            if has_terms
                && protocol.admits(&transaction).is_ok()
                && protocol.has_room(&transaction, room)
                && balance >= transaction.body().fee
                && !self.has_landed(&transaction)?
            {
                candidates.push((transaction, balance));
            } else {
                self.shared.pool.lock().remove(transaction.id());
            }
        }
        Ok(self.replica.payable(candidates))
    }

    /// Tells whether the engine may take more.
    fn send_bundle(
        &self,
        engine: &dyn Engine,
        state: &State<'_>,
        transactions: &[Transaction],
    ) -> Result<bool, ArchiveError> {
        let witness = self.prover.witness(state, &self.replica.tip().protocol.bundle_keys(transactions))?;
        let item = Item::Bundle(Bundle { transactions: transactions.to_vec(), witness }).encode();
        // Large neighbouring values can swell a witness, which only proving it shows.
        if item.len() > MAX_ITEM_BYTES && transactions.len() > 1 {
            let (first, second) = transactions.split_at(transactions.len() / 2);
            return Ok(self.send_bundle(engine, state, first)? && self.send_bundle(engine, state, second)?);
        }
        Ok(self.replica.vouching_for(item, |item| submit(engine, item)))
    }
}

/// Tells whether the engine may take more. Whatever it did not take comes due again with the next block.
fn submit(engine: &dyn Engine, item: Vec<u8>) -> bool {
    let result = engine.submit(item).inspect_err(|error| tracing::debug!("an item was not taken: {error}"));
    matches!(result, Ok(()) | Err(EngineError::Refused { .. }))
}

/// Parts the payers of transactions whose bundles did not land, lightest first.
///
/// A payer can spoil a bundle that it has half of, for one fee: it shows validators another transaction that
/// reserves its balance. Those who shared that bundle must not meet it again.
fn regroup(transactions: Vec<Transaction>) -> Vec<Vec<Transaction>> {
    let mut by_payer = BTreeMap::<_, Vec<_>>::new();
    for transaction in transactions {
        by_payer.entry(transaction.body().signer).or_default().push(transaction);
    }
    let mut payers: Vec<_> = by_payer.into_values().collect();
    payers.sort_by_cached_key(|own| own.iter().map(Transaction::weight).sum::<Weight>());
    payers.chunks(payers.len().div_ceil(RETRY_GROUPS).max(1)).map(<[_]>::concat).collect()
}

/// Cuts transactions into bundles, keeping their order.
fn pack(transactions: &[Transaction]) -> impl Iterator<Item = &[Transaction]> {
    let mut total = Weight(0);
    transactions.chunk_by(move |last, next| {
        total = total + last.weight();
        let joins = last.weight() < HEAVY && next.weight() < HEAVY && total + next.weight() <= BUNDLE_WEIGHT;
        if !joins {
            total = Weight(0);
        }
        joins
    })
}
