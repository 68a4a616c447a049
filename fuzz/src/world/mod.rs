//! A short chain on which every module has been used, and which ends under protocol 2. It is the same in every run.

pub(crate) mod actions;
pub(crate) mod directory;
pub(crate) mod keys;
mod node;
mod wire;

use std::time::Duration;

use tamandua_client::light::LightBlock;
use tamandua_dictionary::{KeySet, Mirror, Placed, Prover, Source, Witness};
use tamandua_ledger::modules::{Label, bank};
use tamandua_ledger::*;
use tamandua_primitives::{SigningKey, vector::Kzg};
use tamandua_replica::engine::Engine;
use tamandua_store::MemoryStore;

use self::directory::Operator;
pub(crate) use self::node::{Node, rows, store_of};
pub(crate) use self::wire::{Frozen, Question, Wire};
use crate::leak;

pub(crate) const BUCKET_SIZE: usize = 8;
/// The last block. Its header proves the state of the one before.
pub(crate) const LAST: u64 = 13;
/// The account that block 11 pays into being.
pub(crate) const NEWCOMER: u8 = 100;
/// The accounts that sign: the owner of everything, and two others. The first two are the validators.
pub(crate) const SIGNERS: u8 = 3;
const TAU: u64 = 8;
const POWERS: [(u8, u64); 2] = [(0, 3), (1, 1)];

pub(crate) fn key(number: u8) -> SigningKey {
    SigningKey::from_seed(&[number; 32])
}

pub(crate) fn address(number: u8) -> Address {
    Address(key(number).public_key())
}

/// The name of the log, the directory, the tenant and the receiver.
pub(crate) fn name() -> Label {
    "demo".parse().unwrap()
}

pub(crate) fn time_ms(height: u64) -> u64 {
    1_700_000_000_000 + 1000 * height
}

pub(crate) fn validator(number: u8, power: u64) -> Validator {
    Validator { consensus_key: key(number).public_key(), voter: address(number), power }
}

pub(crate) fn accounts() -> Vec<(Address, Amount)> {
    let mut accounts = Vec::from_iter((0..24).map(|number| (address(number), Amount(1 << 40))));
    accounts.sort();
    accounts
}

pub(crate) fn genesis() -> Genesis {
    let params = ChainParams::new(BUCKET_SIZE as u32, TAU, 2, Duration::from_secs(1)).unwrap();
    let validators = POWERS.map(|(number, power)| validator(number, power));
    let rules = Rules::new(validators.into(), FeePrice::default()).unwrap();
    Genesis::new(GenesisSpec { chain_id: "fuzz".into(), time_ms: time_ms(0), params, rules }, accounts())
        .unwrap()
}

pub(crate) struct World {
    pub(crate) genesis: Genesis,
    pub(crate) node: Node,
    pub(crate) operator: Operator,
    pub(crate) prover: Prover<Kzg>,
    /// The whole dictionary at each height: the truth that proofs are compared with.
    pub(crate) states: Vec<Mirror<Kzg>>,
    /// The transaction of each block.
    pub(crate) landed: Vec<Transaction>,
    /// One that was signed for the first blocks, and never sent.
    pub(crate) expired: Transaction,
}

impl World {
    pub(crate) fn new() -> &'static Self {
        let (genesis, (operator, epochs)) = (genesis(), Operator::new());
        let scheme = genesis.chain().params.scheme();
        let entries = accounts().into_iter().map(|(address, balance)| bank::account_entry(&address, balance));
        let mut world = Self {
            node: Node::open(MemoryStore::new(), &genesis),
            prover: Prover::new(scheme.clone()),
            states: vec![Mirror::genesis(scheme, entries).unwrap()],
            landed: Vec::new(),
            expired: sign(genesis.chain(), Height(1), 2, vec![actions::transfer(3, 1)]).unwrap(),
            genesis,
            operator,
        };
        for (signer, actions) in actions::history(world.chain(), epochs) {
            world.land(signer, actions);
        }
        // Half a bucket is left of the tail, so that a refill is wanted.
        let digest = world.node.tip().dictionary;
        let tail = digest.size as usize - digest.tail_start as usize * BUCKET_SIZE;
        world.land(0, actions::deletions(tail - BUCKET_SIZE / 2));
        assert_eq!(world.height(), Height(LAST));
        leak(world)
    }

    fn land(&mut self, signer: u8, actions: Vec<Action>) {
        let transaction = self.sign(signer, actions).unwrap();
        let (record, state) = self.node.execute(self.bundle(vec![transaction.clone()]), self.state());
        assert!(matches!(record.receipts[0].outcome, Outcome::Applied { .. }), "{:?}", record.receipts);
        self.states.push(state);
        self.landed.push(transaction);
    }

    pub(crate) fn chain(&self) -> &Chain {
        self.genesis.chain()
    }

    pub(crate) fn height(&self) -> Height {
        self.state().height()
    }

    pub(crate) fn state(&self) -> &Mirror<Kzg> {
        self.states.last().unwrap()
    }

    pub(crate) fn ledger(&self) -> Ledger {
        let (snapshot, app_hash) = self.node.snapshot();
        Ledger::restore(self.chain().clone(), snapshot, app_hash).unwrap()
    }

    pub(crate) fn header(&self, height: u64) -> LightBlock {
        self.node.engine.light_block(Some(height)).unwrap()
    }

    /// A transaction for the next block, unless `actions` are over a limit.
    pub(crate) fn sign(&self, signer: u8, actions: Vec<Action>) -> Option<Transaction> {
        sign(self.chain(), self.height().next(), signer, actions)
    }

    pub(crate) fn bundle(&self, transactions: Vec<Transaction>) -> Vec<u8> {
        let keys = self.node.archive.replica().tip().protocol.bundle_keys(&transactions);
        let witness = self.prover.witness(self.state(), &keys).unwrap();
        Item::Bundle(Bundle { transactions, witness }).encode()
    }

    /// Witnesses of both kinds, fresh and stale.
    pub(crate) fn witnesses(&self, keys: &KeySet) -> [Witness; 3] {
        let stale = &self.states[LAST as usize - 4];
        let prover = &self.prover;
        [
            prover.witness(self.state(), keys),
            prover.single_witness(self.state(), keys),
            prover.witness(stale, keys),
        ]
        .map(Result::unwrap)
    }

    /// Executes `item` as the next block of a copy of the chain.
    pub(crate) fn try_out(&self, item: Vec<u8>) -> BlockRecord {
        self.copy().execute(item, self.state()).0
    }

    /// Another node at the same height.
    pub(crate) fn copy(&self) -> Node {
        Node::open(store_of(&rows(&self.node.store)), &self.genesis)
    }

    pub(crate) fn assert_true(&self, witness: &Witness) {
        for Placed { index, slot } in witness.slots() {
            let bucket = self.states[witness.height().0 as usize].slots(index.bucket(BUCKET_SIZE)).unwrap();
            assert_eq!(*slot, bucket[index.position(BUCKET_SIZE)], "a false slot was verified");
        }
    }
}

fn sign(chain: &Chain, first: Height, signer: u8, actions: Vec<Action>) -> Option<Transaction> {
    let last = first.plus(TAU - 1);
    let body = Body { signer: address(signer), first, last, fee: Amount::ZERO, salt: [0; 16], actions };
    let fee = FeePrice::default().fee(body.weight_with_single_proofs());
    Body { fee, ..body }.sign(chain, &key(signer)).ok()
}
