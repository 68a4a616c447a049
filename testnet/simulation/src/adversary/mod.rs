//! Those who do harm on purpose. They hear every transaction, and can prove anything about any height.

mod bundler;
mod floods;
mod liar;
mod proposer;

use tamandua_dictionary::{KeySet, Prover, Witness};
use tamandua_ledger::{Bundle, Height, Item, Protocol, Transaction};

use crate::cast::{self, ATTACKER};
use crate::world::World;

#[derive(Default)]
pub(crate) struct Adversary {
    /// Every transaction that was sent to an archive.
    heard: Vec<Transaction>,
    /// The floods' items, and the height that they were made at.
    flood: Option<(Height, Vec<Vec<u8>>)>,
    /// The liar's earlier replies.
    replies: Vec<Vec<u8>>,
}

fn encode(transactions: Vec<Transaction>, witness: Witness) -> Vec<u8> {
    Item::Bundle(Bundle { transactions, witness }).encode()
}

impl World {
    /// The height from which a witness is `age` blocks old in the next block, or else genesis.
    fn height_aged(&self, age: u64) -> Height {
        self.oracle.height().next().minus(age)
    }

    fn witness(&self, height: Height, keys: &KeySet) -> Witness {
        let prover = Prover::new(self.plan.params.scheme());
        prover.witness(self.oracle.mirror(height), keys).expect("the mirror has every slot")
    }

    /// A true bundle, with its witness from `height`.
    pub(crate) fn whole(&self, height: Height, transactions: Vec<Transaction>) -> Vec<u8> {
        let witness = self.witness(height, &Protocol::of(self.oracle.version()).bundle_keys(&transactions));
        encode(transactions, witness)
    }

    /// A bundle whose witness is true, but leaves out the slots of one key.
    fn stripped(&mut self, height: Height, transaction: Transaction) -> Vec<u8> {
        let mut keys = Protocol::of(self.oracle.version()).keys(&transaction).entries().to_vec();
        keys.remove(self.dice.place(keys.len()));
        let item = encode(vec![transaction], self.witness(height, &keys.into_iter().collect()));
        self.oracle.stripped.insert(item.clone());
        item
    }

    /// A bundle that has the body, and so the id, of a real transaction, but not its signature.
    fn unsigned(&mut self, height: Height, transaction: &Transaction) -> Vec<u8> {
        let signature = cast::key(ATTACKER).sign(b"something else");
        let forgery = Transaction::new(transaction.body().clone(), signature).expect("the body was valid");
        let item = self.whole(height, vec![forgery]);
        self.oracle.forged.insert(item.clone());
        item
    }
}
