//! Bundlers that get to a validator before the archive does.

use tamandua_ledger::modules::{bank, carrier};
use tamandua_ledger::{Amount, Height, Transaction};
use tamandua_primitives::Signature;

use crate::cast::{self, ATTACKER, DRIFTERS};
use crate::plan::Fault;
use crate::world::World;

impl World {
    /// Learns of transactions that are on their way to an archive.
    pub(crate) fn overhear(&mut self, transactions: &[Transaction]) {
        let is_new = |transaction: &&Transaction| !self.adversary.heard.contains(transaction);
        let new: Vec<_> = transactions.iter().filter(is_new).cloned().collect();
        self.adversary.heard.extend(new.iter().cloned());
        let Some(victim) = self.dice.pick(&new) else { return };
        // As stale as a mempool allows.
        let age = self.dice.within(1..=self.plan.params.tau() / 2 + 1);
        let (height, mut items) = (self.height_aged(age), Vec::new());

        for (body, signature) in new.iter().filter_map(|transaction| transaction.body().sponsored()) {
            items.extend(self.dice.chance(40).then(|| self.rival_sponsor(height, body.clone(), signature)));
        }
        if self.strikes(Fault::FrontRunningBundler, 30) {
            let transactions = [self.disturb(&victim), vec![victim.clone()]].concat();
            items.push(self.whole(height, transactions));
        }
        if self.strikes(Fault::StrippingBundler, 30) {
            let is_signed = self.dice.chance(70);
            items.push(if is_signed {
                self.stripped(height, victim.clone())
            } else {
                self.unsigned(height, &victim)
            });
        }
        if self.strikes(Fault::DuplicatingBundler, 30) {
            items.push(self.whole(height, [new, vec![victim.clone()]].concat()));
            items.push(self.whole(height, vec![victim]));
        }
        for item in items {
            let validator = self.dice.pick(&self.validators()).expect("there is a validator");
            self.inject(validator, item);
        }
    }

    /// A bundle in which another sponsor carries a holder's body, as it was signed or altered.
    fn rival_sponsor(&mut self, height: Height, body: carrier::Sponsored, signature: Signature) -> Vec<u8> {
        let mut own = body.clone();
        match self.dice.within(1..=5) {
            1 => own.actions = vec![cast::transfer_all(ATTACKER)],
            2 => own.salt = self.dice.salt(),
            3 => (own.first, own.last) = (own.first.next(), own.last.next()),
            _ => {}
        }
        let is_altered = own != body;
        let rival =
            self.sign(ATTACKER, own.first, vec![carrier::Action::Sponsored(own.into(), signature).into()]);
        let item = self.whole(height, vec![rival]);
        if is_altered {
            self.note("sponsor: altered a body", "");
            self.oracle.forged.insert(item.clone());
        }
        item
    }

    /// Transactions that outdate the victim's witness: one changes its payer's slot, and one moves another slot.
    fn disturb(&mut self, victim: &Transaction) -> Vec<Transaction> {
        let (first, drifter) = (self.chain.height().next(), DRIFTERS.start + self.dice.place(DRIFTERS.len()));
        let gift = bank::Action::Transfer { to: victim.body().signer, amount: Amount(1) };
        vec![
            self.sign(ATTACKER, first, vec![gift.into()]),
            self.sign(drifter, first, vec![cast::transfer_all(ATTACKER)]),
        ]
    }
}
