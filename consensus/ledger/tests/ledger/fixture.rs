//! A ledger with a mirror to make its witnesses.

use std::cell::Cell;
use std::collections::VecDeque;
use std::time::Duration;

use tamandua_dictionary::{Key, KeySet, Mirror, Prover, Source, Value};
use tamandua_ledger::modules::{bank, kv};
use tamandua_ledger::*;
use tamandua_primitives::{SigningKey, vector::Kzg};

pub(crate) const TAU: u64 = 6;
pub(crate) const FUNDED: u8 = 40;
pub(crate) const START: Amount = Amount(10_000_000);

pub(crate) fn key(number: u8) -> SigningKey {
    SigningKey::from_seed(&[number; 32])
}

pub(crate) fn address(number: u8) -> Address {
    Address(key(number).public_key())
}

pub(crate) fn name(text: &str) -> kv::Name {
    kv::Name::new(text.as_bytes()).unwrap()
}

pub(crate) fn value(text: &str) -> Value {
    Value::new(text.as_bytes()).unwrap()
}

pub(crate) fn transfer(to: u8, amount: u64) -> Action {
    bank::Action::Transfer { to: address(to), amount: Amount(amount) }.into()
}

pub(crate) fn validator(number: u8, power: u64) -> Validator {
    Validator { consensus_key: key(number).public_key(), voter: address(number), power }
}

pub(crate) fn spec(chain_id: &str) -> GenesisSpec {
    let params = ChainParams::new(4, TAU, 1, Duration::from_secs(1)).unwrap();
    let rules = Rules::new(vec![validator(200, 1)], FeePrice::default()).unwrap();
    GenesisSpec { chain_id: chain_id.into(), time_ms: 1_000, params, rules }
}

/// In the order of their slots.
pub(crate) fn funded() -> Vec<u8> {
    let mut numbers: Vec<u8> = (0..FUNDED).collect();
    numbers.sort_by_key(|&number| address(number));
    numbers
}

pub(crate) struct Fixture {
    pub(crate) genesis: Genesis,
    pub(crate) ledger: Ledger,
    pub(crate) mirror: Mirror<Kzg>,
    pub(crate) window: VecDeque<BlockRecord>,
    prover: Prover<Kzg>,
    salt: Cell<u128>,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        Self::named("test")
    }

    pub(crate) fn named(chain_id: &str) -> Self {
        Self::of(spec(chain_id))
    }

    /// 41 slots in buckets of four, so the tail has one slot.
    pub(crate) fn of(spec: GenesisSpec) -> Self {
        let accounts: Vec<_> = funded().into_iter().map(|number| (address(number), START)).collect();
        let genesis = Genesis::new(spec, accounts.clone()).unwrap();
        let scheme = genesis.chain().params.scheme();
        let entries = accounts.iter().map(|(address, balance)| bank::account_entry(address, *balance));
        Self {
            ledger: Ledger::genesis(&genesis).unwrap(),
            mirror: Mirror::genesis(scheme.clone(), entries).unwrap(),
            window: genesis.snapshot().window.clone().into(),
            prover: Prover::new(scheme),
            salt: Cell::new(0),
            genesis,
        }
    }

    /// A body for the next τ blocks, with the least fee.
    pub(crate) fn body(&self, signer: u8, actions: Vec<Action>) -> Body {
        let (first, salt) =
            (self.ledger.height().next(), self.salt.replace(self.salt.get() + 1).to_le_bytes());
        let body = Body {
            signer: address(signer),
            first,
            last: first.plus(TAU - 1),
            fee: Amount::ZERO,
            salt,
            actions,
        };
        Body { fee: self.ledger.rules().fee_price.fee(body.weight()), ..body }
    }

    pub(crate) fn sign(&self, signer: u8, body: Body) -> Transaction {
        body.sign(self.genesis.chain(), &key(signer)).unwrap()
    }

    pub(crate) fn transaction(&self, signer: u8, actions: Vec<Action>) -> Transaction {
        self.sign(signer, self.body(signer, actions))
    }

    pub(crate) fn bundle_offering(&self, transactions: &[Transaction], keys: &KeySet) -> Bundle {
        Bundle {
            transactions: transactions.to_vec(),
            witness: self.prover.witness(&self.mirror, keys).unwrap(),
        }
    }

    pub(crate) fn bundle(&self, transactions: &[Transaction]) -> Vec<u8> {
        Item::Bundle(self.bundle_offering(transactions, &self.ledger.protocol().bundle_keys(transactions)))
            .encode()
    }

    pub(crate) fn refill(&self) -> Vec<u8> {
        Item::Refill(self.mirror.refill(self.ledger.summary().dictionary.tail_start - 1).unwrap()).encode()
    }

    /// Executes a decided block. Gives each item's result code, and the receipts.
    pub(crate) fn block(&mut self, items: &[Vec<u8>]) -> (Vec<u32>, Vec<Receipt>) {
        let verdicts = self.ledger.check_block(items, |_| None);
        let record = self.ledger.execute(2_000, verdicts.iter().flatten()).record;
        self.mirror.apply(&record.changes).unwrap();
        assert_eq!(self.mirror.commitments_root(), record.summary.dictionary.commitments);
        assert_eq!(self.total(), record.summary.supply);
        self.window.push_back(record.clone());
        self.window.drain(..self.window.len().saturating_sub(TAU as usize - 1));
        (
            verdicts.iter().map(|verdict| verdict.as_ref().map_or_else(Rejection::code, |_| 0)).collect(),
            record.receipts,
        )
    }

    /// Executes one transaction in a block of its own.
    pub(crate) fn run(&mut self, signer: u8, actions: Vec<Action>) -> Receipt {
        let bundle = self.bundle(&[self.transaction(signer, actions)]);
        self.block(&[bundle]).1.remove(0)
    }

    /// Asserts that a block of this one item gives `code`, and writes nothing.
    #[track_caller]
    pub(crate) fn assert_no_effect(&mut self, item: Vec<u8>, code: u32) {
        assert_eq!(
            self.ledger.check_proposal(&[&item], |_| None).err().map_or(0, |rejection| rejection.code()),
            code
        );
        assert_eq!(self.block(&[item]), (vec![code], vec![]));
        assert_eq!(self.window.back().unwrap().changes.writes, []);
    }

    pub(crate) fn get(&self, key: &Key) -> Option<Value> {
        self.mirror.covering(key).unwrap().slot.value_of(key).cloned()
    }

    /// `None` if the account is absent.
    pub(crate) fn balance(&self, number: u8) -> Option<u64> {
        self.get(&bank::account_key(&address(number))).map(|value| bank::balance(Some(&value)).unwrap().0)
    }

    fn total(&self) -> Amount {
        let slots = (0..).map_while(|bucket| self.mirror.slots(bucket).ok()).flatten();
        let accounts = slots.filter(|slot| slot.key.first() == bank::account_key(&address(0)).first());
        Amount(accounts.map(|slot| bank::balance(Some(&slot.value)).unwrap().0).sum())
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        let state = self.ledger.dictionary().snapshot();
        let (rules, window) = (self.ledger.rules().clone(), self.window.clone().into());
        Snapshot { rules, commitments: state.commitments, tail: state.tail, window }
    }

    pub(crate) fn restore(&self, snapshot: Snapshot) -> Result<Ledger, SnapshotError> {
        Ledger::restore(self.genesis.chain().clone(), snapshot, self.ledger.app_hash())
    }
}
