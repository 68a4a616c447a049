//! What an item lays claim to, taking its signatures and its proof on trust. Skipped transactions pay nothing, so
//! waiting must be earned.

use std::collections::{HashMap, HashSet};

use tamandua_ledger::{
    Address, Amount, Bundle, Decoded, Item, Ledger, Load, Rejection, Skip, Transaction, TxId, Weight,
};

use super::budget::Source;
use super::refusal::{Dead, Refusal};
use super::{Arrival, Mempool};

/// How much of a block all waiting items may take, in percent. Each is checked once, and kept in memory.
pub(super) const CAPACITY: u64 = 400;
/// So much of that is kept from strangers' items, and as much from long ones.
const RESERVE: u64 = 50;
const SHORT_ITEM: u64 = 3;
/// For items whose fees are paid only if they make the very next block, which may have been proposed already.
const FLEETING_CAPACITY: u64 = 6;

#[derive(Default)]
pub(super) struct Claims {
    pub(super) ids: HashSet<TxId>,
    reserved: HashMap<Address, Amount>,
    pub(super) load: Load,
    pub(super) fleeting: Load,
}

impl Claims {
    pub(super) fn add(&mut self, more: Self) {
        self.ids.extend(more.ids);
        self.reserved.extend(more.reserved);
        (self.load, self.fleeting) = (self.load + more.load, self.fleeting + more.fleeting);
    }
}

impl Mempool {
    /// What an item would add to the books, if it may wait.
    pub(super) fn claims(
        &self,
        ledger: &Ledger,
        decoded: &Decoded,
        arrival: Arrival,
        source: Source,
    ) -> Result<Claims, Refusal> {
        let (item, params) = (decoded.item(), ledger.chain().params);
        ledger.dictionary().check_age(item.height()).map_err(Rejection::Age)?;
        let max_age = self.max_age(arrival, params.tau());
        if item.height() < ledger.height().minus(max_age) {
            return Err(Refusal::Stale(max_age));
        }
        let wanted = ledger.summary().dictionary.wanted_refills(&params.dictionary(), params.bucket_size());
        match item {
            Item::Bundle(bundle) => {
                let claims = self.bundle_claims(ledger, bundle, decoded.load())?;
                self.check_room(&claims, ledger.room(), arrival, source).map(|()| claims)
            }
            // It needs no room: the tail wants only so many, and they go first.
            Item::Refill(refill)
                if wanted.contains(&refill.bucket) && self.refill(refill.bucket).is_none() =>
            {
                Ok(Claims { load: decoded.load(), ..Claims::default() })
            }
            _ => Err(Refusal::Unwanted),
        }
    }

    fn check_room(
        &self,
        claims: &Claims,
        block: Load,
        arrival: Arrival,
        source: Source,
    ) -> Result<(), Refusal> {
        let (held, mut capacity) = (&self.books.claims, CAPACITY);
        if arrival == Arrival::New {
            let is_fleeting = claims.fleeting != Load::default();
            if is_fleeting && !(held.fleeting + claims.fleeting).fits_in(block.percent(FLEETING_CAPACITY)) {
                return Err(Refusal::Fleeting);
            }
            let is_long = !claims.load.fits_in(block.percent(SHORT_ITEM));
            capacity -= RESERVE * (u64::from(source == Source::Stranger) + u64::from(is_long));
        }
        (held.load + claims.load).fits_in(block.percent(capacity)).then_some(()).ok_or(Refusal::Full)
    }

    fn bundle_claims(&self, ledger: &Ledger, bundle: &Bundle, load: Load) -> Result<Claims, Refusal> {
        let (mut claims, mut first_dead) = (Claims { load, ..Claims::default() }, None);
        let (mut live_fees, mut lasting_fees) = (Amount::ZERO, Amount::ZERO);
        for transaction in &bundle.transactions {
            let standing = ledger.standing(transaction, &bundle.witness).map_err(Dead::from);
            match standing.and_then(|standing| {
                self.claim(&mut claims, transaction, standing.balance).map(|()| standing)
            }) {
                Ok(standing) => {
                    let body = transaction.body();
                    // Another sponsor's transaction can make it a duplicate, and pay only the least for that.
                    let most = body
                        .sponsored()
                        .map(|_| ledger.rules().fee_price.fee(body.weight_with_single_proofs()));
                    let fee = body.fee.min(most.unwrap_or(Amount::MAX));
                    claims.load.record_bytes += standing.record_bytes;
                    live_fees = live_fees.saturating_add(fee);
                    if body.last > ledger.height().next() {
                        lasting_fees = lasting_fees.saturating_add(fee);
                    }
                }
                // An earlier item could supply the slot, and the transaction would then spend what was never
                // reserved. No honest witness lacks one.
                Err(Dead::Skipped(Skip::MissingSlot)) => return Err(Refusal::Incomplete),
                Err(dead) => {
                    // Its payer may have the fee after all, and what it sponsors then runs.
                    if let Dead::Reserved | Dead::Skipped(Skip::CannotPay(_)) = dead {
                        self.reserve_sponsored(&mut claims, transaction);
                    }
                    first_dead = first_dead.or(Some(dead));
                }
            }
        }
        let due = ledger.rules().fee_price.fee(Weight(load.weight.0 / 2));
        if live_fees < due {
            return Err(Refusal::Unpaid(first_dead.unwrap_or(Dead::None)));
        }
        // What does not fit is skipped.
        claims.load.record_bytes = claims.load.record_bytes.min(ledger.room().record_bytes);
        claims.fleeting = if lasting_fees < due { claims.load } else { Load::default() };
        Ok(claims)
    }

    /// Adds a transaction to `claims`, unless they and the books leave it dead.
    pub(super) fn claim(
        &self,
        claims: &mut Claims,
        transaction: &Transaction,
        balance: Amount,
    ) -> Result<(), Dead> {
        let (body, held) = (transaction.body(), &self.books.claims);
        if transaction.ids().any(|id| held.ids.contains(&id) || claims.ids.contains(&id)) {
            return Err(Dead::Waiting);
        }
        let reserved = self.reserved(claims, &body.signer);
        if reserved.saturating_add(body.fee) > balance {
            return Err(Dead::Reserved);
        }
        // Its payments too, or one transfer could empty the account behind a block's worth of fees.
        claims.reserved.insert(body.signer, reserved.saturating_add(transaction.max_cost()));
        self.reserve_sponsored(claims, transaction);
        claims.ids.extend(transaction.ids());
        Ok(())
    }

    fn reserve_sponsored(&self, claims: &mut Claims, transaction: &Transaction) {
        if let Some((holder, spending)) = transaction.sponsored_spending() {
            claims.reserved.insert(holder, self.reserved(claims, &holder).saturating_add(*spending.end()));
        }
    }

    fn reserved(&self, claims: &Claims, account: &Address) -> Amount {
        claims.reserved.get(account).or(self.books.claims.reserved.get(account)).copied().unwrap_or_default()
    }
}
