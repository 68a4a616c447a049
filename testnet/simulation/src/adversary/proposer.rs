//! A proposer that puts what it likes in a block.

use std::sync::Arc;

use tamandua_dictionary::{Slot, Source, Value, Witness};
use tamandua_ledger::{Height, Item, Transaction};

use super::encode;
use crate::cast::{self, ATTACKER, PAUPER};
use crate::plan::Fault;
use crate::world::World;

impl World {
    pub(crate) fn tamper(&mut self, items: &mut Vec<Vec<u8>>) {
        if !items.is_empty() && self.strikes(Fault::OmittingProposer, 50) {
            items.retain(|_| self.dice.chance(25));
        }
        if items.len() > 1 && self.strikes(Fault::ReorderingProposer, 80) {
            self.dice.shuffle(items);
        }
        if self.strikes(Fault::StuffingProposer, 60) {
            self.stuff(items);
        }
    }

    fn stuff(&mut self, items: &mut Vec<Vec<u8>>) {
        // Mostly at the very edge of the window.
        let (tau, place) = (self.plan.params.tau(), self.dice.place(items.len() + 1));
        let any_age = self.dice.within(1..=tau);
        let age = self.dice.one_of([tau, tau, tau, tau + 1, any_age]);
        let height = self.height_aged(age);
        let heard = self.dice.pick(&self.adversary.heard).unwrap_or_else(|| self.crowd_signs());
        let stuffing = match self.dice.within(1..=12) {
            1..=7 => {
                let transactions = self.medley(heard);
                vec![self.whole(height, transactions)]
            }
            8 => vec![self.refill(height)],
            // Whether a stripped bundle is executed depends on the window. It goes last, or just before a whole
            // one, so that the oracle knows the order of execution either way.
            9 => {
                let transaction = self.crowd_signs();
                let stripped = self.stripped(height, transaction.clone());
                if self.dice.chance(60) {
                    return items.push(stripped);
                }
                vec![stripped, self.whole(height, vec![transaction])]
            }
            10 => vec![self.unsigned(height, &heard)],
            11 => vec![self.with_false_balances(height)],
            _ => vec![[&[1, self.dice.one_of([0, 1, 2])], &self.dice.salt()[..]].concat()],
        };
        items.splice(place..place, stuffing);
    }

    /// Replays at the end of their range and just past it, a new transaction twice, and one that cannot pay.
    fn medley(&mut self, heard: Transaction) -> Vec<Transaction> {
        let latest = self.oracle.height();
        let executed = self.oracle.executed.values().map(|executed| &executed.transaction);
        let ending =
            executed.filter(|transaction| (latest..=latest.next()).contains(&transaction.body().last));
        let mut transactions: Vec<_> = ending.take(3).cloned().collect();
        let new = self.crowd_signs();
        let unfunded = self.sign(PAUPER, latest.next(), vec![cast::transfer(ATTACKER, 1)]);
        transactions.extend([heard, new.clone(), new, unfunded]);
        self.dice.shuffle(&mut transactions);
        transactions
    }

    /// A stale refill of the bucket just below the tail, whether it is wanted or not.
    fn refill(&self, height: Height) -> Vec<u8> {
        let (mirror, bucket) = (self.oracle.mirror(height), self.oracle.summary().dictionary.tail_start);
        let refill = mirror.refill(bucket.saturating_sub(1)).or_else(|_| mirror.refill(0));
        Item::Refill(refill.expect("there is a first bucket")).encode()
    }

    /// A bundle whose witness has a true proof, but slots that make everyone rich.
    fn with_false_balances(&mut self, height: Height) -> Vec<u8> {
        let transaction =
            self.sign(ATTACKER, self.oracle.height().next(), vec![cast::transfer_all(ATTACKER)]);
        let witness = self.witness(height, transaction.keys());
        let mut slots = witness.slots().to_vec();
        for placed in &mut slots {
            placed.slot = Arc::new(Slot { value: Value::from(1 << 40), ..(*placed.slot).clone() });
        }
        let forgery = Witness::new(height, slots, witness.proof().clone()).expect("it has the same shape");
        let item = encode(vec![transaction], forgery);
        self.oracle.forged.insert(item.clone());
        item
    }
}
