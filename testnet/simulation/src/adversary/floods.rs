//! Floods. They come right after each block, and so before anything honest.

use tamandua_dictionary::Value;
use tamandua_ledger::modules::kv::{self, Name, entry_key};
use tamandua_ledger::{Action, Transaction};

use super::encode;
use crate::cast::{self, ATTACKER, DRIFTERS, MISER, PAUPER, SPOILER};
use crate::node::MEMPOOL_ITEMS;
use crate::plan::Fault;
use crate::world::World;

/// More than the tail holds in most plans.
const DELETED_NAMES: u8 = 9;

impl World {
    /// Floods a node that has just committed the newest block.
    pub(crate) fn flood(&mut self, node: usize) {
        if self.has(Fault::UnfundedFlood) || self.has(Fault::OneFeeFlood) {
            self.flood_items().into_iter().for_each(|item| self.inject(node, item));
        }
        if !self.nodes[node].is_archive {
            return;
        }
        if self.strikes(Fault::UnfundedFlood, 100) {
            let transactions = self.many(PAUPER, cast::transfer(ATTACKER, 1), 3);
            self.submit(node, transactions);
        }
        if node == self.archives()[0] && self.strikes(Fault::DeletionFlood, 100) {
            let transactions = self.deletions();
            self.submit(node, transactions);
        }
    }

    /// Transactions that differ only in their salts.
    fn many(&mut self, who: usize, action: Action, count: usize) -> Vec<Transaction> {
        (0..count).map(|_| self.sign(who, self.chain.height().next(), vec![action.clone()])).collect()
    }

    /// Of each flood, enough bundles to fill a mempool. They are made once a block, for all nodes.
    fn flood_items(&mut self) -> Vec<Vec<u8>> {
        let height = self.oracle.height();
        if let Some((_, items)) = self.adversary.flood.as_ref().filter(|(made, _)| *made == height) {
            return items.clone();
        }
        let mut items = Vec::new();
        // The miser pays all that it has to itself, so each of its transactions rules out the others.
        for (fault, who) in [(Fault::UnfundedFlood, PAUPER), (Fault::OneFeeFlood, MISER)] {
            if self.strikes(fault, 100) {
                let transactions = self.many(who, cast::transfer_all(who), MEMPOOL_ITEMS);
                let witness = self.witness(height, transactions[0].keys());
                items.extend(transactions.into_iter().map(|one| encode(vec![one], witness.clone())));
            }
        }
        self.adversary.flood = Some((height, items.clone()));
        items
    }

    /// Makes some names, or deletes them three at a time, and then empties an account.
    fn deletions(&mut self) -> Vec<Transaction> {
        let (first, owner) = (self.chain.height().next(), cast::address(ATTACKER));
        let names = (0..DELETED_NAMES).map(|number| Name::new(&[number]).expect("one byte fits"));
        let (present, absent): (Vec<_>, Vec<_>) =
            names.partition(|name| self.oracle.state.contains_key(&entry_key(&owner, name)));
        let groups: Vec<Vec<Action>> = if present.is_empty() {
            vec![absent.into_iter().map(|name| kv::Action::Put(name, Value::from(1)).into()).collect()]
        } else {
            let delete = |name: &Name| kv::Action::Delete(name.clone()).into();
            present.chunks(3).map(|names| names.iter().map(delete).collect()).collect()
        };
        let mut transactions: Vec<_> =
            groups.into_iter().map(|actions| self.sign(ATTACKER, first, actions)).collect();
        let drifter = DRIFTERS.start + self.dice.place(DRIFTERS.len());
        transactions.push(self.sign(drifter, first, vec![cast::transfer_all(ATTACKER)]));
        transactions
    }

    /// Just before an archive bundles, gives it transactions, and shows validators one that reserves their fees.
    /// The archive's bundle is then mostly dead to them.
    pub(crate) fn spoil(&mut self, archive: usize) {
        if self.strikes(Fault::SpoilingFlood, 100) {
            let padding = self.many(SPOILER, cast::transfer(ATTACKER, 1), 2);
            self.submit(archive, padding);
            let rival = self.many(SPOILER, cast::transfer_all(SPOILER), 1);
            let item = self.whole(self.oracle.height(), rival);
            self.validators().into_iter().for_each(|validator| self.inject(validator, item.clone()));
        }
    }
}
